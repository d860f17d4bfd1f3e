/* When BLAS is loaded, and how it fares with streams, captures and failures, on the make-believe GPU of
 * argv[1], which is the machine's second. */
#include "blas.h"
#include "device/backend.h"
#include "doubles.h"
#include "plan/context.h"
#include "trial.h"

#define LONE "y = conv1x1(x, w)"
#define SMALL TENSORS(TENSOR("x", WK_F32, 9, 4), TENSOR("w", WK_F32, 2, 4), TENSOR("y", WK_F32, 9, 2))

static const char *spec;

static bool is_amd(void) { return spec[0] == 'h'; }

static int open_context(void **state) {
    const machine_gpu gpu = is_amd() ? machine_mi300x : machine_h100;
    machine_reset((machine_gpu[]){gpu, gpu}, 2);
    if (is_amd())
        machine_this_thread()->device = 0;
    blas_double.live_handles = blas_double.created = blas_double.create_failure =
        blas_double.product_failure = 0;
    use_doubles();
    use_blas_doubles();
    return wk_context_create(spec, (wk_context **)state);
}

/* cuBLAS's one handle stays, and no later test may get it, since the machine is reset in between. */
static int close_context(void **state) {
    wk_context_destroy(*state);
    const int kept = !is_amd() && blas_double.created;
    return blas_double.live_handles != kept || blas_double.misuses || machine.misuses || machine.live_objects;
}

static void the_first_plan_that_needs_it_makes_the_one_handle(void **state) {
    assert_int_equal(blas_double.created, 0);
    TRIAL(LONE, SMALL, "", .entries = "gemm");
    TRIAL(LONE,
          TENSORS(TENSOR("x", WK_BF16, 2, 8, 8), TENSOR("w", WK_BF16, 3, 8), TENSOR("y", WK_BF16, 2, 3, 8)),
          "");
    assert_int_equal(blas_double.created, 1);
}

static void each_stream_has_its_workspace_even_in_a_capture(void **state) {
    wk_device *const device = ((wk_context *)*state)->device;
    _Alignas(16) float x[36] = {0}, w[8] = {0}, y[18];
    wk_plan *plan;
    void *stream;
    wk_recording *recording;
    assert_ok(wk_plan_create(*state, LONE, SMALL, NULL, &plan));
    assert_ok(wk_plan_run(plan, (void *[]){x, w, y}, NULL));
    const blas_handle first = blas_double.last_handle;

    assert_ok(wk_device_stream_create(device, &stream));
    assert_ok(wk_device_capture_begin(device, stream));
    assert_ok(wk_plan_run(plan, (void *[]){x, w, y}, stream));
    assert_ok(wk_device_capture_end(device, stream, &recording));
    const blas_handle second = blas_double.last_handle;
    assert_true(!first.stream && second.stream == stream && first.workspace != second.workspace);

    unsigned char *const workspace = second.workspace;
    workspace[0] = 0;
    assert_ok(wk_device_recording_launch(device, recording, stream));
    assert_ok(wk_synchronize(*state, stream));
    assert_int_not_equal(workspace[0], 0);
    wk_device_recording_destroy(device, recording);
    wk_device_stream_destroy(device, stream);
    wk_plan_destroy(plan);
}

static void contexts_come_and_go_during_a_capture(void **state) {
    wk_device *const device = ((wk_context *)*state)->device;
    void *stream;
    wk_recording *recording;
    assert_ok(wk_device_stream_create(device, &stream));
    assert_ok(wk_device_capture_begin(device, stream));
    for (int i = 0; i < 3; i++) {
        wk_context *passing;
        assert_ok(wk_context_create(spec, &passing));
        run_trial(passing, &(trial){LONE, SMALL, "", .entries = "gemm"});
        wk_context_destroy(passing);
    }
    assert_ok(wk_device_capture_end(device, stream, &recording));
    assert_int_equal(blas_double.created, is_amd() ? 3 : 1);
    wk_device_recording_destroy(device, recording);
    wk_device_stream_destroy(device, stream);
}

static void the_handle_outlives_a_stream(void **state) {
    wk_device *const device = ((wk_context *)*state)->device;
    _Alignas(16) float x[36] = {0}, w[8] = {0}, y[18];
    wk_plan *plan;
    void *stream;
    assert_ok(wk_plan_create(*state, LONE, SMALL, NULL, &plan));
    assert_ok(wk_device_stream_create(device, &stream));
    assert_ok(wk_plan_run(plan, (void *[]){x, w, y}, stream));
    wk_device_stream_destroy(device, stream);
    assert_ok(wk_plan_run(plan, (void *[]){x, w, y}, NULL));
    assert_int_equal(machine.misuses, 0);
    wk_plan_destroy(plan);
}

static void failures_are_passed_on(void **state) {
    _Alignas(16) float x[36] = {0}, w[8] = {0}, y[18];
    wk_plan *plan;
    blas_double.create_failure = is_amd() ? 5 : 3;
    assert_refused(wk_plan_create(*state, LONE, SMALL, NULL, &plan), WK_ERROR_OUT_OF_MEMORY,
                   "cannot start BLAS");
    blas_double.create_failure = 0;
    assert_ok(wk_plan_create(*state, LONE, SMALL, NULL, &plan));
    blas_double.product_failure = 6;
    assert_refused(wk_plan_run(plan, (void *[]){x, w, y}, NULL), WK_ERROR_DEVICE, "BLAS status 6");
    wk_plan_destroy(plan);
}

/* The machine runs none of our kernels, so the emulator stands in for it. */
static void expect_fallback(const char *note) {
    wk_context *context;
    assert_ok(wk_context_create(is_amd() ? "cpu:gfx1100" : "cpu:sm_90", &context));
    context->device->props.has_blas = true;
    run_trial(context, &(trial){LONE, SMALL, "", .entries = "wk_gemm", .note = note});
    wk_context_destroy(context);
    assert_int_equal(blas_double.created, 0);
}

static void without_a_usable_library_our_own_kernel_runs(void **state) {
    (void)state;
    if (is_amd())
        expect_fallback("rocBLAS has no kernels for gfx1100");
    const char *const variable = is_amd() ? "WAVEKIT_ROCBLAS_LIBRARY" : "WAVEKIT_CUBLAS_LIBRARY";
    setenv(variable, DOUBLES_FOLDER "/absent.so", 1);
    expect_fallback(variable);
}

int main(int argc, char **argv) {
    spec = argc > 1 ? argv[1] : "hip:1";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_first_plan_that_needs_it_makes_the_one_handle, open_context,
                                        close_context),
        cmocka_unit_test_setup_teardown(each_stream_has_its_workspace_even_in_a_capture, open_context,
                                        close_context),
        cmocka_unit_test_setup_teardown(contexts_come_and_go_during_a_capture, open_context, close_context),
        cmocka_unit_test_setup_teardown(the_handle_outlives_a_stream, open_context, close_context),
        cmocka_unit_test_setup_teardown(failures_are_passed_on, open_context, close_context),
        cmocka_unit_test_setup_teardown(without_a_usable_library_our_own_kernel_runs, open_context,
                                        close_context),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
