/* Compiles one test file, and goes through its cases. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "runner.h"

enum { MOST_SOURCE_BYTES = 16 << 20, MOST_NAME_BYTES = 200 };

static const char entry[] = "wk_test_main";

/* The file's name goes into a #line directive, so only plain characters are kept. */
static void plain_name(const char *path, char *out) {
    const char *const slash = strrchr(path, '/');
    snprintf(out, MOST_NAME_BYTES, "%s", slash ? slash + 1 : path);
    for (; *out; out++)
        if (!isalnum((unsigned char)*out) && !strchr("._-", *out))
            *out = '_';
}

static wk_status read_source(const char *path, const char *name, bool debug, wk_arena *arena,
                             const char **out) {
    FILE *const file = fopen(path, "r");
    if (!file)
        return wk_fail(WK_ERROR_ARGUMENT, "cannot open it: %s", strerror(errno));
    wk_text text = {arena};
    wk_text_printf(&text, "%s#include <kernels/test.hpp>\n#line 1 \"%s\"\n",
                   debug ? "#define WK_DEBUG\n" : "", name);
    char bytes[4096];
    size_t total = 0;
    while (!feof(file) && !ferror(file) && total <= MOST_SOURCE_BYTES) {
        const size_t count = fread(bytes, 1, sizeof bytes, file);
        wk_text_append(&text, bytes, count);
        total += count;
    }
    const bool whole = feof(file);
    fclose(file);
    if (!whole)
        return wk_fail(WK_ERROR_ARGUMENT, "it is unreadable, or longer than %d bytes", MOST_SOURCE_BYTES);
    wk_text_printf(&text, "\nWK_TEST_MAIN(%s)\n", entry);
    WK_TRY(wk_text_finish(&text, out));
    return strlen(*out) == text.length ? WK_OK : wk_fail(WK_ERROR_ARGUMENT, "it is not a text file");
}

static case_result run_and_count(const test_file *file, const test_case *test, const run_options *options,
                                 run_progress *progress) {
    memcpy(progress->running, test->name, sizeof progress->running);
    alarm(options->timeout_seconds);
    const case_result result = run_case(file, test);
    alarm(0);
    progress->running[0] = '\0';
    ++*(result == CASE_PASSED    ? &progress->passed
        : result == CASE_SKIPPED ? &progress->skipped
                                 : &progress->failed);
    if (options->verbose && result < CASE_FAILED)
        printf("%s %s\n", result == CASE_PASSED ? "ok  " : "skip", test->name);
    return result;
}

static wk_status run_cases(const test_file *file, const run_options *options, run_progress *progress) {
    for (;;) {
        test_case test;
        WK_TRY(describe_case(file, progress->next_case, &test));
        if (test.count == 0)
            return wk_fail(WK_ERROR_ARGUMENT, "it has no cases");
        if (test.index >= test.count)
            break;
        progress->next_case++;
        if (options->filter && !strstr(test.name, options->filter))
            continue;
        if (options->list)
            puts(test.name);
        else if (run_and_count(file, &test, options, progress) == CASE_FAULTED &&
                 wk_device_kind_of(file->device) == WK_DEVICE_GPU)
            return WK_OK;
    }
    progress->file_finished = true;
    return WK_OK;
}

static wk_status run_kernel(test_file *file, const run_options *options, run_progress *progress) {
    if (wk_device_kind_of(file->device) == WK_DEVICE_COMPILE_ONLY) {
        if (options->list)
            return wk_fail(WK_ERROR_UNSUPPORTED, "listing its cases needs a device that can run them");
        if (options->verbose)
            printf("ok   %s compiles\n", file->name);
        progress->passed++;
        progress->file_finished = true;
        return WK_OK;
    }
    WK_TRY(wk_device_alloc(file->device, sizeof(struct wk_test_description) + sizeof(struct wk_test_report),
                           &file->exchange));
    const wk_status status = run_cases(file, options, progress);
    wk_device_free(file->device, file->exchange);
    return status;
}

static wk_status compile_and_run(test_file *file, const char *source, const run_options *options,
                                 run_progress *progress) {
    wk_kernel_cache *cache;
    WK_TRY(wk_kernel_cache_create(file->device, &cache));
    const wk_kernel *kernel;
    bool compiled;
    alarm(options->timeout_seconds);
    wk_status status = wk_kernel_acquire(cache, source, entry, &kernel, &compiled);
    alarm(0);
    if (status == WK_OK) {
        file->kernel = kernel->function;
        status = run_kernel(file, options, progress);
        wk_kernel_release(cache, kernel);
    }
    wk_kernel_cache_destroy(cache);
    return status;
}

void run_file(const char *path, const run_options *options, run_progress *progress) {
    char name[MOST_NAME_BYTES];
    plain_name(path, name);
    test_file file = {name};
    wk_arena arena = {0};
    const char *source;
    wk_status status = read_source(path, name, options->debug, &arena, &source);
    if (status == WK_OK)
        status = wk_device_open(options->device, &file.device);
    if (status == WK_OK) {
        status = compile_and_run(&file, source, options, progress);
        wk_device_close(file.device);
    }
    wk_arena_release(&arena);

    if (status == WK_OK)
        return;
    progress->file_finished = true;
    /* A device that goes missing after it has run a case was lost, not absent. */
    progress->no_device = status == WK_ERROR_NO_DEVICE && progress->passed + progress->failed == 0;
    if (progress->no_device) {
        printf("no device: %s\n", wk_last_error());
    } else {
        printf("FAIL %s\n  %s\n", path, wk_last_error());
        progress->failed++;
    }
}
