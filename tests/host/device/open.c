/* Device names, the table of architectures, and the devices that need no driver. */
#include <stdlib.h>

#include "base/numbers.h"
#include "device/architectures.h"
#include "device/device.h"
#include "testing.h"

static void assert_resolves(const char *spec, const char *resolved, wk_device_kind kind) {
    wk_device *device;
    assert_ok(wk_device_open(spec, &device));
    assert_string_equal(wk_device_spec(device), resolved);
    assert_int_equal(wk_device_kind_of(device), kind);
    wk_device_close(device);
}

static void names_resolve(void **state) {
    (void)state;
    assert_resolves("cpu", "cpu:gfx942", WK_DEVICE_EMULATED);
    assert_resolves("cpu:sm_90", "cpu:sm_90", WK_DEVICE_EMULATED);
    assert_resolves("compile:gfx1100", "compile:gfx1100", WK_DEVICE_COMPILE_ONLY);
    assert_resolves("compile:gfx90a:xnack+", "compile:gfx90a:xnack+", WK_DEVICE_COMPILE_ONLY);
}

static void bad_names_say_why(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "unknown device ''"},
        {"cpus", "unknown device 'cpus'"},
        {"compile", "compile:ARCH"},
        {"compile:", "unknown architecture ''"},
        {"cpu:gfx9", "known are gfx906 "},
        {"compile:sm_90a", "unknown architecture 'sm_90a'"},
        {"compile:gfx1100:xnack-", "no target feature ':xnack-'"},
        {"compile:gfx942:xnack", "the form is"},
        {"compile:gfx942:xnack- -O0", "no target feature ' -O0'"},
        {"hip:", "expected a GPU's number"},
        {"cuda:-1", "expected a GPU's number"},
        {"cuda:0x", "expected a GPU's number"},
        {"hip:4294967296", "expected a GPU's number"},
    };
    for (int i = 0; i < WK_COUNT(cases); i++) {
        wk_device *device;
        assert_refused(wk_device_open(cases[i][0], &device), WK_ERROR_ARGUMENT, cases[i][1]);
        assert_null(device);
    }
}

static void auto_reads_the_environment(void **state) {
    (void)state;
    wk_device *device;
    setenv("WAVEKIT_DEVICE", "compile:sm_80", 1);
    assert_resolves(NULL, "compile:sm_80", WK_DEVICE_COMPILE_ONLY);
    assert_resolves("auto", "compile:sm_80", WK_DEVICE_COMPILE_ONLY);
    assert_resolves("cpu", "cpu:gfx942", WK_DEVICE_EMULATED);
    setenv("WAVEKIT_DEVICE", "tpu", 1);
    assert_refused(wk_device_open(NULL, &device), WK_ERROR_ARGUMENT, "WAVEKIT_DEVICE: unknown device 'tpu'");
    unsetenv("WAVEKIT_DEVICE");
}

static void auto_names_what_it_tried(void **state) {
    (void)state;
    wk_device *device;
    setenv("WAVEKIT_HIP_LIBRARY", "/nonexistent/hip.so", 1);
    setenv("WAVEKIT_CUDA_LIBRARY", "/nonexistent/cuda.so", 1);
    assert_refused(wk_device_open("auto", &device), WK_ERROR_NO_DEVICE, "hip:0: cannot load the HIP runtime");
    assert_refused(wk_device_open("auto", &device), WK_ERROR_NO_DEVICE,
                   "cuda:0: cannot load the CUDA driver");
    assert_non_null(strstr(wk_last_error(), "WAVEKIT_DEVICE=cpu"));
}

static void every_row_is_consistent(void **state) {
    (void)state;
    for (int i = 0; i < wk_architecture_count; i++) {
        wk_device_props p;
        assert_ok(wk_arch_props(wk_architectures[i].arch, &p));
        assert_string_equal(p.name, wk_architectures[i].name);
        assert_int_equal(p.wave_size, p.family == WK_FAMILY_CDNA ? 64 : 32);
        assert_int_equal(p.vendor == WK_VENDOR_NVIDIA, p.family == WK_FAMILY_NVIDIA);
        assert_int_equal(p.compute_units % p.chiplets, 0);
        assert_int_equal(p.waves_per_unit % p.simds_per_unit, 0);
        assert_in_range(p.max_block, p.wave_size, p.waves_per_unit * p.wave_size);
        assert_in_range(p.lds_per_block, 48 << 10, p.lds_per_unit);
        assert_in_range(p.l2_bytes * p.chiplets, 1 << 20, p.last_level_bytes);
        assert_true(p.blocks_per_unit > 0 && p.clock_mhz > 0 && p.bandwidth_gb_s > 0);
        if (p.vendor == WK_VENDOR_AMD) {
            assert_int_equal(p.max_grid_threads, UINT32_MAX);
            assert_int_equal(p.max_argument_bytes, 4096 - 256);
        }
    }
}

static void features_are_cut_for_look_ups_and_kept_for_compiles(void **state) {
    (void)state;
    wk_device_props p;
    assert_ok(wk_arch_props("gfx942:sramecc+:xnack-", &p));
    assert_string_equal(p.arch, "gfx942");
    assert_string_equal(p.target, "gfx942:sramecc+:xnack-");
    assert_int_equal(p.compute_units, 304);

    assert_true(wk_target_runs_on("gfx942", p.target));
    assert_true(wk_target_runs_on("gfx942:xnack-", p.target));
    assert_true(wk_target_runs_on(p.target, p.target));
    assert_false(wk_target_runs_on("gfx942:sramecc+:xnack+", p.target));
    assert_false(wk_target_runs_on(p.target, "gfx942"));
    assert_false(wk_target_runs_on("gfx94", p.target));
}

static void a_compile_only_device_refuses_memory(void **state) {
    (void)state;
    wk_device *device;
    void *data;
    int word = 0;
    assert_ok(wk_device_open("compile:sm_90", &device));
    assert_refused(wk_device_alloc(device, 4, &data), WK_ERROR_UNSUPPORTED, "compile:sm_90 only compiles");
    assert_refused(wk_device_copy_async(device, &word, &word, 4, NULL), WK_ERROR_UNSUPPORTED,
                   "only compiles");
    wk_device_close(device);
}

static void streams_are_synchronous_on_the_emulator(void **state) {
    (void)state;
    wk_device *device;
    wk_event *event;
    void *stream, *from, *to;
    const int sent = 42;
    int received = 0;
    bool capturing = true;
    double seconds = -1;
    assert_ok(wk_device_open("cpu", &device));
    assert_ok(wk_device_stream_create(device, &stream));
    assert_non_null(stream);
    assert_ok(wk_device_event_create(device, true, &event));
    assert_ok(wk_device_alloc(device, sizeof sent, &from));
    assert_ok(wk_device_alloc(device, sizeof sent, &to));

    assert_ok(wk_device_upload(device, from, &sent, sizeof sent));
    assert_ok(wk_device_copy_async(device, to, from, sizeof sent, stream));
    assert_ok(wk_device_event_record(device, event, stream));
    assert_ok(wk_device_stream_wait(device, NULL, event));
    assert_ok(wk_device_download(device, &received, to, sizeof sent));
    assert_int_equal(received, sent);
    assert_ok(wk_device_event_elapsed(device, event, event, &seconds));
    assert_true(seconds == 0);
    assert_ok(wk_device_is_capturing(device, stream, &capturing));
    assert_false(capturing);
    assert_refused(wk_device_capture_begin(device, stream), WK_ERROR_UNSUPPORTED, "no graph capture");

    wk_device_free(device, from);
    wk_device_free(device, to);
    wk_device_event_destroy(device, event);
    wk_device_stream_destroy(device, stream);
    wk_device_close(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_resolve),
        cmocka_unit_test(bad_names_say_why),
        cmocka_unit_test(auto_reads_the_environment),
        cmocka_unit_test(auto_names_what_it_tried),
        cmocka_unit_test(every_row_is_consistent),
        cmocka_unit_test(features_are_cut_for_look_ups_and_kept_for_compiles),
        cmocka_unit_test(a_compile_only_device_refuses_memory),
        cmocka_unit_test(streams_are_synchronous_on_the_emulator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
