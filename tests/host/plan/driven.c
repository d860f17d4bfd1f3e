/* Plans on a double of the driver that the argument names, whose kernels only count themselves: what a run
 * asks of the driver and the heap, and what happens when either fails. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doubles.h"
#include "heap.h"
#include "no_compiler.h"
#include "objects.h"
#include "plan/plan.h"
#include "tensors.h"
#include "testing.h"

static const char program[] = "s = sum(a); y = x - max(x, 0) - min(x, 1)";
static const char options[] = "streams=2,dynamic=1,split_always_from=4096,split_mode=atomic,deterministic=0";

static const char *vendor;
static int kernels_run;

static void count_kernel(const void *arguments) {
    (void)arguments;
    kernels_run++;
}

static wk_status compile_counter(wk_compiler *compiler, const wk_unit *unit, wk_code *out) {
    (void)compiler;
    machine_code *const code = calloc(1, sizeof *code);
    if (!code)
        return wk_out_of_memory();
    snprintf(code->arch, sizeof code->arch, "%s", *vendor == 'h' ? "gfx942" : "sm_90");
    snprintf(code->entry, sizeof code->entry, "%s", unit->entry);
    code->run = count_kernel;
    *out = (wk_code){code, sizeof *code};
    return WK_OK;
}

/* No kernel touches a tensor, so any addresses that keep them apart will do. */
static _Alignas(256) char places[4][1 << 17];
static void *const data[] = {places[0], places[1], places[2], places[3]};
static const wk_tensor tensors[] = {
    TENSOR_AT("a", places[0], WK_F32, 20000), TENSOR_AT("s", places[1], WK_F32, 1),
    TENSOR_AT("x", places[2], WK_F32, 8, 16), TENSOR_AT("y", places[3], WK_F32, 8, 16)};

typedef struct {
    wk_context *context;
    wk_plan *plan;
    void *stream;
} rig;

static rig open_rig(int ordinal) {
    static wk_compiler compiler = {"", "counter", "none", compile_counter, close_nothing};
    char spec[16];
    snprintf(spec, sizeof spec, "%s:%d", vendor, ordinal);
    rig r = {0};
    assert_ok(open_with_compiler(spec, &compiler, &r.context));
    assert_ok(wk_device_stream_create(r.context->device, &r.stream));
    return r;
}

static void close_rig(rig *r) {
    wk_plan_destroy(r->plan);
    wk_device_stream_destroy(r->context->device, r->stream);
    wk_context_destroy(r->context);
}

static void reset_machine(void) {
    const machine_gpu gpu = *vendor == 'h' ? machine_mi300x : machine_h100;
    machine_gpu gpus[] = {gpu, gpu};
    gpus[1].pci_bus++;
    use_doubles();
    machine_reset(gpus, 2);
    kernels_run = 0;
}

static int start(void **state) {
    static rig r;
    reset_machine();
    r = open_rig(0);
    *state = &r;
    return (int)wk_plan_create(r.context, program, tensors, 4, options, &r.plan);
}

static int stop(void **state) {
    close_rig(*state);
    return machine.live_objects || machine.misuses;
}

static int step_count(const rig *r) { return r->plan->variants->steps.step_count; }

/* The machine runs only the work that something waits for. */
static void a_run_joins_its_forks(void **state) {
    const rig *const r = *state;
    assert_int_equal(r->plan->variants->schedule.stream_count, 2);
    assert_ok(wk_plan_run(r->plan, data, r->stream));
    assert_int_equal(kernels_run, 0);
    assert_ok(wk_synchronize(r->context, r->stream));
    assert_int_equal(kernels_run, step_count(r));
}

static void a_first_run_and_a_destroy_leave_a_capture_whole(void **state) {
    const rig *const r = *state;
    wk_recording *recording;
    wk_plan *passing;
    assert_ok(wk_device_capture_begin(r->context->device, r->stream));
    assert_ok(wk_plan_run(r->plan, (void *[]){places[0] + 4, places[1], places[2], places[3]}, r->stream));
    assert_ok(wk_plan_create(r->context, program, tensors, 4, options, &passing));
    wk_plan_destroy(passing);
    assert_ok(wk_device_capture_end(r->context->device, r->stream, &recording));
    assert_int_equal(kernels_run, 0);
    assert_ok(wk_device_recording_launch(r->context->device, recording, r->stream));
    assert_ok(wk_synchronize(r->context, r->stream));
    assert_int_equal(kernels_run, r->plan->variants->next->steps.step_count);
    wk_device_recording_destroy(r->context->device, recording);
}

static wk_status queue_two_runs(void *user, void *stream) {
    const rig *const r = user;
    WK_TRY(wk_plan_run(r->plan, data, stream));
    return wk_reduce(r->context, WK_REDUCE_SUM, &tensors[2], NULL, 0, &tensors[1], stream);
}

static wk_status queue_and_fail(void *user, void *stream) {
    WK_TRY(queue_two_runs(user, stream));
    return wk_plan_run(NULL, data, stream);
}

static void a_replay_runs_what_was_queued_once(void **state) {
    rig *const r = *state;
    wk_replay *replay;
    assert_refused(wk_replay_create(r->context, NULL, r, &replay), WK_ERROR_ARGUMENT, "queue is NULL");
    assert_refused(wk_replay_create(r->context, queue_and_fail, r, &replay), WK_ERROR_ARGUMENT,
                   "plan is NULL");
    assert_refused(wk_replay_run(replay, NULL), WK_ERROR_ARGUMENT, "replay is NULL");
    assert_ok(wk_replay_create(r->context, queue_two_runs, r, &replay));
    assert_int_equal(kernels_run, 0);
    wk_plan *const plan = r->plan;
    r->plan = NULL; /* so queueing it again would fail */
    assert_ok(wk_replay_run(replay, r->stream));
    assert_ok(wk_replay_run(replay, r->stream));
    r->plan = plan;
    assert_ok(wk_synchronize(r->context, r->stream));
    assert_int_equal(kernels_run, 2 * (step_count(r) + 1));
    wk_replay_destroy(replay);
}

static wk_status run_every_way(const rig *r) {
    WK_TRY(wk_plan_run(r->plan, data, r->stream));
    WK_TRY(wk_plan_run(r->plan, (void *[]){places[0] + 4, places[1], places[2], places[2]}, r->stream));
    WK_TRY(wk_plan_run_resized(r->plan, tensors, NULL, 0, r->stream));
    WK_TRY(wk_reduce(r->context, WK_REDUCE_SUM, &tensors[0], NULL, 0, &tensors[1], r->stream));
    return wk_synchronize(r->context, r->stream);
}

static void warm_runs_allocate_nothing(void **state) {
    const rig *const r = *state;
    assert_ok(run_every_way(r));
    const int allocations = heap.calls, objects = machine.live_objects;
    assert_ok(run_every_way(r));
    const wk_tensor smaller[] = {TENSOR_AT("", places[0] + 4, WK_F32, 77), tensors[1],
                                 TENSOR_AT("", places[2], WK_F32, 1, 3),
                                 TENSOR_AT("", places[3], WK_F32, 1, 3)};
    assert_ok(wk_plan_run_resized(r->plan, smaller, NULL, 0, r->stream));
    assert_int_equal(heap.calls, allocations);
    assert_int_equal(machine.live_objects, objects);
}

/* It has more formulas than the stack holds. */
static void a_long_concat_is_a_few_launches(void **state) {
    enum { PIECES = 400 };
    const rig *const r = *state;
    wk_arena arena = {0};
    wk_text text = {&arena};
    for (int i = 0; i < PIECES; i++)
        wk_text_put(&text, i ? ", a, b" : "y = concat([a, b");
    wk_text_put(&text, "], 0)");
    wk_plan *plan;
    assert_ok(wk_plan_create(
        r->context, text.data,
        TENSORS(TENSOR("a", WK_F32, 8), TENSOR("b", WK_F32, 8), TENSOR("y", WK_F32, (int64_t)16 * PIECES)),
        "dynamic=1", &plan));
    assert_ok(wk_plan_prepare_resizing(plan));
    const int allocations = heap.calls;
    const wk_tensor given[] = {TENSOR("", WK_F32, 0), TENSOR_AT("", places[0], WK_F32, 1),
                               TENSOR_AT("", places[1], WK_F32, PIECES)};
    assert_ok(wk_plan_run_resized(plan, given, NULL, 0, NULL));
    assert_int_equal(heap.calls, allocations);
    finish_all_work();
    assert_true(plan->resizable_variants->resizing->formulas.needed_count > 2048);
    assert_in_range(kernels_run, 1, PIECES / 20);
    wk_plan_destroy(plan);
    wk_arena_release(&arena);
}

static void a_resized_run_must_fit_its_plan(void **state) {
    const rig *const r = *state;
    const struct {
        wk_tensor y;
        const char *cause;
    } cases[] = {
        {TENSOR_AT("", places[3], WK_F32, 9, 16), "length 9 on axis 0, where the plan takes 0 to 8"},
        {TENSOR_AT("", places[3], WK_F32, -1, 16), "length -1"},
        {TENSOR_AT("", places[3], WK_F32, 8, 15),
         "axis 1 of tensor 'y' is 15 long and axis 1 of tensor 'x' is 16"},
        {TENSOR_AT("", places[3], WK_F16, 8, 16), "planned as f32"},
        {TENSOR_AT("", places[3], WK_F32, 8), "rank 2"},
        {TENSOR_AT("", places[3] + 1, WK_F32, 8, 16), "not aligned"},
        {TENSOR("", WK_F32, 8, 16), "NULL"},
        {{"", places[3], WK_F32, 2, LENGTHS(8, 16), LENGTHS(17, 1)}, "stride 17"},
        {{"", places[3], WK_F32, 2, LENGTHS(8, 16), LENGTHS(1, 8)}, "stride 8"},
        {{"", places[3], WK_F32, 2, LENGTHS(8, 16), LENGTHS(15, 1)}, "overlaps itself"},
    };
    for (int i = 0; i < WK_COUNT(cases); i++) {
        const wk_tensor given[] = {tensors[0], tensors[1], tensors[2], cases[i].y};
        assert_refused(wk_plan_run_resized(r->plan, given, NULL, 0, r->stream), WK_ERROR_ARGUMENT,
                       cases[i].cause);
    }
    for (int dynamic = 0; dynamic < 2; dynamic++) {
        wk_plan *plan;
        assert_ok(
            wk_plan_create(r->context, "s = argmax(a)", tensors, 2, dynamic ? "dynamic=1" : NULL, &plan));
        assert_refused(
            wk_plan_run_resized(plan, (wk_tensor[]){TENSOR("", WK_F32, 0), tensors[1]}, NULL, 0, NULL),
            WK_ERROR_ARGUMENT, dynamic ? "is empty" : "dynamic=1");
        wk_plan_destroy(plan);
    }
    finish_all_work();
    assert_int_equal(kernels_run, 0);
}

static void a_failed_run_is_joined_and_its_counters_are_cleared(void **state) {
    const rig *const r = *state;
    assert_ok(wk_plan_run(r->plan, data, r->stream));
    const int before = machine.calls;
    assert_ok(wk_plan_run(r->plan, data, r->stream));
    const int calls = machine.calls - before;
    const wk_workspace *const workspace = r->plan->variants->workspaces;
    int dirtied = 0;
    for (int call = 1; call <= calls; call++) {
        finish_all_work();
        forget_all_work();
        kernels_run = 0;
        machine.failure = MACHINE_INVALID_VALUE;
        machine.failing_call = machine.calls + call;
        const wk_status status = wk_plan_run(r->plan, data, r->stream);
        machine.failing_call = 0;
        assert_ok(wk_synchronize(r->context, r->stream));
        const int joined = kernels_run;
        finish_all_work();
        assert_int_equal(kernels_run, joined);
        if (status == WK_OK || !joined)
            continue;
        *(uint32_t *)workspace->data = 1;
        dirtied++;
        assert_ok(wk_plan_run(r->plan, data, r->stream));
        assert_ok(wk_synchronize(r->context, r->stream));
        assert_int_equal(*(uint32_t *)workspace->data, 0);
    }
    assert_true(dirtied >= step_count(r) - 1);
}

static int count_workspaces(const rig *r) {
    int count = 0;
    for (const wk_workspace *workspace = r->plan->variants->workspaces; workspace;
         workspace = workspace->next)
        count++;
    return count;
}

static void workspaces_are_bounded_but_a_graph_keeps_its_own(void **state) {
    const rig *const r = *state;
    wk_device *const device = r->context->device;
    wk_recording *recording;
    assert_ok(wk_device_capture_begin(device, r->stream));
    assert_ok(wk_plan_run(r->plan, data, r->stream));
    assert_ok(wk_device_capture_end(device, r->stream, &recording));
    const wk_workspace *const captured = r->plan->variants->workspaces;

    void *streams[3 * WK_MOST_WORKSPACES];
    for (int i = 0; i < WK_COUNT(streams); i++) {
        assert_ok(wk_device_stream_create(device, &streams[i]));
        assert_ok(wk_plan_run(r->plan, data, streams[i]));
        finish_all_work();
        forget_all_work();
    }
    assert_int_equal(kernels_run, WK_COUNT(streams) * step_count(r));
    assert_int_equal(count_workspaces(r), WK_MOST_WORKSPACES + 1);
    assert_true(captured->owner == (uintptr_t)r->stream);
    for (int i = 0; i < WK_COUNT(streams); i++)
        wk_device_stream_destroy(device, streams[i]);
    wk_device_recording_destroy(device, recording);
}

static void a_reused_handle_does_not_share_memory_with_work_in_flight(void **state) {
    const rig *const r = *state;
    for (int streams = 0; streams < 3; streams++) {
        assert_ok(wk_plan_run(r->plan, data, r->stream));
        assert_ok(wk_plan_run(r->plan, data, r->stream));
        assert_int_equal(kernels_run, 2 * streams * step_count(r)); /* all of the old streams', and no more */
        machine_stream_reuse(r->stream);
    }
    assert_int_equal(count_workspaces(r), 1);
}

static void nor_with_the_old_streams_graph(void **state) {
    const rig *const r = *state;
    wk_recording *recording;
    assert_ok(wk_plan_run(r->plan, data, r->stream));
    assert_ok(wk_device_capture_begin(r->context->device, r->stream));
    assert_ok(wk_plan_run(r->plan, data, r->stream));
    assert_ok(wk_device_capture_end(r->context->device, r->stream, &recording));
    assert_ok(wk_plan_run(r->plan, data, r->stream));
    assert_int_equal(count_workspaces(r), 1);
    const wk_workspace *const captured = r->plan->variants->workspaces;
    const void *const memory = captured->data;

    machine_stream_reuse(r->stream);
    assert_ok(wk_plan_run(r->plan, data, r->stream));
    assert_int_equal(count_workspaces(r), 2);
    assert_true(captured->data == memory && r->plan->variants->workspaces->data != memory);
    wk_device_recording_destroy(r->context->device, recording);
}

static void two_contexts_leave_the_current_device_alone(void **state) {
    for (int ordinal = 0; ordinal < 2; ordinal++) {
        const int current = machine_this_thread()->device = 1 - ordinal;
        rig other = open_rig(ordinal);
        assert_ok(wk_plan_create(other.context, program, tensors, 4, options, &other.plan));
        assert_ok(run_every_way(&other));
        assert_ok(run_every_way(*state));
        close_rig(&other);
        assert_ok(run_every_way(*state));
        assert_int_equal(machine_this_thread()->device, current);
        forget_all_work();
    }
}

static void a_missing_library_leaves_a_note(void **state) {
    const rig *const r = *state;
    setenv("WAVEKIT_ROCBLAS_LIBRARY", DOUBLES_FOLDER "/absent.so", 1);
    setenv("WAVEKIT_CUBLAS_LIBRARY", DOUBLES_FOLDER "/absent.so", 1);
    wk_plan *plan;
    assert_ok(wk_plan_create(
        r->context, "y = conv1x1(x, w)",
        TENSORS(TENSOR("x", WK_F16, 256, 256), TENSOR("w", WK_F16, 256, 256), TENSOR("y", WK_F16, 256, 256)),
        NULL, &plan));
    assert_null(plan->variants->steps.steps[0].call);
    assert_non_null(strstr(wk_plan_describe(plan), "absent.so"));
    wk_plan_destroy(plan);
}

static wk_status plan_and_run(rig *r) {
    if (!r->plan)
        WK_TRY(wk_plan_create(r->context, program, tensors, 4, options, &r->plan));
    if (strcmp(wk_plan_describe(r->plan), "{}") == 0)
        return WK_ERROR_OUT_OF_MEMORY;
    return run_every_way(r);
}

/* Each call of a kind fails in turn. The work then succeeds on the same context, and nothing is left over. */
static void fail_each(const int *calls, int *failing_call, wk_status expected) {
    int failures = 0;
    for (int turn = 1, reached = 1; reached; turn++) {
        reset_machine();
        const int live = heap.live;
        rig r = open_rig(0);
        machine.failure = MACHINE_INVALID_VALUE;
        *failing_call = *calls + turn;
        const wk_status status = plan_and_run(&r);
        reached = *calls >= *failing_call;
        *failing_call = 0;
        if (status != WK_OK)
            assert_int_equal(status, expected);
        failures += status != WK_OK;
        assert_ok(plan_and_run(&r));
        close_rig(&r);
        assert_int_equal(heap.live, live);
        assert_int_equal(machine.live_objects + machine.misuses, 0);
    }
    assert_true(failures > 20);
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    fail_each(&heap.calls, &heap.failing_call, WK_ERROR_OUT_OF_MEMORY);
}

static void every_driver_call_may_fail(void **state) {
    (void)state;
    fail_each(&machine.calls, &machine.failing_call, WK_ERROR_DEVICE);
}

static void the_child_of_a_fork_keeps_away_from_the_driver(void **state) {
    rig *const r = *state;
    assert_ok(wk_plan_run(r->plan, data, r->stream));
    const pid_t child = fork();
    if (!child) {
        const int calls = machine.calls;
        wk_context *fresh;
        const bool is_refused =
            wk_plan_run(r->plan, data, r->stream) == WK_ERROR_DEVICE && strstr(wk_last_error(), "forked") &&
            wk_context_create(vendor, &fresh) == WK_ERROR_NO_DEVICE && strstr(wk_last_error(), "forked");
        close_rig(r);
        _exit(!is_refused + 2 * (machine.calls != calls));
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_ok(wk_plan_run(r->plan, data, r->stream));
}

#define on_rig(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(int argc, char **argv) {
    setenv("WAVEKIT_COMPILE_THREADS", "1", 1); /* the heap's counts are not shared between threads */
    vendor = argc > 1 ? argv[1] : "hip";
    const struct CMUnitTest tests[] = {
        on_rig(a_run_joins_its_forks),
        on_rig(a_first_run_and_a_destroy_leave_a_capture_whole),
        on_rig(a_replay_runs_what_was_queued_once),
        on_rig(the_child_of_a_fork_keeps_away_from_the_driver),
        on_rig(warm_runs_allocate_nothing),
        on_rig(a_long_concat_is_a_few_launches),
        on_rig(a_resized_run_must_fit_its_plan),
        on_rig(a_failed_run_is_joined_and_its_counters_are_cleared),
        on_rig(workspaces_are_bounded_but_a_graph_keeps_its_own),
        on_rig(a_reused_handle_does_not_share_memory_with_work_in_flight),
        on_rig(nor_with_the_old_streams_graph),
        on_rig(two_contexts_leave_the_current_device_alone),
        on_rig(a_missing_library_leaves_a_note),
        cmocka_unit_test(every_allocation_may_fail),
        cmocka_unit_test(every_driver_call_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
