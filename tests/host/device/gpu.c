/* The GPU back end through a double of the driver that the argument names: "hip" or "cuda". */
#include <pthread.h>

#include "base/error.h"
#include "device/device.h"
#include "doubles.h"
#include "testing.h"

static bool on_hip;

enum { GLOBAL_CAPTURE = 0 };

typedef struct {
    wk_device *device;
    wk_module *module;
    wk_function *function;
    void *sum, *copy, *stream, *branch;
    wk_event *fork, *join;
    wk_recording *recording;
} rig;

static const char *second_gpu(void) { return on_hip ? "hip:1" : "cuda:1"; }

/* The caller's current device is the first of two, and the tests use the second. */
static void reset_machine(void) {
    machine_gpu gpus[2];
    gpus[0] = gpus[1] = on_hip ? machine_mi300x : machine_h100;
    gpus[1].pci_bus++;
    machine_reset(gpus, 2);
    machine_this_thread()->device = 0;
}

static wk_status load_add(wk_device *device, wk_module **module, wk_function **function) {
    const machine_code code = add_code(wk_device_props_of(device)->arch);
    WK_TRY(wk_device_load(device, &code, sizeof code, module));
    return wk_device_function(device, *module, "add", function);
}

static wk_status equip(rig *r) {
    WK_TRY(load_add(r->device, &r->module, &r->function));
    WK_TRY(wk_device_alloc(r->device, sizeof(int), &r->sum));
    WK_TRY(wk_device_alloc(r->device, sizeof(int), &r->copy));
    WK_TRY(wk_device_stream_create(r->device, &r->stream));
    WK_TRY(wk_device_stream_create(r->device, &r->branch));
    WK_TRY(wk_device_event_create(r->device, true, &r->fork));
    WK_TRY(wk_device_event_create(r->device, true, &r->join));
    return wk_device_zero(r->device, r->sum, sizeof(int));
}

static void unequip(rig *r) {
    wk_device_recording_destroy(r->device, r->recording);
    wk_device_unload(r->device, r->module);
    wk_device_free(r->device, r->sum);
    wk_device_free(r->device, r->copy);
    wk_device_event_destroy(r->device, r->fork);
    wk_device_event_destroy(r->device, r->join);
    wk_device_stream_destroy(r->device, r->stream);
    wk_device_stream_destroy(r->device, r->branch);
    *r = (rig){r->device};
}

static void assert_nothing_is_left(void) {
    assert_int_equal(machine.live_objects, 0);
    assert_int_equal(machine.context_users, 0);
    assert_int_equal(machine.hsa_users, 0);
    assert_int_equal(machine.misuses, 0);
}

static int set_up(void **state) {
    static rig r;
    reset_machine();
    r = (rig){0};
    assert_ok(wk_device_open(second_gpu(), &r.device));
    assert_ok(equip(&r));
    *state = &r;
    return 0;
}

static int tear_down(void **state) {
    rig *const r = *state;
    unequip(r);
    wk_device_close(r->device);
    assert_nothing_is_left();
    assert_int_equal(machine_this_thread()->device, 0);
    assert_int_equal(machine_this_thread()->capture_mode, GLOBAL_CAPTURE);
    assert_int_equal(machine_this_thread()->last_error, 0);
    return 0;
}

static wk_status add_with(const rig *r, wk_launch launch, int amount, void *stream) {
    const add_arguments arguments = {r->sum, amount};
    return wk_device_launch(r->device, r->function, &launch, &arguments, sizeof arguments, stream);
}

static wk_status add(const rig *r, int amount, void *stream) {
    return add_with(r, (wk_launch){1, 64}, amount, stream);
}

static int sum_after(const rig *r, void *stream) {
    int sum = -1;
    assert_ok(wk_device_synchronize(r->device, stream));
    assert_ok(wk_device_download(r->device, &sum, r->sum, sizeof sum));
    return sum;
}

static void copies_follow_the_default_stream_and_precede_any_other(void **state) {
    const rig *const r = *state;
    int value = 100;
    assert_ok(add(r, 1, NULL));
    assert_ok(wk_device_upload(r->device, r->sum, &value, sizeof value));
    value = 0;
    assert_ok(add(r, 2, r->stream));
    assert_int_equal(sum_after(r, r->stream), 102);
    assert_ok(add(r, 3, NULL));
    assert_ok(wk_device_download(r->device, &value, r->sum, sizeof value));
    assert_int_equal(value, 105);
}

static void a_launch_switches_device_only_if_it_must(void **state) {
    const rig *const r = *state;
    const int before = machine.switches;
    machine_this_thread()->device = 1;
    const int calls = machine.calls;
    assert_ok(add(r, 1, r->stream));
    assert_int_equal(machine.switches, before);
    assert_int_equal(machine.calls - calls, 2); /* which device is current, and the launch */
    machine_this_thread()->device = 0;
    assert_ok(add(r, 1, r->stream));
    assert_true(machine.switches > before);
    assert_int_equal(sum_after(r, r->stream), 2);
}

static void a_launch_may_use_all_that_the_properties_promise(void **state) {
    const rig *const r = *state;
    const wk_device_props *const p = wk_device_props_of(r->device);
    const uint32_t cluster = (uint32_t)p->max_cluster, block = (uint32_t)p->max_block;
    const uint32_t grid = (uint32_t)(p->max_grid_threads / block) / cluster * cluster;
    const wk_launch most = {grid, block, (uint32_t)p->lds_per_block, cluster, true};
    assert_ok(add_with(r, most, 1, NULL));
    assert_int_equal(machine.last_cluster, on_hip ? 1 : 16);
    assert_int_equal(machine.last_dependent, !on_hip);

    wk_launch beyond = most;
    beyond.grid += cluster;
    assert_refused(add_with(r, beyond, 1, NULL), WK_ERROR_DEVICE, "cannot launch a kernel");
    beyond = most;
    beyond.lds_bytes++;
    assert_refused(add_with(r, beyond, 1, NULL), WK_ERROR_DEVICE, "bytes of LDS");
    beyond = most;
    beyond.cluster *= 2;
    assert_refused(add_with(r, beyond, 1, NULL), WK_ERROR_UNSUPPORTED, "no clusters of");
    assert_refused(
        wk_device_launch(r->device, r->function, &most, r, (size_t)p->max_argument_bytes + 1, NULL),
        WK_ERROR_UNSUPPORTED, "bytes of arguments");
    assert_int_equal(sum_after(r, NULL), 1);
}

static void failures_name_their_cause(void **state) {
    const rig *const r = *state;
    void *data;
    wk_module *module;
    wk_function *function;
    size_t available;
    const machine_code foreign = add_code("gfx1100");
    assert_ok(wk_device_free_memory(r->device, &available));
    assert_refused(wk_device_alloc(r->device, available + 1, &data), WK_ERROR_OUT_OF_MEMORY, "out of memory");
    assert_refused(wk_device_alloc(r->device, SIZE_MAX, &data), WK_ERROR_OUT_OF_MEMORY,
                   "out of device memory");
    assert_refused(wk_device_load(r->device, &foreign, sizeof foreign, &module), WK_ERROR_DEVICE,
                   "error 209");
    assert_refused(wk_device_function(r->device, r->module, "subtract", &function), WK_ERROR_DEVICE,
                   "'subtract'");
}

static void unloading_waits_for_the_work_in_flight(void **state) {
    rig *const r = *state;
    assert_ok(add(r, 7, r->stream));
    wk_device_unload(r->device, r->module);
    r->module = NULL;
    assert_int_equal(*(int *)r->sum, 7);
}

/* Adds 1 on the stream, 10 on the branch, and then copies the sum on the stream. */
static wk_status fork_and_join(const rig *r) {
    WK_TRY(add(r, 1, r->stream));
    WK_TRY(wk_device_event_record(r->device, r->fork, r->stream));
    WK_TRY(wk_device_stream_wait(r->device, r->branch, r->fork));
    WK_TRY(add(r, 10, r->branch));
    WK_TRY(wk_device_event_record(r->device, r->join, r->branch));
    WK_TRY(wk_device_stream_wait(r->device, r->stream, r->join));
    return wk_device_copy_async(r->device, r->copy, r->sum, sizeof(int), r->stream);
}

static void events_order_and_time_streams(void **state) {
    const rig *const r = *state;
    double seconds;
    assert_ok(fork_and_join(r));
    assert_ok(wk_device_event_elapsed(r->device, r->fork, r->join, &seconds));
    assert_float_equal(seconds, 1e-3, 1e-9); /* the double's price of one kernel */
    assert_ok(wk_device_synchronize(r->device, r->stream));
    assert_int_equal(*(int *)r->copy, 11);
}

static void a_captured_graph_replays(void **state) {
    rig *const r = *state;
    bool capturing;
    assert_ok(wk_device_capture_begin(r->device, r->stream));
    assert_ok(fork_and_join(r));
    assert_ok(wk_device_is_capturing(r->device, r->branch, &capturing));
    assert_true(capturing);
    assert_ok(wk_device_capture_end(r->device, r->stream, &r->recording));
    assert_ok(wk_device_is_capturing(r->device, r->stream, &capturing));
    assert_false(capturing);
    assert_int_equal(sum_after(r, r->stream), 0);
    assert_ok(wk_device_recording_launch(r->device, r->recording, r->stream));
    assert_ok(wk_device_recording_launch(r->device, r->recording, r->stream));
    assert_int_equal(sum_after(r, r->stream), 22);
}

static wk_status allocate_behind_its_back(void *argument) {
    void *data;
    *(bool *)argument =
        machine_this_thread()->device == 1 && machine_alloc(&data, 1) == 0 && machine_free(data) == 0;
    return WK_OK;
}

/* All that planning, a first run and destroying a plan do. It returns NULL if any of it fails. */
static void *plan_and_destroy(void *device) {
    rig other = {device};
    int value = 5;
    bool allocated = false;
    const bool ok = equip(&other) == WK_OK &&
                    wk_device_upload(device, other.sum, &value, sizeof value) == WK_OK &&
                    wk_device_download(device, &value, other.sum, sizeof value) == WK_OK &&
                    wk_device_call(device, allocate_behind_its_back, &allocated) == WK_OK && allocated;
    unequip(&other);
    return ok ? device : NULL;
}

/* The strictest capture that a caller can begin: global, and on a stream that blocks the default one. */
static void housekeeping_does_not_disturb_a_capture(void **state) {
    const rig *const r = *state;
    void *stream, *graph, *result, *data;
    pthread_t thread;
    machine_this_thread()->device = 1;
    assert_int_equal(machine_stream_create(&stream, true), 0);
    assert_int_equal(machine_capture_begin(stream, GLOBAL_CAPTURE), 0);
    assert_non_null(plan_and_destroy(r->device));
    assert_int_equal(pthread_create(&thread, NULL, plan_and_destroy, r->device), 0);
    pthread_join(thread, &result);
    assert_non_null(result);
    assert_int_equal(machine_capture_end(stream, &graph), 0);
    machine_graph_destroy(graph);

    /* The same capture does not survive a bare allocation. */
    assert_int_equal(machine_capture_begin(stream, GLOBAL_CAPTURE), 0);
    assert_int_equal(machine_alloc(&data, 1), MACHINE_CAPTURE_UNSUPPORTED);
    assert_int_equal(machine_capture_end(stream, &graph), MACHINE_CAPTURE_INVALIDATED);
    machine_stream_destroy(stream);
    machine_this_thread()->device = 0;
}

static wk_status use_everything(rig *r, int *result) {
    const int start = 100;
    size_t available;
    double seconds;
    WK_TRY(equip(r));
    WK_TRY(wk_device_free_memory(r->device, &available));
    WK_TRY(wk_device_zero_async(r->device, r->copy, sizeof(int), NULL));
    WK_TRY(wk_device_upload(r->device, r->sum, &start, sizeof start));
    WK_TRY(fork_and_join(r));
    WK_TRY(wk_device_event_elapsed(r->device, r->fork, r->join, &seconds));
    WK_TRY(wk_device_capture_begin(r->device, r->stream));
    const wk_status captured = fork_and_join(r);
    const wk_status ended = wk_device_capture_end(r->device, r->stream, &r->recording);
    if (ended != WK_OK && wk_device_capture_end(r->device, r->stream, &r->recording) == WK_OK)
        return ended; /* the failure came before the capture could end */
    WK_TRY(captured != WK_OK ? captured : ended);
    WK_TRY(wk_device_recording_launch(r->device, r->recording, r->stream));
    WK_TRY(wk_device_synchronize(r->device, r->stream));
    return wk_device_download(r->device, result, r->copy, sizeof *result);
}

static wk_status use_and_release(rig *r) {
    int result = 0;
    const wk_status status = use_everything(r, &result);
    unequip(r);
    if (status == WK_OK)
        assert_int_equal(result, 122);
    return status;
}

static void each_driver_call_fails_in_turn(void **state) {
    (void)state;
    int failures = 0, call = 0;
    do {
        reset_machine();
        machine.failing_call = ++call;
        machine.failure = call % 2 ? MACHINE_OUT_OF_MEMORY : 999;
        rig r = {0};
        wk_status status = wk_device_open(second_gpu(), &r.device);
        if (status == WK_OK)
            status = use_and_release(&r);
        if (status != WK_OK) {
            failures++;
            assert_non_null(strstr(wk_last_error(), "cannot "));
            assert_true(status == WK_ERROR_OUT_OF_MEMORY || status == WK_ERROR_DEVICE ||
                        status == WK_ERROR_NO_DEVICE);
            if (r.device)
                assert_ok(use_and_release(&r));
        }
        wk_device_close(r.device);
        assert_nothing_is_left();
    } while (machine.calls >= call);
    assert_true(failures > 100);
}

int main(int count, char **arguments) {
    on_hip = count < 2 || strcmp(arguments[1], "hip") == 0;
    use_doubles();
#define RIGGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        RIGGED(copies_follow_the_default_stream_and_precede_any_other),
        RIGGED(a_launch_switches_device_only_if_it_must),
        RIGGED(a_launch_may_use_all_that_the_properties_promise),
        RIGGED(failures_name_their_cause),
        RIGGED(unloading_waits_for_the_work_in_flight),
        RIGGED(events_order_and_time_streams),
        RIGGED(a_captured_graph_replays),
        RIGGED(housekeeping_does_not_disturb_a_capture),
        cmocka_unit_test(each_driver_call_fails_in_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
