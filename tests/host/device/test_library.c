/* Where a vendor's library is looked for. The tests run in order, as a loaded library stays loaded. */
#include <dlfcn.h>
#include <unistd.h>

#include "device/device.h"
#include "device/library.h"
#include "doubles.h"
#include "jit/files.h"
#include "jit/report.h"
#include "jit/scratch_folder.h"
#include "testing.h"

static const wk_library_search unusual = {.title = "the thing",
                                          .override = "THING_LIBRARY",
                                          .vendor = WK_VENDOR_AMD,
                                          .names = {"libthing.so.7", "libthing.so.6"}};

static void install(const char *file, const char *name) {
    assert_true(wk_make_folders(scratch_path("lib"), 0700));
    assert_int_equal(symlink(file, scratch_path(name)), 0);
    setenv("ROCM_PATH", scratch_folder, 1);
}

static void a_failure_says_where_it_looked_and_what_it_met(void **state) {
    (void)state;
    wk_library library;
    assert_refused(wk_library_open(&unusual, &library), WK_ERROR_NO_DEVICE,
                   "(libthing.so.7 or libthing.so.6) from ROCM_PATH, the loader's path or /opt/rocm");
    install(scratch_folder, "lib/libthing.so.6");
    assert_refused(wk_library_open(&unusual, &library), WK_ERROR_NO_DEVICE,
                   scratch_path("lib/libthing.so.6"));
}

static void the_newest_under_rocm_path_wins_unless_one_is_named(void **state) {
    (void)state;
    wk_library library;
    install(DOUBLES_FOLDER "/libmachine.so", "lib/libthing.so.6");
    assert_ok(wk_library_open(&unusual, &library));
    assert_string_equal(basename(library.path), "libmachine.so");
    install(DOUBLES_FOLDER "/libhsa-runtime64.so.1", "lib/libthing.so.7");
    assert_ok(wk_library_open(&unusual, &library));
    assert_string_equal(basename(library.path), "libhsa-runtime64.so.1");
    setenv("THING_LIBRARY", "/nonexistent/thing.so", 1);
    assert_refused(wk_library_open(&unusual, &library), WK_ERROR_NO_DEVICE,
                   "THING_LIBRARY=/nonexistent/thing.so");
}

static void a_missing_function_is_named(void **state) {
    (void)state;
    wk_device *device;
    setenv("WAVEKIT_HIP_LIBRARY", DOUBLES_FOLDER "/libmachine.so", 1);
    assert_refused(wk_device_open("hip:0", &device), WK_ERROR_NO_DEVICE, "it lacks hipInit");
    unsetenv("WAVEKIT_HIP_LIBRARY");
}

static void a_runtime_in_the_process_is_the_one_used(void **state) {
    (void)state;
    wk_device *device;
    install(DOUBLES_FOLDER "/libmachine.so", "lib/libamdhip64.so.7");
    assert_non_null(dlopen(DOUBLES_FOLDER "/libamdhip64.so.6", RTLD_NOW));
    machine_reset(&machine_rx7900xtx, 1);
    machine.gpus[0].waves_per_unit = 20;
    assert_ok(wk_device_open("hip:0", &device));
    assert_int_equal(wk_device_props_of(device)->waves_per_unit, 20); /* which only HSA tells */
    wk_device_close(device);
}

static void the_report_gives_each_library_or_why_not(void **state) {
    (void)state;
    use_doubles();
    setenv("WAVEKIT_CUDA_LIBRARY", "/nonexistent/cuda.so", 1);
    setenv("WAVEKIT_HIPRTC_LIBRARY", "/nonexistent/hiprtc.so", 1);
    setenv("WAVEKIT_NVRTC_LIBRARY", "/nonexistent/nvrtc.so", 1);
    machine_reset(&machine_mi300x, 1);
    wk_arena arena = {0};
    wk_text text = {&arena};
    const char *report;
    wk_report_libraries(&text);
    assert_ok(wk_text_finish(&text, &report));
    assert_non_null(strstr(report, "libamdhip64.so.6, version 6.3: 1 GPU\n"));
    assert_non_null(strstr(report, "libhsa-runtime64.so.1\n"));
    assert_non_null(strstr(report, "cannot load hipRTC from WAVEKIT_HIPRTC_LIBRARY"));
    assert_non_null(strstr(report, "cannot load the CUDA driver"));
    assert_non_null(strstr(report, "cache/kernels, up to 512 MiB\n"));
    wk_arena_release(&arena);
}

int main(void) {
    unsetenv("WAVEKIT_HSA_LIBRARY");
    const struct CMUnitTest tests[] = {
        scratch_test(a_failure_says_where_it_looked_and_what_it_met),
        scratch_test(the_newest_under_rocm_path_wins_unless_one_is_named),
        scratch_test(a_missing_function_is_named),
        scratch_test(a_runtime_in_the_process_is_the_one_used),
        scratch_test(the_report_gives_each_library_or_why_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
