/* What the CUDA back end learns of a machine, through the double of the driver. */
#include "device/device.h"
#include "doubles.h"
#include "testing.h"

static wk_device_props probe(const char *spec) {
    wk_device *device;
    assert_ok(wk_device_open(spec, &device));
    const wk_device_props props = *wk_device_props_of(device);
    wk_device_close(device);
    assert_int_equal(machine_this_thread()->device, -1); /* no context was current, and none is */
    return props;
}

static void an_h100_plans_as_its_row_of_the_table(void **state) {
    (void)state;
    machine_reset(&machine_h100, 1);
    const wk_device_props live = probe("auto"), row = probe("compile:sm_90");
    assert_string_equal(live.target, "sm_90");
    assert_int_equal(live.max_cluster, 16);
    assert_int_equal(live.max_argument_bytes, 32764);
    assert_true(live.dependent_launch);
    assert_int_equal(live.bandwidth_gb_s, 3352);
    const size_t first = offsetof(wk_device_props, vendor), last = offsetof(wk_device_props, clock_mhz);
    assert_memory_equal((const char *)&live + first, (const char *)&row + first, last - first);
}

static void a_partition_gets_only_portable_clusters(void **state) {
    (void)state;
    machine_reset(&machine_h100, 1);
    machine.gpus[0].compute_units = 60;
    assert_int_equal(probe("cuda").max_cluster, 8);
}

static void a_geforce_gets_its_own_lds_and_portable_clusters(void **state) {
    (void)state;
    machine_reset(&machine_h100, 1);
    machine.gpus[0].lds_per_block = 99 << 10;
    for (const char *const *target = (const char *[]){"sm_120", "sm_121", NULL}; *target; target++) {
        machine.gpus[0].target = *target;
        const wk_device_props p = probe("cuda");
        assert_string_equal(p.target, *target);
        assert_int_equal(p.lds_per_block, 99 << 10);
        assert_int_equal(p.max_cluster, 8);
        assert_true(p.dependent_launch);
    }
}

static void so_does_a_gpu_whose_groups_are_too_small(void **state) {
    (void)state;
    machine_reset(&machine_h100, 1);
    machine.gpus[0].largest_cluster = 14;
    assert_int_equal(probe("cuda").max_cluster, 8);
    assert_int_equal(machine.live_objects + machine.misuses, 0);
}

static void older_parts_and_drivers_get_less(void **state) {
    (void)state;
    wk_device *device;
    machine_reset(&machine_h100, 1);
    machine.gpus[0].target = "sm_86";
    machine.cuda_version = 12000;
    const wk_device_props p = probe("cuda:0");
    assert_string_equal(p.arch, "sm_86");
    assert_int_equal(p.max_cluster, 1);
    assert_false(p.dependent_launch);
    assert_int_equal(p.max_argument_bytes, 4096);
    machine.cuda_version = 11080;
    assert_refused(wk_device_open("cuda:0", &device), WK_ERROR_NO_DEVICE, "is CUDA 11, and wavekit needs 12");
}

static void no_gpu_is_named(void **state) {
    (void)state;
    wk_device *device;
    machine_reset(NULL, 0);
    assert_refused(wk_device_open("auto", &device), WK_ERROR_NO_DEVICE, "no CUDA-capable device");
}

int main(void) {
    use_doubles();
    setenv("WAVEKIT_HIP_LIBRARY", "/nonexistent/hip.so", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_h100_plans_as_its_row_of_the_table),
        cmocka_unit_test(a_partition_gets_only_portable_clusters),
        cmocka_unit_test(a_geforce_gets_its_own_lds_and_portable_clusters),
        cmocka_unit_test(so_does_a_gpu_whose_groups_are_too_small),
        cmocka_unit_test(older_parts_and_drivers_get_less),
        cmocka_unit_test(no_gpu_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
