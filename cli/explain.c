/* wavekit explain: the kernels that a program becomes, and the reason for each choice. */
#include <stdio.h>

#include "commands.h"
#include "problem.h"
#include "program/diagnostics.h"

static void print_tensors(const problem *p) {
    for (int i = 0; i < p->count; i++) {
        const given_tensor *const o = &p->operands[i];
        printf("%-7s %s: %s %s, strides %s\n", o->is_output ? "output" : "input", o->name,
               wk_dtype_name(o->dtype), wk_format_shape(o->shape.at, o->shape.count).text,
               wk_format_shape(o->strides.at, o->strides.count).text);
    }
    printf("\n");
}

static wk_status plan_on(const char *device, const problem *p, const char *options, wk_plan **out) {
    wk_context *context;
    WK_TRY(open_context(device, &context));
    const wk_status status = problem_plan(p, context, options, out);
    wk_context_destroy(context);
    return status;
}

static wk_status plan_for_arch(const char *arch, const problem *p, const char *options, wk_plan **out) {
    char device[128];
    snprintf(device, sizeof device, "compile:%s", arch);
    const wk_status status = plan_on(device, p, options, out);
    if (status != WK_ERROR_NO_DEVICE)
        return status;
    snprintf(device, sizeof device, "cpu:%s", arch);
    fprintf(stderr, "wavekit: %s\nwavekit: going on with '%s', which cannot count registers\n",
            wk_last_error(), device);
    return plan_on(device, p, options, out);
}

static wk_status explain(wk_arena *arena, const arguments *given) {
    if (given->arch && given->device)
        return wk_fail(WK_ERROR_ARGUMENT, "give --arch or --device, not both");
    problem p;
    wk_plan *plan;
    WK_TRY(problem_parse(arena, given->words, given->word_count, &p));
    WK_TRY(given->arch ? plan_for_arch(given->arch, &p, given->options, &plan)
                       : plan_on(given->device, &p, given->options, &plan));
    wk_status status = WK_OK;
    if (given->json) {
        puts(wk_plan_describe(plan));
    } else {
        print_tensors(&p);
        status = print_plan(plan, given->source);
    }
    wk_plan_destroy(plan);
    return status;
}

const command explain_command = {
    "explain",
    "show the kernels that a program becomes, and why",
    "usage: wavekit explain [FLAGS] PROGRAM TENSOR...\n\n"
    "Plans the program, and shows each kernel: the lines that it computes, the bytes that it moves, why it\n"
    "ends where it does, its algorithm's reason and the other candidates.\n\n" HELP_DEVICE
    "  -a, --arch ARCH      any architecture, with no GPU: compile:ARCH, or cpu:ARCH without its "
    "compiler\n" HELP_OPTIONS "      --source         also each kernel's source\n"
    "      --json           the plan's description, as wk_plan_describe gives it\n\n" HELP_TENSORS
    "\nExample:\n  wavekit explain --arch gfx942 --source \"y = softmax(x, axis=-1)\" \"x=f16[8,4096]\"\n",
    "daoSJ",
    explain,
};
