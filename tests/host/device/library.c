/* Where a vendor's library is looked for. The tests run in order, as a loaded library stays loaded. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "blas.h"
#include "device/blas/blas.h"
#include "device/device.h"
#include "device/library.h"
#include "doubles.h"
#include "jit/report.h"
#include "jit/rtc.h"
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

static void the_core_sdks_folder_is_searched(void **state) {
    (void)state;
    wk_library library;
    unsetenv("THING_LIBRARY");
    assert_true(wk_make_folders(scratch_path("core/lib"), 0700));
    install(DOUBLES_FOLDER "/libmachine.so", "core/lib/libthing.so.7");
    assert_ok(wk_library_open(&unusual, &library));
}

static void a_missing_function_is_named(void **state) {
    (void)state;
    wk_device *device;
    setenv("WAVEKIT_HIP_LIBRARY", DOUBLES_FOLDER "/libmachine.so", 1);
    assert_refused(wk_device_open("hip:0", &device), WK_ERROR_NO_DEVICE, "it lacks hipInit");
    unsetenv("WAVEKIT_HIP_LIBRARY");
}

static void either_rocm_loads_by_its_own_name(void **state) {
    (void)state;
    for (int major = 6; major <= 7; major++) {
        machine_reset(&machine_mi300x, 1);
        machine.hip_version = major * 10000000;
        const pid_t child = fork(); /* which leaves this process with no runtime */
        assert_true(child >= 0);
        if (child == 0) {
            wk_device *device;
            install(DOUBLES_FOLDER "/libamdhip64.so.6",
                    major == 6 ? "lib/libamdhip64.so.6" : "lib/libamdhip64.so.7");
            const int found = wk_device_open("hip:0", &device) == WK_OK ? wk_device_driver_major(device) : 0;
            unlink(scratch_path("lib/libamdhip64.so.6"));
            _exit(found);
        }
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFEXITED(status));
        assert_int_equal(WEXITSTATUS(status), major);
    }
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

/* A link would not do, since a file is loaded only once. */
static void copy_file(const char *from, const char *to) {
    const int source = open(from, O_RDONLY), target = open(to, O_WRONLY | O_CREAT, S_IRWXU);
    assert_true(source >= 0 && target >= 0 && sendfile(target, source, NULL, INT_MAX) > 0);
    close(source);
    close(target);
}

static void a_hiprtc_before_rocm_6_3_is_refused_before_it_is_called(void **state) {
    (void)state;
    const char *const names[] = {"libhiprtc.so.5", "libhiprtc.so.6.0.32831", "libhiprtc.so.6.2.60204",
                                 "libhiprtc.so.6.3.42134"};
    for (int i = 0; i < 4; i++) {
        copy_file(DOUBLES_FOLDER "/libmachine.so", scratch_path(names[i]));
        setenv("WAVEKIT_HIPRTC_LIBRARY", scratch_path(names[i]), 1);
        assert_refused(wk_rtc_load(&(wk_rtc){0}, WK_VENDOR_AMD, 0), WK_ERROR_NO_DEVICE,
                       i < 3 ? "compiles with ROCm 6.3 or later" : "it lacks hiprtcGetErrorString");
    }
}

static wk_status find_rocblas_with(const char *install, const char *folder, const char *file) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/lib/%s", scratch_path(install), folder);
    assert_true(wk_make_folders(path, 0700));
    snprintf(path, sizeof path, "%s/lib/%s/%s", scratch_path(install), folder, file);
    close(open(path, O_WRONLY | O_CREAT, 0600));

    /* The library is a link to a file in another folder, as in an install that is put together from parts. */
    char real[2 * PATH_MAX];
    snprintf(real, sizeof real, "%s.so", scratch_path(install));
    copy_file(DOUBLES_FOLDER "/librocblas.so.4", real);
    snprintf(path, sizeof path, "%s/lib/librocblas.so.4", scratch_path(install));
    assert_int_equal(symlink(real, path), 0);
    setenv("WAVEKIT_ROCBLAS_LIBRARY", path, 1);

    wk_device *device;
    wk_library library;
    assert_ok(wk_device_open("hip:0", &device));
    const wk_status status = wk_blas_find(device, &library);
    wk_device_close(device);
    return status;
}

static void rocblas_counts_only_with_kernels_for_the_gpu(void **state) {
    (void)state;
    static const char kernels[] = "TensileLibrary_lazy_gfx942.dat";
    use_doubles();
    unsetenv("ROCBLAS_TENSILE_LIBPATH");
    machine_reset(&machine_mi300x, 1);
    assert_ok(find_rocblas_with("rocm [6.3] {a,b}", "rocblas/library", kernels));
    assert_ok(find_rocblas_with("debian", "rocblas/4.4.0/library", kernels));
    assert_ok(find_rocblas_with("therock", "rocblas/library/gfx942", kernels));
    assert_ok(find_rocblas_with("shard", "../rocblas/library/gfx942-xnack-", kernels));
    assert_refused(find_rocblas_with("radeon", "rocblas/library", "TensileLibrary_lazy_gfx1100.dat"),
                   WK_ERROR_NO_DEVICE, "no kernels for gfx942");
    assert_refused(find_rocblas_with("emptied", "rocblas/library/gfx942", "README"), WK_ERROR_NO_DEVICE,
                   "no kernels for gfx942");
    assert_int_equal(blas_double.created, 0);
}

int main(void) {
    unsetenv("WAVEKIT_HSA_LIBRARY");
    const struct CMUnitTest tests[] = {
        scratch_test(a_failure_says_where_it_looked_and_what_it_met),
        scratch_test(the_newest_under_rocm_path_wins_unless_one_is_named),
        scratch_test(the_core_sdks_folder_is_searched),
        scratch_test(a_missing_function_is_named),
        scratch_test(either_rocm_loads_by_its_own_name),
        scratch_test(a_runtime_in_the_process_is_the_one_used),
        scratch_test(the_report_gives_each_library_or_why_not),
        scratch_test(a_hiprtc_before_rocm_6_3_is_refused_before_it_is_called),
        scratch_test(rocblas_counts_only_with_kernels_for_the_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
