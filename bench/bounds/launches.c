/* For report.py: plans problems for an architecture, and prints the device and then each problem's launches
 * as lines of JSON. Buffer N is given the address (N + 1) << 40, so an address tells what it points into. */
#include <stdio.h>

#include "jobs.h"
#include "plan/plan.h"
#include "problem.h"

static json_int_t address_of(int buffer) { return (json_int_t)(buffer + 1) << 40; }

static void print_line(json_t *line) {
    json_dumpf(line, stdout, JSON_COMPACT);
    json_decref(line);
    putchar('\n');
    fflush(stdout);
}

static json_t *describe_device(const wk_device_props *d) {
    static const char *const families[] = {"unknown", "cdna", "rdna", "nvidia"};
    return json_pack("{ss ss ss si si si si si si si sb sI si si}", "name", d->name, "arch", d->arch,
                     "family", families[d->family], "wave_size", d->wave_size, "compute_units",
                     d->compute_units, "simds_per_unit", d->simds_per_unit, "waves_per_unit",
                     d->waves_per_unit, "blocks_per_unit", d->blocks_per_unit, "registers_per_unit",
                     d->registers_per_unit, "lds_per_unit", d->lds_per_unit, "dependent_launch",
                     d->dependent_launch, "last_level_bytes", (json_int_t)d->last_level_bytes, "clock_mhz",
                     d->clock_mhz, "bandwidth_gb_s", d->bandwidth_gb_s);
}

static json_t *describe_buffer(int64_t bytes, const given_tensor *tensor) {
    const bool has_range = tensor && tensor->has_range && !wk_dtypes[tensor->dtype].is_float;
    return json_pack("{sI sb si so}", "size", (json_int_t)bytes, "is_tensor", tensor != NULL, "element_size",
                     tensor ? (int)wk_dtype_size(tensor->dtype) : 1, "values",
                     has_range ? json_pack("[II]", (json_int_t)tensor->low, (json_int_t)tensor->high)
                               : json_null());
}

static json_t *describe_buffers(const problem *p, const wk_variant *variant) {
    json_t *const all = json_array();
    for (int i = 0; i < variant->steps.first_scratch_buffer; i++) {
        const wk_buffer *const buffer = &variant->pipeline.buffers[i];
        const int64_t elements =
            wk_min(buffer->high.value - buffer->low.value, i < p->count ? p->reached[i] : INT64_MAX);
        json_array_append_new(all, describe_buffer(elements * (int64_t)wk_dtype_size(buffer->dtype),
                                                   i < p->count ? &p->operands[i] : NULL));
    }
    for (int i = 0; i < variant->steps.scratch_count; i++)
        json_array_append_new(all, describe_buffer(variant->steps.scratch[i].bytes, NULL));
    return all;
}

static json_t *describe_launch(const problem *p, const wk_variant *variant, int index) {
    const wk_step *const step = &variant->steps.steps[index];
    const wk_choice *const choice = &variant->choices[step->stage];
    json_t *const words = json_array();
    for (const wk_word *word = step->words; word < step->words + step->word_count; word++) {
        json_int_t value = word->value;
        if (word->kind == WK_WORD_ADDRESS)
            value += address_of(word->buffer) +
                     (word->buffer < p->count ? (json_int_t)p->operands[word->buffer].start : 0);
        json_array_append_new(words, json_integer(value));
    }
    return json_pack("{ss ss? sI si si si so}", "config", choice->candidates[choice->chosen].name, "source",
                     step->call ? NULL : step->source, "grid", (json_int_t)step->grid, "block", step->block,
                     "lds_bytes", step->lds_bytes, "registers", variant->kernels[index]->registers, "words",
                     words);
}

static wk_status describe_job(wk_arena *arena, wk_context *context, const job *j) {
    problem p;
    wk_plan *plan;
    if (j->fault)
        return wk_fail(WK_ERROR_ARGUMENT, "%s", j->fault);
    WK_TRY(problem_parse(arena, j->words, j->word_count, &p));
    WK_TRY(problem_plan(&p, context, j->options, &plan));
    json_t *const launches = json_array();
    for (int i = 0; i < plan->variants->steps.step_count; i++)
        json_array_append_new(launches, describe_launch(&p, plan->variants, i));
    print_line(json_pack("{ss sI so so}", "label", j->label, "traffic", (json_int_t)problem_traffic(&p),
                         "buffers", describe_buffers(&p, plan->variants), "launches", launches));
    wk_plan_destroy(plan);
    return WK_OK;
}

static wk_status describe_jobs(wk_arena *arena, wk_context *context, const char *path) {
    job_list jobs;
    WK_TRY(jobs_given(arena, &(arguments){.file = path, .suite = !path}, &jobs));
    print_line(describe_device(wk_device_props_of(context->device)));
    for (const job *j = jobs.at; j < jobs.at + jobs.count; j++)
        if (describe_job(arena, context, j) != WK_OK)
            print_line(json_pack("{ss ss?}", "label", j->label, "error", wk_last_error()));
    return WK_OK;
}

int main(int count, char **words) {
    if (count != 2 && count != 3) {
        fputs("usage: launches compile:ARCH [FILE]\n", stderr);
        return 2;
    }
    wk_arena arena = {0};
    wk_context *context = NULL;
    const bool failed =
        wk_context_create(words[1], &context) != WK_OK || describe_jobs(&arena, context, words[2]) != WK_OK;
    if (failed)
        fprintf(stderr, "launches: %s\n", wk_last_error());
    wk_context_destroy(context);
    wk_arena_release(&arena);
    return failed;
}
