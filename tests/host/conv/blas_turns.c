/* A rocBLAS with hipBLASLt behind it, on the make-believe MI300X: its products never overlap, and it is never
 * started during a capture. */
#include "blas.h"
#include "device/backend.h"
#include "device/blas/blas.h"
#include "doubles.h"
#include "objects.h"
#include "testing.h"

typedef struct {
    wk_device *device;
    void *streams[3];
    _Alignas(256) unsigned char workspaces[3][256]; /* a product soils its stream's, once it runs */
} rig;

static rig r;

static void open_on_rocm(int version) {
    use_doubles();
    use_blas_doubles();
    machine_reset(&machine_mi300x, 1);
    machine.hip_version = version;
    blas_double.has_hipblaslt = version >= 70300000;
    blas_double.created = 0;
    r = (rig){0};
    assert_ok(wk_device_open("hip:0", &r.device));
    for (int i = 0; i < 3; i++)
        assert_ok(wk_device_stream_create(r.device, &r.streams[i]));
}

static int start(void **state) {
    (void)state;
    open_on_rocm(71400000);
    return 0;
}

static int stop(void **state) {
    (void)state;
    for (int i = 0; i < 3; i++)
        wk_device_stream_destroy(r.device, r.streams[i]);
    wk_device_close(r.device);
    return blas_double.live_handles || blas_double.misuses || machine.misuses || machine.live_objects;
}

static void multiply_on(int stream) {
    static float a, b, c;
    static const wk_gemm gemm = {WK_F32, WK_F32, 1, 1, 1, 1, {false, 1}, {false, 1}, {false, 1}};
    wk_blas *blas;
    assert_ok(wk_blas_of(r.device, &blas));
    assert_ok(wk_blas_gemm(blas, &gemm, &(wk_gemm_memory){&a, &b, &c, r.workspaces[stream], 256},
                           r.streams[stream]));
}

static bool has_run(int stream) { return r.workspaces[stream][0] != 0; }

static void end_capture(int stream) {
    wk_recording *recording;
    assert_ok(wk_device_capture_end(r.device, r.streams[stream], &recording));
    wk_device_recording_destroy(r.device, recording);
}

/* The machine runs only the work that something waits for. */
static void a_product_follows_the_last_even_if_that_stream_now_captures(void **state) {
    (void)state;
    multiply_on(0);
    assert_ok(wk_device_capture_begin(r.device, r.streams[0]));
    multiply_on(0);
    multiply_on(1);
    end_capture(0);
    assert_false(has_run(0));
    assert_ok(wk_device_synchronize(r.device, r.streams[1]));
    assert_true(has_run(0) && has_run(1));
}

static void without_hipblaslt_streams_stay_independent(void **state) {
    (void)state;
    open_on_rocm(70253211);
    multiply_on(0);
    multiply_on(1);
    assert_int_equal(machine.waits, 0);
}

static void each_capture_has_an_order_of_its_own(void **state) {
    (void)state;
    wk_event *fork;
    multiply_on(1);
    assert_ok(wk_device_event_create(r.device, false, &fork));
    for (int round = 0; round < 12; round++) {
        assert_ok(wk_device_capture_begin(r.device, r.streams[0]));
        assert_ok(wk_device_capture_begin(r.device, r.streams[2]));
        assert_ok(wk_device_event_record(r.device, fork, r.streams[0]));
        assert_ok(wk_device_stream_wait(r.device, r.streams[1], fork));
        machine.waits = 0;
        multiply_on(0);
        multiply_on(2);
        multiply_on(0);
        assert_int_equal(machine.waits, 0);
        multiply_on(1);
        assert_int_equal(machine.waits, 1);
        assert_ptr_equal(((object *)r.streams[1])->graph, ((object *)r.streams[0])->graph);
        end_capture(0);
        end_capture(2);
    }
    wk_device_event_destroy(r.device, fork);
}

static void a_blocking_streams_capture_puts_the_start_off(void **state) {
    (void)state;
    wk_blas *blas;
    ((object *)r.streams[0])->blocking = true;
    assert_ok(wk_device_capture_begin(r.device, r.streams[0]));
    assert_refused(wk_blas_of(r.device, &blas), WK_ERROR_NO_DEVICE, "while a graph is being captured");
    end_capture(0);
    assert_int_equal(blas_double.created + machine_this_thread()->last_error, 0);
    multiply_on(0);
}

static void any_other_capture_is_lost_but_not_the_process(void **state) {
    (void)state;
    wk_blas *blas;
    wk_recording *recording;
    assert_ok(wk_device_capture_begin(r.device, r.streams[0]));
    assert_refused(wk_blas_of(r.device, &blas), WK_ERROR_DEVICE, "HIP has ended that capture");
    assert_refused(wk_device_capture_end(r.device, r.streams[0], &recording), WK_ERROR_DEVICE, "error 901");
    assert_int_equal(blas_double.created, 0);
    multiply_on(0);
}

int main(void) {
    unsetenv("ROCBLAS_USE_HIPBLASLT");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_product_follows_the_last_even_if_that_stream_now_captures, start,
                                        stop),
        cmocka_unit_test_teardown(without_hipblaslt_streams_stay_independent, stop),
        cmocka_unit_test_setup_teardown(each_capture_has_an_order_of_its_own, start, stop),
        cmocka_unit_test_setup_teardown(a_blocking_streams_capture_puts_the_start_off, start, stop),
        cmocka_unit_test_setup_teardown(any_other_capture_is_lost_but_not_the_process, start, stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
