/* What a server relies on, with real kernels: its own workspace, streams, threads, graphs and lifetimes. */
#include "job.h"

enum { THREADS = 4, RUNS = 3 };

/* Two branches: one is split over blocks that meet at counters, and one passes through a temporary. */
static const char program[] = "s = sum(a); y = x - max(x, 0) - min(x, 1)";
static const char forking[] = "streams=4,split_always_from=4096,split_mode=atomic,deterministic=0";

static void start(job *j, wk_context *context, int shift) {
    job_start(j, context, program,
              TENSORS(TENSOR("a", WK_F32, 20000), TENSOR("s", WK_F32, 1), TENSOR("x", WK_F32, 8, 16),
                      TENSOR("y", WK_F32, 8, 16)),
              shift);
}

static wk_plan *plan_of(const job *j) {
    wk_plan *plan;
    assert_ok(wk_plan_create(j->context, program, j->tensors, (size_t)j->count, forking, &plan));
    assert_true(plan->variants->schedule.stream_count > 1 && plan->variants->schedule.zeroed_bytes > 0);
    return plan;
}

static void *dirty_memory(wk_context *context, size_t bytes) {
    void *memory, *const junk = memset(test_malloc(bytes), 0xA5, bytes);
    assert_ok(wk_alloc(context, bytes, &memory));
    assert_ok(wk_upload(context, memory, junk, bytes));
    test_free(junk);
    return memory;
}

static void the_callers_workspace_may_be_dirty(void **state) {
    job j, shifted;
    start(&j, *state, 0);
    start(&shifted, *state, 1);
    wk_plan *const plan = plan_of(&j);
    size_t bytes, for_both;
    assert_ok(wk_plan_workspace_bytes(plan, NULL, &bytes));
    char *workspace = dirty_memory(*state, bytes);
    assert_refused(wk_plan_run_with_workspace(plan, j.data, workspace, bytes - 1, NULL), WK_ERROR_ARGUMENT,
                   "this run needs");
    assert_refused(wk_plan_run_with_workspace(plan, j.data, workspace + 16, bytes, NULL), WK_ERROR_ARGUMENT,
                   "not aligned");
    assert_ok(wk_plan_run_with_workspace(plan, j.data, workspace, bytes, NULL));
    assert_right(&j, NULL);
    wk_free(*state, workspace);

    job_alias(&shifted, 3, 2);
    assert_ok(wk_plan_workspace_bytes(plan, shifted.data, &for_both));
    assert_true(plan->variants->next && for_both >= bytes);
    workspace = dirty_memory(*state, for_both);
    assert_ok(wk_plan_run_with_workspace(plan, shifted.data, workspace, for_both, NULL));
    assert_right(&shifted, NULL);
    wk_free(*state, workspace);
    wk_plan_destroy(plan);
    job_end(&j);
    job_end(&shifted);
}

static wk_match match_of(const wk_plan *plan, void *const *data) {
    const wk_places places = wk_places_of(plan, data, NULL);
    return wk_match_variant(plan->variants, &places);
}

/* z comes after y only because it overwrites what y reads. */
static void an_output_may_overwrite_another_streams_input(void **state) {
    static const char crossing[] = "y = softmax(x, 0); z = softmax(w, 1)";
    job j;
    job_start(&j, *state, crossing,
              TENSORS(TENSOR("x", WK_F32, 64, 16), TENSOR("y", WK_F32, 64, 16), TENSOR("w", WK_F32, 64, 16),
                      TENSOR("z", WK_F32, 64, 16)),
              0);
    wk_plan *plan;
    assert_ok(wk_plan_create(*state, crossing, j.tensors, 4, "streams=2", &plan));
    assert_int_equal(plan->variants->schedule.stream_count, 2);
    assert_int_equal(match_of(plan, j.data), WK_MATCH_FULL);
    assert_int_equal(match_of(plan, (void *[]){j.data[0], j.data[0], j.data[2], j.data[2]}), WK_MATCH_FULL);
    job_alias(&j, 3, 0);
    assert_int_equal(match_of(plan, j.data), WK_MATCH_ON_ONE_STREAM);
    assert_ok(wk_plan_run(plan, j.data, NULL));
    assert_right(&j, NULL);
    wk_plan_destroy(plan);
    job_end(&j);
}

typedef struct {
    job j;
    wk_plan *plan;
    void *stream;
    pthread_t thread;
    bool is_right;
} worker;

static void *work(void *argument) {
    worker *const w = argument;
    w->is_right = true;
    for (int run = 0; run < RUNS; run++)
        w->is_right &= wk_plan_run(w->plan, w->j.data, w->stream) == WK_OK && job_is_right(&w->j, w->stream);
    w->is_right &= strstr(wk_plan_describe(w->plan), "\"kernels\"") != NULL;
    return NULL;
}

/* Two threads share each stream, and two race for the variant that their pointers need. */
static void one_plan_runs_from_many_threads(void **state) {
    wk_device *const device = ((wk_context *)*state)->device;
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        start(&workers[i].j, *state, 4 * i + i / 2);
        workers[i].plan = i ? workers[0].plan : plan_of(&workers[0].j);
        if (i % 2)
            workers[i].stream = workers[i - 1].stream;
        else
            assert_ok(wk_device_stream_create(device, &workers[i].stream));
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    assert_null(workers[0].plan->variants->next->next);
    wk_plan_destroy(workers[0].plan);
    for (int i = 0; i < THREADS; i++) {
        assert_true(workers[i].is_right);
        if (i % 2)
            wk_device_stream_destroy(device, workers[i].stream);
        job_end(&workers[i].j);
    }
}

static void a_graph_replays_right(void **state) {
    wk_device *const device = ((wk_context *)*state)->device;
    if (wk_device_kind_of(device) != WK_DEVICE_GPU)
        skip();
    job j, shifted;
    start(&j, *state, 0);
    start(&shifted, *state, 1);
    wk_plan *const plan = plan_of(&j);
    void *stream;
    wk_recording *recording;
    assert_ok(wk_device_stream_create(device, &stream));
    assert_ok(wk_device_capture_begin(device, stream));
    assert_ok(wk_plan_run(plan, j.data, stream));
    assert_ok(wk_plan_run(plan, shifted.data, stream));
    assert_ok(wk_device_capture_end(device, stream, &recording));
    for (int run = 0; run < RUNS; run++) {
        job_reset(&j);
        job_reset(&shifted);
        assert_ok(wk_device_recording_launch(device, recording, stream));
        assert_right(&j, stream);
        assert_right(&shifted, stream);
    }
    wk_device_recording_destroy(device, recording);
    wk_device_stream_destroy(device, stream);
    wk_plan_destroy(plan);
    job_end(&j);
    job_end(&shifted);
}

static void a_plan_outlives_its_context(void **state) {
    job j, on_other;
    void *context;
    assert_int_equal(open_context(&context), 0);
    start(&j, *state, 0);
    start(&on_other, context, 4);
    wk_plan *const own = plan_of(&j), *const other = plan_of(&on_other);
    wk_context_destroy(context);
    assert_ok(wk_plan_run(other, on_other.data, NULL));
    assert_ok(wk_plan_run(own, j.data, NULL));
    assert_right(&on_other, NULL);
    job_end(&on_other);
    wk_plan_destroy(other);

    /* On a GPU, its run may still be in flight. */
    wk_plan_destroy(own);
    assert_right(&j, NULL);
    job_end(&j);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_callers_workspace_may_be_dirty),
        cmocka_unit_test(an_output_may_overwrite_another_streams_input),
        cmocka_unit_test(one_plan_runs_from_many_threads),
        cmocka_unit_test(a_graph_replays_right),
        cmocka_unit_test(a_plan_outlives_its_context),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
