/* wavekit bench: times the problem on the command line, or each of those in a file or the suite. */
#include "bench.h"

#include <string.h>

#include "base/numbers.h"
#include "jobs.h"

typedef struct {
    report report;
    workbench bench;
} bench_state;

static wk_status run_job(void *argument, wk_arena *arena, wk_context *context, const job *j) {
    bench_state *const state = argument;
    problem p;
    benchmark b = {j->label};
    WK_TRY(problem_parse(arena, j->words, j->word_count, &p));
    WK_TRY(benchmark_problem(arena, context, &state->bench, &p, j->options, &b));
    WK_TRY(report_add(&state->report, &b));
    for (int i = 0; i < b.count; i++)
        if (strcmp(b.timings[i].check, "WRONG") == 0)
            return wk_fail(WK_ERROR_DEVICE, "a result is wrong");
    return WK_OK;
}

static void finish(void *argument) {
    bench_state *const state = argument;
    report_finish(&state->report);
    workbench_release(&state->bench);
}

static wk_status parse_format(const char *name, report_format *out) {
    static const char *const names[] = {
        [FORMAT_TABLE] = "table", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json"};
    for (*out = FORMAT_TABLE; (int)*out < WK_COUNT(names); ++*out)
        if (strcmp(name, names[*out]) == 0)
            return WK_OK;
    return wk_fail(WK_ERROR_ARGUMENT, "unknown format '%s'; the formats are table, csv and json", name);
}

static wk_status bench(wk_arena *arena, const arguments *given) {
    bench_state state = {{.label_width = (int)strlen("problem")}, {given->sweep, given->brief}};
    report *const r = &state.report;
    WK_TRY(parse_format(given->format ? given->format : given->json ? "json" : "table", &r->format));
    job_list jobs;
    if (given->suite + !!given->file + !!given->word_count != 1)
        return wk_fail(WK_ERROR_ARGUMENT, "give one of: a program and its tensors, --file and --suite");
    WK_TRY(jobs_given(arena, given, &jobs));
    for (int i = 0; i < jobs.count; i++)
        r->label_width = (int)wk_max(r->label_width, (int64_t)strlen(jobs.at[i].label));
    return jobs_run(given, &jobs, &(job_runner){run_job, finish, &state, given->sweep});
}

const command bench_command = {
    "bench",
    "time a program against a copy of as many bytes",
    "usage: wavekit bench [FLAGS] PROGRAM TENSOR...\n"
    "       wavekit bench [FLAGS] --file FILE | --suite\n\n"
    "Gives the median time of a run over replays of a graph. The runs rotate through up to 1,024 sets of\n"
    "buffers, to touch four times the last-level cache. 'of copy' is the time of the fastest copy that\n"
    "moves as many bytes, over that time. A sample of each result is checked against a plain\n"
    "interpreter.\n\n" HELP_DEVICE HELP_OPTIONS
    "      --sweep          every candidate, best first; '<-' marks the one that a plain plan chooses\n"
    "      --suite          about fifty operators of language and vision models\n"
    "      --brief          ten times sooner, to about 1%: data made on the device, and a smaller sample\n"
    "  -f, --file FILE      problems, one a line: [LABEL] \"PROGRAM\" TENSOR... [--options=LIST]\n" HELP_JOBS
    "      --format FORMAT  table (the default), csv or json\n"
    "      --json           the same as --format json\n\n" HELP_TENSORS
    "\nExample:\n  wavekit bench --sweep \"y = sum(x, axis=1)\" \"x=f16[16384,4096]\"\n",
    "doWfFJjTBU",
    bench,
};
