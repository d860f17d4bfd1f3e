/* wavekit bench: times the problem on the command line, or each of those in a file. */
#include "bench.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "commands.h"

typedef struct {
    const char *label, *options;
    char **words;
    int word_count;
} job;

/* The next word of the line, with its quotes taken off as a shell would; NULL at the end or at a comment. */
static wk_status next_word(char **line, char **out) {
    char *from = *line + strspn(*line, " \t\r"), *to = from, quote = 0;
    *out = *from && *from != '#' ? from : NULL;
    for (; *out && *from && (quote || !strchr(" \t\r", *from)); from++)
        if (quote ? *from == quote : *from == '"' || *from == '\'')
            quote = quote ? '\0' : *from;
        else
            *to++ = *from;
    *line = from + (*from != '\0');
    *to = '\0';
    return quote ? wk_fail(WK_ERROR_ARGUMENT, "a %c is never closed", quote) : WK_OK;
}

static wk_status parse_line(wk_arena *arena, char *line, job *out) {
    static const char options_flag[] = "--options=";
    for (char *word;;) {
        WK_TRY(next_word(&line, &word));
        if (!word)
            break;
        if (strncmp(word, options_flag, strlen(options_flag)) == 0)
            out->options = word + strlen(options_flag);
        else if (!out->label && !out->word_count && !strchr(word, '=') && *word != '@')
            out->label = word;
        else
            WK_APPEND(arena, out->words, out->word_count, word);
    }
    if (!out->label && out->word_count)
        out->label = out->words[0];
    return WK_OK;
}

static wk_status read_jobs(wk_arena *arena, const arguments *given, job **jobs, int *count) {
    const char *text;
    WK_TRY(read_text(arena, given->file, &text));
    text += strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    char *rest = wk_arena_string(arena, text, strlen(text));
    if (!rest)
        return wk_out_of_memory();
    for (int number = 1; rest; number++) {
        job parsed = {.options = given->options};
        const wk_status status = parse_line(arena, strsep(&rest, "\n"), &parsed);
        if (status != WK_OK)
            return wk_fail(status, "%s, line %d: %s", given->file, number, wk_last_error());
        if (parsed.label)
            WK_APPEND(arena, *jobs, *count, parsed);
    }
    return *count ? WK_OK : wk_fail(WK_ERROR_ARGUMENT, "%s: it has no problems", given->file);
}

static wk_status run_job(wk_arena *arena, wk_context *context, const job *j, bool sweep, report *r) {
    problem p;
    benchmark b = {j->label};
    WK_TRY(problem_parse(arena, j->words, j->word_count, &p));
    WK_TRY(benchmark_problem(arena, context, &p, j->options, sweep, &b));
    WK_TRY(report_add(r, &b));
    for (int i = 0; i < b.count; i++)
        if (strcmp(b.timings[i].check, "WRONG") == 0)
            return wk_fail(WK_ERROR_DEVICE, "a result is wrong");
    return WK_OK;
}

/* One that fails does not stop the others. */
static wk_status run_jobs(wk_context *context, const job *jobs, int count, bool sweep, report *r) {
    int failed = 0;
    wk_status last = WK_OK;
    for (int i = 0; i < count; i++) {
        wk_arena arena = {0};
        const wk_status status = run_job(&arena, context, &jobs[i], sweep, r);
        wk_arena_release(&arena);
        if (status == WK_OK)
            continue;
        failed++;
        last = status;
        if (count > 1)
            fprintf(stderr, "wavekit: %s: %s\n", jobs[i].label, wk_last_error());
    }
    report_finish(r);
    return failed && count > 1 ? wk_fail(last, "%d of %d problems failed", failed, count) : last;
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
    report r = {.label_width = (int)strlen("problem")};
    WK_TRY(parse_format(given->format ? given->format : given->json ? "json" : "table", &r.format));
    if (!given->file == !given->word_count)
        return wk_fail(WK_ERROR_ARGUMENT, "give either a program and its tensors, or --file");
    job *jobs = NULL;
    int count = 0;
    if (given->file)
        WK_TRY(read_jobs(arena, given, &jobs, &count));
    else
        WK_APPEND(arena, jobs, count,
                  (job){given->words[0], given->options, given->words, given->word_count});
    for (int i = 0; i < count; i++)
        r.label_width = (int)wk_max(r.label_width, (int64_t)strlen(jobs[i].label));

    wk_context *context;
    wk_device_properties properties;
    WK_TRY(open_context(given->device, &context));
    if (wk_context_properties(context, &properties, sizeof properties) == WK_OK && !properties.is_gpu)
        fprintf(stderr, "wavekit: %s is not a GPU, so its times say nothing about one\n", properties.device);
    const wk_status status = run_jobs(context, jobs, count, given->sweep, &r);
    wk_context_destroy(context);
    return status;
}

const command bench_command = {
    "bench",
    "time a program against a copy of as many bytes",
    "usage: wavekit bench [FLAGS] PROGRAM TENSOR...\n"
    "       wavekit bench [FLAGS] --file FILE\n\n"
    "Gives the median time of a run over replays of a graph. The runs rotate through up to 1,024 sets of\n"
    "buffers, to touch four times the last-level cache. 'of copy' is the time of the fastest copy that "
    "moves\n"
    "as many bytes, over that time. A sample of each result is checked against a plain "
    "interpreter.\n\n" HELP_DEVICE HELP_OPTIONS
    "      --sweep          every candidate, best first; '<-' marks the one that a plain plan chooses\n"
    "  -f, --file FILE      problems, one a line: [LABEL] \"PROGRAM\" TENSOR... [--options=LIST]\n"
    "      --format FORMAT  table (the default), csv or json\n\n" HELP_TENSORS
    "\nExample:\n  wavekit bench --sweep \"y = sum(x, axis=1)\" \"x=f16[16384,4096]\"\n",
    "doWfFJ",
    bench,
};
