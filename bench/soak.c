/* Runs and plans from several threads, with host and device memory watched.
 * Every run adds 1 to counters on the device if its result is right, so none is wrong or lost unseen. */
#include <inttypes.h>

#include "serving.h"

enum { THREADS = 4, ROUNDS = 10, WARM_ROUNDS = 2, LONG_ROW = 1 << 16, SHORT_ROW = 1024, HEAVY_EVERY = 16 };

/* What may come and go in the drivers' own pools. */
static const double host_slack = 4 << 20, device_slack = 16 << 20;

typedef struct {
    wk_context *context;
    wk_plan *light, *heavy;
    int64_t runs, plans; /* of one thread in one round */
} shared;

typedef struct {
    const shared *all;
    pthread_t thread;
    void *stream;
    float value; /* of every element of x */
    float *x;
    int64_t *counters;
    int64_t light_runs, heavy_runs;
} worker;

/* Two branches, one of which is split over blocks that meet at counters in the workspace. */
static wk_plan *plan_heavy(wk_context *context, int64_t length) {
    wk_plan *plan;
    MUST(wk_plan_create(context, "a = old_a + (sum(x) == host(n) * host(v)); b = old_b + (max(z) == host(v))",
                        TENSORS(TENSOR("x", WK_F32, length), TENSOR("z", WK_F32, SHORT_ROW),
                                SCALAR("n", WK_I64), SCALAR("v", WK_F32), SCALAR("old_a", WK_I64),
                                SCALAR("a", WK_I64), SCALAR("old_b", WK_I64), SCALAR("b", WK_I64)),
                        "streams=2,dynamic=1,split_always_from=4096,split_mode=atomic,deterministic=0",
                        &plan));
    return plan;
}

static void run_heavy(worker *w, wk_plan *plan, int64_t length) {
    int64_t *const a = w->counters + 2, *const b = w->counters + 4;
    MUST(wk_plan_run(plan, (void *[]){w->x, w->x, &length, &w->value, a, a, b, b}, w->stream));
    w->heavy_runs++;
}

static void run_many(worker *w, int64_t runs) {
    for (int64_t run = 0; run < runs; run++) {
        if (run % HEAVY_EVERY == 0) {
            run_heavy(w, w->all->heavy, LONG_ROW);
            continue;
        }
        MUST(wk_plan_run(w->all->light, (void *[]){w->counters, w->counters}, w->stream));
        w->light_runs++;
    }
}

/* Each plan is destroyed with its run in flight. */
static void plan_many(worker *w, int64_t plans) {
    for (int64_t i = 0; i < plans; i++) {
        const int64_t length = LONG_ROW - 16 * (i % 64);
        wk_plan *const plan = plan_heavy(w->all->context, length);
        run_heavy(w, plan, length);
        wk_plan_destroy(plan);
    }
}

/* Plans come and go during the capture, on this thread and on the others. */
static void capture_and_replay(worker *w) {
    enum { REPLAYS = 3 };
    wk_device *const device = w->all->context->device;
    const worker before = *w;
    wk_recording *recording;
    MUST(wk_device_capture_begin(device, w->stream));
    run_many(w, HEAVY_EVERY + 1);
    wk_plan_destroy(plan_heavy(w->all->context, LONG_ROW));
    MUST(wk_device_capture_end(device, w->stream, &recording));
    for (int i = 0; i < REPLAYS; i++)
        MUST(wk_device_recording_launch(device, recording, w->stream));
    w->light_runs += (REPLAYS - 1) * (w->light_runs - before.light_runs);
    w->heavy_runs += (REPLAYS - 1) * (w->heavy_runs - before.heavy_runs);
    MUST(wk_synchronize(w->all->context, w->stream));
    wk_device_recording_destroy(device, recording);
}

static void *work(void *argument) {
    worker *const w = argument;
    if (is_gpu(w->all->context))
        capture_and_replay(w);
    run_many(w, w->all->runs);
    plan_many(w, w->all->plans);
    int64_t counted[5];
    MUST(wk_synchronize(w->all->context, w->stream));
    MUST(wk_download(w->all->context, counted, w->counters, sizeof counted));
    if (counted[0] != w->light_runs || counted[2] != w->heavy_runs || counted[4] != w->heavy_runs)
        MUST(wk_fail(WK_ERROR_DEVICE,
                     "right were %" PRId64 " of %" PRId64 " light runs, and %" PRId64 " and %" PRId64
                     " of %" PRId64 " heavy ones",
                     counted[0], w->light_runs, counted[2], counted[4], w->heavy_runs));
    return NULL;
}

static void start_worker(worker *w) {
    wk_context *const context = w->all->context;
    MUST(wk_device_stream_create(context->device, &w->stream));
    w->counters = zeros(context, 6 * sizeof *w->counters);
    w->x = zeros(context, LONG_ROW * sizeof *w->x);
    MUST(wk_evaluate(context, "x = host(v)",
                     TENSORS(TENSOR_AT("v", &w->value, WK_F32, 1), TENSOR_AT("x", w->x, WK_F32, LONG_ROW)),
                     NULL, w->stream));
}

static double device_bytes(wk_context *context) {
    size_t available = 0;
    if (is_gpu(context))
        MUST(wk_device_free_memory(context->device, &available));
    return -(double)available;
}

int main(int argc, char **argv) {
    enum { SHARES = THREADS * ROUNDS };
    check_usage(argc, argv, 3, "soak [DEVICE [RUNS [PLANS]]]");
    shared all = {.runs = (argc > 2 ? parse_number(argv[2], "RUNS", SHARES, INT32_MAX) : 1000000) / SHARES,
                  .plans = (argc > 3 ? parse_number(argv[3], "PLANS", SHARES, INT32_MAX) : 10000) / SHARES};
    MUST(wk_context_create(argc > 1 ? argv[1] : NULL, &all.context));
    MUST(wk_plan_create(all.context, "c = old_c + 1", TENSORS(SCALAR("old_c", WK_I64), SCALAR("c", WK_I64)),
                        NULL, &all.light));
    all.heavy = plan_heavy(all.context, LONG_ROW);
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){&all, .value = (float)(i + 1)};
        start_worker(&workers[i]);
    }
    const double start = now();
    double host = 0, device = 0;
    for (int round = 1; round <= ROUNDS; round++) {
        for (worker *w = workers; w < workers + THREADS; w++)
            MUST(pthread_create(&w->thread, NULL, work, w) ? wk_fail(WK_ERROR_OUT_OF_MEMORY, "no thread")
                                                           : WK_OK);
        for (worker *w = workers; w < workers + THREADS; w++)
            pthread_join(w->thread, NULL);
        if (round == WARM_ROUNDS || round == ROUNDS) {
            host = heap_bytes() - host;
            device = device_bytes(all.context) - device;
        }
    }
    printf("%" PRId64 " runs and %" PRId64 " plans on %d threads were right, in %.1f s\n", all.runs * SHARES,
           all.plans * SHARES, THREADS, now() - start);
    printf("after round %d of %d, the heap grew by %.0f KiB and device memory by %.0f KiB\n", WARM_ROUNDS,
           ROUNDS, host / 1024, device / 1024);
    for (worker *w = workers; w < workers + THREADS; w++) {
        wk_free(all.context, w->x);
        wk_free(all.context, w->counters);
        wk_device_stream_destroy(all.context->device, w->stream);
    }
    wk_context_destroy(all.context);
    wk_plan_destroy(all.light);
    wk_plan_destroy(all.heavy);
    return host > host_slack || device > device_slack ? EXIT_FAILURE : EXIT_SUCCESS;
}
