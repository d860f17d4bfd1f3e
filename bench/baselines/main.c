/* Times wavekit beside the vendor's own reductions, on the same buffers, and checks that the two agree. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "plan/context.h"
#include "tune/pool.h"
#include "vendor.h"

enum { LARGE = 40 << 20, SCRATCH_BYTES = 16 << 20, COMPARED_ROWS = 256 };

static const vendor_job jobs[] = {
    {VENDOR_SUM, 1, LARGE},
    {VENDOR_SUM, 1, 1 << 18},
    {VENDOR_MAX, 1, LARGE},
    {VENDOR_ARGMAX, 1, LARGE},
    {VENDOR_ARGMAX, 1, 128256},
    {VENDOR_SUM, 10, LARGE / 10},
    {VENDOR_SUM, LARGE / 16384, 16384},
    {VENDOR_SUM, LARGE / 1024, 1024},
    {VENDOR_MAX, LARGE / 1001, 1001},
    {VENDOR_SUM, LARGE / 64, 64},
};

static const struct {
    const char *name;
    wk_reduce_op op;
} ops[] = {{"sum", WK_REDUCE_SUM}, {"max", WK_REDUCE_MAX}, {"argmax", WK_REDUCE_ARGMAX}};

/* A set of buffers is x, and then y at `output`. */
typedef struct {
    wk_context *context;
    wk_pool pool;
    void *scratch;
    const vendor_job *job;
    size_t output;
} race;

typedef union {
    float values[COMPARED_ROWS];
    int64_t index;
} result;

// NOLINTNEXTLINE(readability-non-const-parameter): it is a wk_work
static wk_status run_wavekit(void *argument, char *set, void *stream) {
    const race *const r = argument;
    const int64_t shape[] = {r->job->rows, r->job->length};
    const wk_tensor x = {NULL, set, WK_F32, 2, shape},
                    y = {NULL, set + r->output, r->job->op == VENDOR_ARGMAX ? WK_I64 : WK_F32, 1, shape};
    return wk_reduce(r->context, ops[r->job->op].op, &x, (int32_t[]){1}, 1, &y, stream);
}

static wk_status run_vendor(void *argument, char *set, void *stream) {
    const race *const r = argument;
    const char *const error =
        vendor_reduce(r->job, (const float *)set, set + r->output, r->scratch, SCRATCH_BYTES, stream);
    return error ? wk_fail(WK_ERROR_DEVICE, "%s: %s", vendor_name, error) : WK_OK;
}

static wk_status time_one(race *r, wk_work work, double *seconds, result *out) {
    wk_rotation rotation;
    WK_TRY(wk_pool_rotation(&r->pool, r->output + sizeof *out + sizeof(float) * (size_t)r->job->rows,
                            r->output, &rotation));
    WK_TRY(wk_measure(&rotation, work, r, seconds));
    return wk_download(r->context, out, rotation.memory + r->output, sizeof *out);
}

/* The pool's numbers are below 2 and of either sign, so a sum's rounding grows like a random walk. */
static bool agree(const vendor_job *job, const result *a, const result *b) {
    if (job->op == VENDOR_ARGMAX)
        return a->index == b->index;
    const double slack = job->op == VENDOR_SUM ? 1e-3 * sqrt(job->length) : 0;
    for (int row = 0; row < wk_min(job->rows, COMPARED_ROWS); row++)
        if (!(fabs((double)a->values[row] - b->values[row]) <= slack))
            return false;
    return true;
}

static wk_status run_all(race *r, int *disagreements) {
    WK_TRY(wk_context_create(vendor_device, &r->context));
    r->pool.device = r->context->device;
    WK_TRY(wk_alloc(r->context, SCRATCH_BYTES, &r->scratch));
    printf("| f32 | Rows | Length | wavekit µs | %s µs | Gain |\n|---|--:|--:|--:|--:|--:|\n", vendor_name);
    for (r->job = jobs; r->job < jobs + WK_COUNT(jobs); r->job++) {
        double ours, theirs;
        result our_result, their_result;
        r->output =
            (size_t)wk_round_up((int64_t)sizeof(float) * r->job->rows * r->job->length, WK_BUFFER_ALIGNMENT);
        WK_TRY(time_one(r, run_wavekit, &ours, &our_result));
        WK_TRY(time_one(r, run_vendor, &theirs, &their_result));
        const bool agrees = agree(r->job, &our_result, &their_result);
        *disagreements += !agrees;
        printf("| %s | %d | %d | %.1f | %.1f | %.2fx%s |\n", ops[r->job->op].name, r->job->rows,
               r->job->length, 1e6 * ours, 1e6 * theirs, theirs / ours, agrees ? "" : " RESULTS DIFFER");
    }
    return WK_OK;
}

int main(void) {
    race r = {0};
    int disagreements = 0;
    const wk_status status = run_all(&r, &disagreements);
    if (status != WK_OK)
        fprintf(stderr, "%s\n", wk_last_error());
    wk_pool_release(&r.pool);
    wk_free(r.context, r.scratch);
    wk_context_destroy(r.context);
    return status == WK_OK && !disagreements ? EXIT_SUCCESS : EXIT_FAILURE;
}
