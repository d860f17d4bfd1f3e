/* wavekit doctor: what this machine has installed, and whether it works, as one report to paste. */
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "bench.h"
#include "commands.h"
#include "device/blas/blas.h"
#include "jit/report.h"
#include "plan/context.h"

static void print_tuning(wk_store *store) {
    if (wk_store_refresh(store) != WK_OK)
        printf("tuning: not used: %s\n", wk_last_error());
    else
        printf("tuning: %d stored in %s\n", store->entries.count, *store->path ? store->path : "no file");
}

/* No product is tried, since rocBLAS aborts on trouble and the report would be lost. */
static void print_blas(wk_device *device) {
    wk_library library;
    if (wk_blas_find(device, &library) == WK_OK)
        printf("BLAS: %s\n", library.path);
    else
        printf("BLAS: none, so conv1x1 is slower: %s\n", wk_last_error());
}

typedef struct {
    const char *name, *program, *inputs[2];
} probe;

/* Between them they use shuffles, LDS, the workspace and the narrow conversions. */
static const probe probes[] = {
    {"pointwise", "y = cast(gelu(x), f8e4m3)", {"x=bf16[33,1001]"}},
    {"transpose", "y = x * 2", {"x=f16[129,257]:order=1,0"}},
    {"short rows", "y = softmax(x, axis=1)", {"x=f16[300,96]"}},
    {"long rows", "y = argmax(x, axis=1)", {"x=f32[2,70001]"}},
    {"columns", "y = var(x, axis=0)", {"x=f32[999,40]"}},
    {"concat", "y = concat([a, b], axis=1)", {"a=u8[5001,3]", "b=u8[5001,8]"}},
};

static wk_status run_probe(wk_arena *arena, wk_context *context, workbench *bench, const probe *asked,
                           benchmark *out) {
    const char *const given[] = {asked->program, asked->inputs[0], asked->inputs[1]};
    char *words[WK_COUNT(given)];
    int count = 0;
    for (; count < WK_COUNT(given) && given[count]; count++)
        if (!(words[count] = wk_arena_string(arena, given[count], strlen(given[count]))))
            return wk_out_of_memory();
    problem p;
    *out = (benchmark){asked->name};
    WK_TRY(problem_parse(arena, words, count, &p));
    return benchmark_problem(arena, context, bench, &p, NULL, out);
}

/* Large enough to be bound by memory on any GPU. The emulator has no rate worth giving. */
static void print_copy_rate(wk_arena *arena, wk_context *context, workbench *bench) {
    static const probe copy = {"copy", "y = x", {"x=f32[33554432]"}};
    benchmark b;
    if (run_probe(arena, context, bench, &copy, &b) == WK_OK)
        printf("copy rate: %.0f GB/s, read and written\n", (double)b.bytes / b.copy_seconds / 1e9);
    else
        printf("copy rate: %s\n", wk_last_error());
}

/* Goes on past a failure, so that the report is whole. */
static wk_status self_test(wk_arena *arena, wk_context *context) {
    workbench bench = {.brief = true};
    int failed = 0;
    for (int i = 0; i < WK_COUNT(probes); i++) {
        benchmark b;
        const bool ran = run_probe(arena, context, &bench, &probes[i], &b) == WK_OK;
        printf("self-test: %-11s %s\n", probes[i].name, ran ? b.timings->check : wk_last_error());
        fflush(stdout);
        failed += !ran || strcmp(b.timings->check, "ok") != 0;
    }
    if (wk_device_kind_of(context->device) == WK_DEVICE_GPU)
        print_copy_rate(arena, context, &bench);
    workbench_release(&bench);
    return failed ? wk_fail(WK_ERROR_DEVICE, "%d of %d self-tests failed", failed, WK_COUNT(probes)) : WK_OK;
}

/* Each part is flushed, so that a driver's crash leaves the report so far. */
static wk_status doctor(wk_arena *arena, const arguments *given) {
    if (given->word_count)
        return wk_fail(WK_ERROR_ARGUMENT, "doctor takes no arguments");
    wk_text text = {arena};
    const char *libraries;
    wk_report_libraries(&text);
    WK_TRY(wk_text_finish(&text, &libraries));
    printf("wavekit %s\n%s", wk_version(), libraries);
    fflush(stdout);

    wk_context *context;
    if (wk_context_create(given->device, &context) != WK_OK) {
        printf("\ndevice: none: %s\n", wk_last_error());
        return WK_OK;
    }
    printf("\n");
    print_device(context);
    printf("\n");
    print_tuning(&context->experience.store);
    if (wk_device_kind_of(context->device) == WK_DEVICE_GPU)
        print_blas(context->device);
    fflush(stdout);
    const bool runs = wk_device_kind_of(context->device) != WK_DEVICE_COMPILE_ONLY;
    const wk_status status = runs ? self_test(arena, context) : WK_OK;
    wk_context_destroy(context);
    return status;
}

const command doctor_command = {
    "doctor",
    "report what is installed, and test the device",
    "usage: wavekit doctor [--device DEVICE]\n\n"
    "Shows the file and version of each vendor library, or why there is none, the device's properties,\n"
    "whether the tuning store can be read, a short self-test, and on a GPU its BLAS and the rate of a "
    "copy.\n\n"
    "  -d, --device DEVICE  the one to try (default: WAVEKIT_DEVICE, else the first GPU)\n",
    "d",
    doctor,
};
