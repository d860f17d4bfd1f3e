/* What the HIP back end learns of a machine, through the doubles of HIP and HSA. */
#include "device/device.h"
#include "doubles.h"
#include "testing.h"

#define MIB ((int64_t)1 << 20)

static wk_device_props probe(const char *spec) {
    wk_device *device;
    assert_ok(wk_device_open(spec, &device));
    const wk_device_props props = *wk_device_props_of(device);
    wk_device_close(device);
    return props;
}

static void an_mi300x(void **state) {
    (void)state;
    machine_reset(&machine_mi300x, 1);
    const wk_device_props p = probe("auto");
    assert_string_equal(p.name, "AMD Instinct MI300X");
    assert_string_equal(p.arch, "gfx942");
    assert_string_equal(p.target, "gfx942:sramecc+:xnack-");
    assert_int_equal(p.family, WK_FAMILY_CDNA);
    assert_int_equal(p.wave_size, 64);
    assert_int_equal(p.compute_units, 304);
    assert_int_equal(p.chiplets, 8);
    assert_int_equal(p.l2_bytes, 4 * MIB);
    assert_int_equal(p.last_level_bytes, 256 * MIB);
    assert_int_equal(p.bandwidth_gb_s, 5325);
    assert_int_equal(p.memory_bytes, 192 * MIB << 10);
}

static void rocm_7_adds_up_the_l2s(void **state) {
    (void)state;
    machine_reset(&machine_mi300x, 1);
    machine.hip_version = 70051831;
    machine.gpus[0].cache_bytes[1] = 32 * MIB;
    assert_int_equal(probe("hip").l2_bytes, 4 * MIB);
}

static void a_radeon_counts_compute_units_not_workgroup_processors(void **state) {
    (void)state;
    machine_reset(&machine_rx7900xtx, 1);
    const wk_device_props p = probe("hip:0");
    assert_int_equal(p.family, WK_FAMILY_RDNA);
    assert_int_equal(p.wave_size, 32);
    assert_int_equal(p.compute_units, 96);
    assert_int_equal(p.simds_per_unit, 2);
    assert_int_equal(p.waves_per_unit, 32);
    assert_int_equal(p.lds_per_block, 64 << 10);
    assert_int_equal(p.last_level_bytes, 96 * MIB);
}

static void so_does_one_without_hsa_in_either_mode(void **state) {
    (void)state;
    machine_reset(&machine_rx7900xtx, 1);
    machine.gpus[0].compute_units = 84;
    machine.hsa_broken = true;
    assert_int_equal(probe("hip:0").compute_units, 84);
    setenv("GPU_ENABLE_WGP_MODE", "0", 1);
    const int in_unit_mode = probe("hip:0").compute_units;
    unsetenv("GPU_ENABLE_WGP_MODE");
    assert_int_equal(in_unit_mode, 84);
}

static void the_device_overrides_the_table(void **state) {
    (void)state;
    machine_reset(&machine_rx7900xtx, 1);
    machine.gpus[0].compute_units = 84;
    machine.gpus[0].cache_bytes[2] = 80 * MIB;
    const wk_device_props p = probe("hip:0");
    assert_int_equal(p.compute_units, 84);
    assert_int_equal(p.last_level_bytes, 80 * MIB);
    assert_int_equal(p.bandwidth_gb_s, 0);
}

static void products_of_one_target_are_told_apart_by_memory(void **state) {
    (void)state;
    machine_reset((machine_gpu[]){machine_mi300x, machine_rx7900xtx, machine_rx7900xtx}, 3);
    machine.gpus[0].memory_bytes = 255 * MIB << 10;
    machine.gpus[1].memory_bytes = 45 * MIB << 10; /* a W7900 with ECC */
    assert_int_equal(probe("hip:0").bandwidth_gb_s, 6000);
    assert_int_equal(probe("hip:1").bandwidth_gb_s, 864);
    assert_int_equal(probe("hip:2").bandwidth_gb_s, 960);
}

static void agents_are_matched_by_pci_address(void **state) {
    (void)state;
    machine_gpu gpus[] = {machine_mi300x, machine_rx7900xtx, machine_mi300x, machine_mi300x};
    gpus[2].pci_function = 1;
    gpus[2].waves_per_unit = 24;
    gpus[3].pci_domain = 0x10;
    gpus[3].waves_per_unit = 40;
    machine_reset(gpus, 4);
    assert_int_equal(probe("hip:0").waves_per_unit, 32);
    assert_int_equal(probe("hip:0").last_level_bytes, 256 * MIB);
    assert_int_equal(probe("hip:1").last_level_bytes, 96 * MIB);
    assert_int_equal(probe("hip:2").waves_per_unit, 24);
    assert_int_equal(probe("hip:3").waves_per_unit, 40);
}

static void the_last_level_falls_back_to_hip_and_then_the_table(void **state) {
    (void)state;
    machine_reset(&machine_rx7900xtx, 1);
    machine.gpus[0].cache_bytes[3] = 512 * MIB;
    assert_int_equal(probe("hip:0").last_level_bytes, 512 * MIB);

    machine.gpus[0].cache_bytes[3] = 0;
    machine.gpus[0].cache_bytes[1] = 5 * MIB;
    machine.gpus[0].cache_bytes[2] = 0;
    assert_int_equal(probe("hip:0").last_level_bytes, 5 * MIB);

    machine.gpus[0].cache_bytes[2] = 80 * MIB;
    machine.hsa_broken = true;
    assert_int_equal(probe("hip:0").last_level_bytes, 5 * MIB);
    assert_int_equal(probe("hip:0").compute_units, 96);

    machine.gpus[0].cache_bytes[1] = 0;
    assert_int_equal(probe("hip:0").last_level_bytes, 96 * MIB);
    assert_int_equal(probe("hip:0").l2_bytes, 6 * MIB);
}

static void without_a_count_of_chiplets_a_partition_gets_its_share(void **state) {
    (void)state;
    machine_reset(&machine_mi300x, 1);
    machine.gpus[0].chiplets = 0;
    assert_int_equal(probe("hip:0").chiplets, 8);
    machine.gpus[0].compute_units = 228;
    assert_int_equal(probe("hip:0").chiplets, 6);
    machine.gpus[0].compute_units = 38;
    assert_int_equal(probe("hip:0").chiplets, 1);
}

static void an_unknown_target_gets_its_familys_defaults(void **state) {
    (void)state;
    machine_reset(&machine_rx7900xtx, 1);
    machine.gpus[0].target = "gfx1399";
    const wk_device_props p = probe("hip:0");
    assert_string_equal(p.target, "gfx1399");
    assert_int_equal(p.family, WK_FAMILY_RDNA);
    assert_int_equal(p.compute_units, 96);
    assert_int_equal(p.registers_per_unit, 65536);
    assert_int_equal(p.max_cluster, 1);
    assert_int_equal(p.max_grid_threads, UINT32_MAX);

    wk_device *device;
    machine.gpus[0].target = "gfx1100 -O0";
    assert_refused(wk_device_open("hip:0", &device), WK_ERROR_UNSUPPORTED, "no AMD GPU");
}

static void a_missing_gpu_is_named(void **state) {
    (void)state;
    wk_device *device;
    machine_reset(NULL, 0);
    assert_refused(wk_device_open("hip:0", &device), WK_ERROR_NO_DEVICE, "no ROCm-capable device");
    machine_reset(&machine_mi300x, 1);
    assert_refused(wk_device_open("hip:1", &device), WK_ERROR_NO_DEVICE, "hip:1: no such GPU: HIP sees 1");
    machine.hip_version = 50731921;
    assert_refused(wk_device_open("hip:0", &device), WK_ERROR_NO_DEVICE, "is HIP 5, and wavekit needs 6");
}

int main(void) {
    use_doubles();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_mi300x),
        cmocka_unit_test(rocm_7_adds_up_the_l2s),
        cmocka_unit_test(a_radeon_counts_compute_units_not_workgroup_processors),
        cmocka_unit_test(so_does_one_without_hsa_in_either_mode),
        cmocka_unit_test(the_device_overrides_the_table),
        cmocka_unit_test(products_of_one_target_are_told_apart_by_memory),
        cmocka_unit_test(agents_are_matched_by_pci_address),
        cmocka_unit_test(the_last_level_falls_back_to_hip_and_then_the_table),
        cmocka_unit_test(without_a_count_of_chiplets_a_partition_gets_its_share),
        cmocka_unit_test(an_unknown_target_gets_its_familys_defaults),
        cmocka_unit_test(a_missing_gpu_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
