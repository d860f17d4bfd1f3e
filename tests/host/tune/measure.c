/* Measuring, through a double of the driver that the argument names. Its clock counts pieces of work. */
#include "tune/measure.h"

#include <math.h>

#include "doubles.h"
#include "testing.h"

enum { COPIES_A_RUN = 2 };

static const char *spec;

typedef struct {
    wk_rotation rotation;
    int runs_left; /* before one fails */
} job;

static wk_status copy_first_byte(void *argument, char *set, void *stream) {
    job *const j = argument;
    if (j->runs_left-- == 0)
        return wk_fail(WK_ERROR_COMPILE, "a planted failure");
    for (int i = 1; i <= COPIES_A_RUN; i++)
        WK_TRY(wk_device_copy_async(j->rotation.device, set + i, set, 1, stream));
    return WK_OK;
}

static int open_device(void **state) {
    use_doubles();
    machine_reset(*spec == 'h' ? &machine_mi300x : &machine_h100, 1);
    return (int)wk_device_open(spec, (wk_device **)state);
}

static int close_device(void **state) {
    wk_device_close(*state);
    return machine.live_objects || machine.misuses;
}

static size_t cache_bytes(const wk_device *device) {
    return (size_t)wk_device_props_of(device)->last_level_bytes;
}

static void sets_outgrow_the_cache(void **state) {
    const struct {
        size_t touched;
        int sets;
    } cases[] = {
        {5 * cache_bytes(*state), 1}, {cache_bytes(*state), 4}, {cache_bytes(*state) - 1, 5}, {0, 1024}};
    wk_rotation rotation;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_ok(wk_rotation_create(*state, 300, cases[i].touched, &rotation));
        assert_int_equal(rotation.sets, cases[i].sets);
        assert_int_equal(rotation.set_bytes, 512);
        wk_rotation_destroy(&rotation);
    }
    assert_refused(wk_rotation_create(*state, SIZE_MAX, 1, &rotation), WK_ERROR_OUT_OF_MEMORY, "free");
}

static void the_time_is_of_one_run_and_every_set_is_used(void **state) {
    job j = {.runs_left = -1};
    double seconds;
    assert_ok(wk_rotation_create(*state, 4, cache_bytes(*state), &j.rotation));
    assert_ok(wk_device_upload(*state, j.rotation.memory, "x..", 3));
    assert_ok(wk_rotation_spread(&j.rotation));
    assert_ok(wk_measure(&j.rotation, copy_first_byte, &j, &seconds));
    assert_true(fabs(seconds - COPIES_A_RUN * 1e-3) < 1e-9);
    for (size_t set = 0; set < (size_t)j.rotation.sets; set++)
        assert_memory_equal(j.rotation.memory + set * j.rotation.set_bytes, "xxx", 3);
    wk_rotation_destroy(&j.rotation);
}

static void a_failure_before_or_during_capture_is_passed_on(void **state) {
    job j;
    double seconds;
    assert_ok(wk_rotation_create(*state, 4, cache_bytes(*state), &j.rotation));
    for (int runs = 0; runs < 5; runs++) {
        j.runs_left = runs;
        assert_refused(wk_measure(&j.rotation, copy_first_byte, &j, &seconds), WK_ERROR_COMPILE, "planted");
    }
    wk_rotation_destroy(&j.rotation);
}

int main(int argc, char **argv) {
    spec = argc > 1 ? argv[1] : "hip:0";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(sets_outgrow_the_cache, open_device, close_device),
        cmocka_unit_test_setup_teardown(the_time_is_of_one_run_and_every_set_is_used, open_device,
                                        close_device),
        cmocka_unit_test_setup_teardown(a_failure_before_or_during_capture_is_passed_on, open_device,
                                        close_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
