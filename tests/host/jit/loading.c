/* Cached kernels on a GPU, through the double of HIP. */
#include "doubles.h"
#include "fake_compiler.h"
#include "jit/kernels.h"
#include "plan/heap.h"
#include "scratch_folder.h"
#include "testing.h"

static wk_status acquire_and_run(wk_device *device, wk_kernel_cache *cache, bool *compiled) {
    const wk_kernel *kernel;
    WK_TRY(wk_kernel_acquire(cache, "source", "add", &kernel, compiled));
    int sum = 0;
    if (kernel->function) {
        const add_arguments arguments = {&sum, 3};
        assert_ok(wk_device_launch(device, kernel->function, &(wk_launch){1, 64}, &arguments,
                                   sizeof arguments, NULL));
    }
    const bool launched = kernel->function;
    wk_kernel_release(cache, kernel); /* which unloads it, with the launch still queued */
    assert_int_equal(sum, launched ? 3 : 0);
    assert_int_equal(launched, wk_device_kind_of(device) == WK_DEVICE_GPU);
    return WK_OK;
}

static wk_status use(const char *spec, const char *identity, const char *built_for, bool *compiled) {
    const machine_code code = add_code(built_for);
    fake_compiler fake = make_fake_compiler(identity, &code, sizeof code);
    wk_device *device;
    wk_kernel_cache *cache = NULL;
    machine_reset(&machine_mi300x, 1);
    wk_status status = wk_device_open(spec, &device);
    if (status == WK_OK)
        status = wk_kernel_cache_create_with(device, &fake.compiler, 0, &cache);
    if (status == WK_OK)
        status = acquire_and_run(device, cache, compiled);
    wk_kernel_cache_destroy(cache);
    wk_device_close(device);
    assert_int_equal(machine.live_objects, 0);
    assert_int_equal(machine.misuses, 0);
    return status;
}

static void a_cache_filled_ahead_serves_a_gpu_with_no_compiler(void **state) {
    (void)state;
    bool compiled = false;
    assert_refused(use("hip:0", NULL, "", &compiled), WK_ERROR_NO_DEVICE, "no compiler");
    assert_ok(use("compile:gfx942", "fake 1", "gfx942", &compiled));
    assert_true(compiled);
    assert_ok(use("hip:0", NULL, "", &compiled));
    assert_false(compiled);
    assert_ok(use("hip:0", "fake 1", "gfx942", &compiled));
    assert_false(compiled);
    assert_ok(use("hip:0", "fake 2", "gfx942", &compiled));
    assert_true(compiled);
}

static void an_entry_that_the_driver_refuses_is_compiled_again(void **state) {
    (void)state;
    bool compiled = false;
    assert_ok(use("compile:gfx942", "fake 1", "gfx000", &compiled));
    assert_refused(use("hip:0", NULL, "", &compiled), WK_ERROR_DEVICE, "cannot load a kernel");
    assert_ok(use("hip:0", "fake 1", "gfx942", &compiled));
    assert_true(compiled);
    assert_ok(use("hip:0", "fake 1", "gfx942", &compiled));
    assert_false(compiled);
}

static void each_host_allocation_fails_in_turn(void **state) {
    (void)state;
    int failures = 0;
    for (int round = 0; round < 2; round++) /* the second finds the disk cache filled */
        for (int nth = 1; nth == 1 || heap.calls >= nth - 1; nth++) {
            bool compiled;
            heap.calls = 0;
            heap.failing_call = nth;
            const wk_status status = use("hip:0", "fake 1", "gfx942", &compiled);
            heap.failing_call = 0;
            assert_true(status == WK_OK || status == WK_ERROR_OUT_OF_MEMORY);
            assert_int_equal(heap.live, 0);
            failures += status != WK_OK;
        }
    assert_true(failures >= 10);
}

int main(void) {
    use_doubles();
    const struct CMUnitTest tests[] = {
        scratch_test(a_cache_filled_ahead_serves_a_gpu_with_no_compiler),
        scratch_test(an_entry_that_the_driver_refuses_is_compiled_again),
        scratch_test(each_host_allocation_fails_in_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
