/* wavekit explain: the kernels that a program becomes, and the reason for each choice. */
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "problem.h"
#include "program/diagnostics.h"

wk_status describe_plan(const wk_plan *plan, json_t **out) {
    json_error_t error;
    const char *const text = wk_plan_describe(plan);
    if (!text)
        return wk_out_of_memory();
    *out = json_loads(text, 0, &error);
    return *out ? WK_OK : wk_fail(WK_ERROR_UNSUPPORTED, "cannot read the plan's description: %s", error.text);
}

static const char *string_at(const json_t *object, const char *key) {
    const char *const string = json_string_value(json_object_get(object, key));
    return string ? string : "";
}

static double number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static void print_kernel(const json_t *kernel, size_t position, bool with_source) {
    printf("\nkernel %zu: %s\n", position + 1, string_at(kernel, "algorithm"));
    printf("  config      %s\n", string_at(kernel, "config"));
    printf("  launch      %.0f blocks of %.0f threads, %.0f bytes of LDS\n", number_at(kernel, "grid"),
           number_at(kernel, "block"), number_at(kernel, "lds_bytes"));
    if (number_at(kernel, "registers") > 0)
        printf("  a lane has  %.0f registers, %.0f bytes of scratch\n", number_at(kernel, "registers"),
               number_at(kernel, "scratch_bytes"));
    printf("  reason      %s\n", string_at(kernel, "reason"));
    size_t i;
    const json_t *candidate;
    json_array_foreach(json_object_get(kernel, "candidates"), i, candidate) {
        printf("  %-11s %zu  %s\n", i ? "" : "candidates", i, json_string_value(candidate));
    }
    if (with_source)
        printf("\n%s", string_at(kernel, "source"));
}

wk_status print_plan(const wk_plan *plan, bool with_source) {
    json_t *description, *item;
    WK_TRY(describe_plan(plan, &description));
    const json_t *const kernels = json_object_get(description, "kernels");
    printf("%zu kernel%s on %s, chosen by %s, with %.0f bytes of workspace\n", json_array_size(kernels),
           json_array_size(kernels) == 1 ? "" : "s", string_at(description, "device"),
           string_at(description, "chosen_by"), number_at(description, "workspace_bytes"));
    size_t i;
    json_array_foreach(json_object_get(description, "notes"), i, item) {
        printf("note: %s\n", json_string_value(item));
    }
    json_array_foreach(kernels, i, item) { print_kernel(item, i, with_source); }

    json_t *const thresholds = json_object_get(description, "thresholds");
    const char *name;
    if (json_object_size(thresholds))
        printf("\nthresholds\n");
    json_object_foreach(thresholds, name, item) {
        printf("  %-28s", name);
        json_dumpf(item, stdout, JSON_ENCODE_ANY);
        printf("\n");
    }
    json_decref(description);
    return WK_OK;
}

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
    "Plans the program, and shows each kernel with its reason and the other candidates.\n\n" HELP_DEVICE
    "  -a, --arch ARCH      any architecture, with no GPU: compile:ARCH, or cpu:ARCH without its "
    "compiler\n" HELP_OPTIONS "      --source         also each kernel's source\n"
    "      --json           the plan's description, as wk_plan_describe gives it\n\n" HELP_TENSORS
    "\nExample:\n  wavekit explain --arch gfx942 --source \"y = softmax(x, axis=-1)\" \"x=f16[8,4096]\"\n",
    "daoSJ",
    explain,
};
