/* The real hipRTC or NVRTC, for the architecture that the argument names. Skipped if it is not installed. */
#include <stdio.h>

#include "device/backend.h"
#include "jit/kernels.h"
#include "jit/rtc.h"
#include "plan/context.h"
#include "scratch_folder.h"
#include "testing.h"

enum { SKIPPED = 77 };

static wk_device_props props;

/* Two kernels, so that the figures must be the entry's own. */
static const char light_and_heavy[] = "#include <kernels/platform.hpp>\n"
                                      "struct arguments { wk::u64 out; int n; };\n"
                                      "WK_KERNEL(64) heavy(const WK_GRID_CONSTANT arguments a) {\n"
                                      "    volatile int stack[500];\n"
                                      "    for (int i = 0; i < a.n; i++) stack[i] = i;\n"
                                      "    *wk::platform::global_pointer<int>(a.out) = stack[a.n / 2];\n"
                                      "}\n"
                                      "WK_KERNEL(64) light(const WK_GRID_CONSTANT arguments a) {\n"
                                      "    *wk::platform::global_pointer<int>(a.out) = a.n;\n"
                                      "}\n";

/* It is larger than the inliner would take of its own accord. */
static const char large_lambda[] =
    "#include <kernels/platform.hpp>\n"
    "struct arguments { wk::u64 data; int n; };\n"
    "WK_KERNEL(64) k(const WK_GRID_CONSTANT arguments a) {\n"
    "    volatile int *const data = wk::platform::global_pointer<int>(a.data);\n"
    "    int x = data[0];\n"
    "    const auto mix = [&](int j) {\n"
    "        WK_UNROLL for (int i = 0; i < 400; i++) x = (x >> 1) * data[i + j] + i;\n"
    "    };\n"
    "    mix(1); mix(a.n); mix(7 * a.n);\n"
    "    data[0] = x;\n"
    "}\n";

static wk_status build(const char *target, const char *source, const char *entry, wk_kernel *out,
                       bool *compiled) {
    char spec[96];
    snprintf(spec, sizeof spec, "compile:%s", target);
    wk_device *device;
    wk_kernel_cache *cache;
    const wk_kernel *kernel;
    assert_ok(wk_device_open(spec, &device));
    assert_ok(wk_kernel_cache_create(device, &cache));
    const wk_status status = wk_kernel_acquire(cache, source, entry, &kernel, compiled);
    *out = kernel ? *kernel : (wk_kernel){0};
    wk_kernel_release(cache, kernel);
    wk_kernel_cache_destroy(cache);
    wk_device_close(device);
    return status;
}

static void registers_and_scratch_are_the_entrys(void **state) {
    (void)state;
    wk_kernel light, heavy;
    bool compiled;
    assert_ok(build(props.arch, light_and_heavy, "light", &light, &compiled));
    assert_ok(build(props.arch, light_and_heavy, "heavy", &heavy, &compiled));
    assert_in_range(light.registers, 1, 16);
    assert_int_equal(light.scratch_bytes, 0);
    assert_in_range(heavy.scratch_bytes, 2000, 2100);
}

static void a_lambda_costs_no_scratch(void **state) {
    (void)state;
    wk_kernel kernel;
    bool compiled;
    assert_ok(build(props.arch, large_lambda, "k", &kernel, &compiled));
    assert_int_equal(kernel.scratch_bytes, 0);
}

static void failures_give_the_compilers_words(void **state) {
    (void)state;
    wk_kernel kernel;
    bool compiled;
    assert_refused(build(props.arch, "int x = misspelt;", "k", &kernel, &compiled), WK_ERROR_COMPILE,
                   "misspelt");
    assert_refused(build(props.arch, "#include <kernels/absent.hpp>", "k", &kernel, &compiled),
                   WK_ERROR_COMPILE, "kernels/absent.hpp");
    assert_refused(build(props.arch, light_and_heavy, "medium", &kernel, &compiled), WK_ERROR_COMPILE,
                   "no kernel 'medium'");
}

static void targets_that_it_does_not_know_never_reach_it(void **state) {
    (void)state;
    wk_rtc rtc = {0};
    const bool amd = props.vendor == WK_VENDOR_AMD;
    assert_ok(wk_rtc_load(&rtc, props.vendor, 0));
    assert_ok(rtc.vendor->choose_target(&rtc, amd ? "gfx942:sramecc+:xnack-" : "sm_90"));
    assert_false(rtc.gives_ptx);
    assert_refused(rtc.vendor->choose_target(&rtc, amd ? "gfx1399" : "sm_20"), WK_ERROR_NO_DEVICE,
                   "cannot compile for");
    if (amd)
        assert_refused(rtc.vendor->choose_target(&rtc, "gfx1100:xnack-"), WK_ERROR_NO_DEVICE,
                       "cannot compile for");
}

static wk_code compile_as(const char *target, const char *source, const char *entry) {
    wk_device *device;
    wk_compiler *compiler;
    wk_code code;
    assert_ok(wk_device_open("compile:sm_90", &device));
    snprintf(device->props.target, sizeof device->props.target, "%s", target);
    assert_ok(wk_gpu_compiler_open(device, &compiler));
    const wk_header **const headers = test_calloc((size_t)wk_header_count, sizeof(const wk_header *));
    const wk_unit unit = {source, entry, headers, wk_headers_reached(source, headers)};
    assert_ok(compiler->compile(compiler, &unit, &code));
    test_free(headers);
    compiler->close(compiler);
    wk_device_close(device);
    return code;
}

static void a_gpu_that_is_newer_than_nvrtc_gets_ptx(void **state) {
    (void)state;
    if (props.vendor == WK_VENDOR_AMD)
        skip();
    const wk_code newest = compile_as("sm_999", light_and_heavy, "heavy");
    assert_int_equal(strnlen(newest.bytes, newest.size), newest.size - 1);
    assert_non_null(strstr(newest.bytes, ".entry heavy"));
    assert_in_range(strtol(strstr(newest.bytes, ".target sm_") + strlen(".target sm_"), NULL, 10), 90, 998);
    assert_in_range(newest.scratch_bytes, 2000, 2100);
    free(newest.bytes);

    /* PTX for a later target would not load, and device code must see the one that it is compiled for. */
    const wk_code between = compile_as("sm_85",
                                       "#include <kernels/platform.hpp>\n"
                                       "static_assert(WK_SM == 80);\n"
                                       "WK_KERNEL(64) k(int) {}\n",
                                       "k");
    assert_non_null(strstr(between.bytes, ".target sm_80"));
    free(between.bytes);
}

/* The clusters' mailboxes and bit_cast are what the first releases of CUDA 12 lack. */
static void the_largest_arguments_and_a_cluster_compile(void **state) {
    (void)state;
    char spec[96], source[512];
    snprintf(spec, sizeof spec, "compile:%s", props.arch);
    wk_context *context;
    assert_ok(wk_context_create(spec, &context));
    snprintf(source, sizeof source,
             "#include <kernels/platform.hpp>\n"
             "struct arguments { wk::u64 word[%d]; };\n"
             "WK_KERNEL(64) k(const WK_GRID_CONSTANT arguments a) {\n"
             "    using namespace wk;\n"
             "    u32 *const out = platform::global_pointer<u32>(a.word[platform::block_id()]);\n"
             "    *out = bit_cast<u32>(f32(*out));\n"
             "#if WK_SM >= 90\n"
             "    platform::post(0, (u64 *)platform::lds(), (u32 *)platform::lds() + 2, *out);\n"
             "#endif\n"
             "}\n",
             context->device->props.max_argument_bytes / 8);
    wk_context_destroy(context);
    wk_kernel kernel;
    bool compiled;
    assert_ok(build(props.arch, source, "k", &kernel, &compiled));
}

static void options_from_the_environment_are_in_the_key(void **state) {
    (void)state;
    const char *const variables[][2] = {{"WAVEKIT_DEBUG_KERNELS", "1"},
                                        {"HIPRTC_COMPILE_OPTIONS_APPEND", "-DX"}};
    wk_kernel kernel;
    bool compiled;
    assert_ok(build(props.arch, light_and_heavy, "light", &kernel, &compiled));
    for (int i = 0; i < (props.vendor == WK_VENDOR_AMD ? 2 : 1); i++) {
        setenv(variables[i][0], variables[i][1], 1);
        assert_ok(build(props.arch, light_and_heavy, "light", &kernel, &compiled));
        unsetenv(variables[i][0]);
        assert_true(compiled);
    }
}

static void its_kernels_serve_once_it_is_gone(void **state) {
    (void)state;
    const char *const variable =
        props.vendor == WK_VENDOR_AMD ? "WAVEKIT_HIPRTC_LIBRARY" : "WAVEKIT_NVRTC_LIBRARY";
    const char *const live_target = strcmp(props.arch, "gfx942") == 0 ? "gfx942:sramecc+:xnack-" : props.arch;
    wk_kernel first, second;
    bool compiled;
    assert_ok(build(props.arch, light_and_heavy, "heavy", &first, &compiled));
    setenv(variable, "/nonexistent/compiler.so", 1);
    assert_ok(build(live_target, light_and_heavy, "heavy", &second, &compiled));
    assert_false(compiled);
    assert_int_equal(second.scratch_bytes, first.scratch_bytes);
    assert_refused(build(live_target, light_and_heavy, "light", &second, &compiled), WK_ERROR_NO_DEVICE,
                   "cannot load");
    unsetenv(variable);
}

int main(int count, char **arguments) {
    wk_rtc rtc = {0};
    if (count != 2 || wk_arch_props(arguments[1], &props) != WK_OK)
        return 1;
    if (wk_rtc_load(&rtc, props.vendor, 0) != WK_OK) {
        puts(wk_last_error());
        return SKIPPED;
    }
    unsetenv("WAVEKIT_DEBUG_KERNELS");
    const struct CMUnitTest tests[] = {
        scratch_test(registers_and_scratch_are_the_entrys),
        scratch_test(a_lambda_costs_no_scratch),
        scratch_test(failures_give_the_compilers_words),
        scratch_test(targets_that_it_does_not_know_never_reach_it),
        scratch_test(a_gpu_that_is_newer_than_nvrtc_gets_ptx),
        scratch_test(the_largest_arguments_and_a_cluster_compile),
        scratch_test(options_from_the_environment_are_in_the_key),
        scratch_test(its_kernels_serve_once_it_is_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
