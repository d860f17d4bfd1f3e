/* The reference's conversions, against the types' definitions. */
#include "elements.h"

#include <math.h>

#include "base/numbers.h"
#include "testing.h"

static double round_real(double x, wk_dtype dtype) {
    return wk_element_round((wk_constant){.real = x}, WK_F64, dtype).real;
}
static int64_t to_integer(double x, wk_dtype dtype) {
    return wk_element_round((wk_constant){.real = x}, WK_F64, dtype).integer;
}
static double value_of(uint16_t bits, wk_dtype dtype) { return wk_element_load(&bits, dtype).real; }

static const struct {
    wk_dtype dtype;
    double smallest, highest, overflow, infinity;
    int nans;
} narrow[] = {
    {WK_F16, 0x1p-24, 65504, INFINITY, INFINITY, 2046},
    {WK_BF16, 0x1p-133, 0x1.FEp127, INFINITY, INFINITY, 254},
    {WK_F8E4M3, 0x1p-9, 448, 448, 448, 2},
    {WK_F8E5M2, 0x1p-16, 57344, 57344, INFINITY, 6},
    {WK_F8E4M3FNUZ, 0x1p-10, 240, 240, 240, 1},
    {WK_F8E5M2FNUZ, 0x1p-17, 57344, 57344, 57344, 1},
};

static void narrow_floats_round_to_nearest_even(void **state) {
    (void)state;
    for (int i = 0; i < WK_COUNT(narrow); i++) {
        const wk_dtype dtype = narrow[i].dtype;
        assert_true(value_of(1, dtype) == narrow[i].smallest);
        for (uint16_t bits = 0; value_of(bits, dtype) != narrow[i].highest; bits++) {
            const double low = value_of(bits, dtype), high = value_of(bits + 1, dtype),
                         tie = (low + high) / 2;
            assert_true(low < high && wk_element_last_place(low, dtype) == high - low);
            assert_true(round_real(nextafter(tie, 0), dtype) == low &&
                        round_real(nextafter(tie, high), dtype) == high);
            assert_true(round_real(-tie, dtype) == -(bits % 2 ? high : low));
        }
    }
}

static void narrow_floats_end_as_they_should(void **state) {
    (void)state;
    for (int i = 0; i < WK_COUNT(narrow); i++) {
        const wk_dtype dtype = narrow[i].dtype;
        assert_true(round_real(1e300, dtype) == narrow[i].overflow);
        assert_true(round_real(-INFINITY, dtype) == -narrow[i].infinity);
        assert_true(isnan(round_real(NAN, dtype)) && round_real(-1e-300, dtype) == 0);
        int nans = 0;
        for (int bits = 0; bits < 1 << 8 * wk_dtypes[dtype].size; bits++)
            nans += isnan(value_of((uint16_t)bits, dtype)) != 0;
        assert_int_equal(nans, narrow[i].nans);
    }
    const wk_constant just_past_a_tie = {.integer = (1LL << 60) + (1LL << 52) + 1};
    assert_true(wk_element_round(just_past_a_tie, WK_I64, WK_BF16).real == 0x1.02p60);
}

static void integers_saturate_from_floats_and_wrap_from_integers(void **state) {
    (void)state;
    assert_int_equal(to_integer(-129, WK_I8), -128);
    assert_int_equal(to_integer(-1.9, WK_I16), -1);
    assert_int_equal(to_integer(-1.9, WK_U8), 0);
    assert_int_equal(to_integer(1e10, WK_U32), UINT32_MAX);
    assert_int_equal(to_integer(0x1p63, WK_I64), INT64_MAX);
    assert_int_equal(to_integer(INFINITY, WK_U64), UINT64_MAX);
    assert_int_equal(to_integer(NAN, WK_U16), 0);
    assert_int_equal(to_integer(NAN, WK_BOOL), 1);
    assert_int_equal(wk_element_round((wk_constant){.integer = 384}, WK_I32, WK_I8).integer, -128);
    assert_int_equal(wk_element_round((wk_constant){.integer = 256}, WK_I32, WK_BOOL).integer, 1);
}

static void small_types_round_as_they_should(void **state) {
    (void)state;
    static const double f4e2m1[][2] = {{0.25, 0}, {0.26, 0.5},   {0.75, 1}, {-2.5, -2},
                                       {5, 4},    {INFINITY, 6}, {NAN, 0}};
    static const double f8e8m0[][2] = {{0, 0x1p-127}, {1, 1}, {1.0000001, 2}, {-3, 4}, {INFINITY, 0x1p127}};
    for (int i = 0; i < WK_COUNT(f4e2m1); i++)
        assert_true(round_real(f4e2m1[i][0], WK_F4E2M1) == f4e2m1[i][1]);
    for (int i = 0; i < WK_COUNT(f8e8m0); i++)
        assert_true(round_real(f8e8m0[i][0], WK_F8E8M0) == f8e8m0[i][1]);
    assert_true(isnan(round_real(NAN, WK_F8E8M0)));
    assert_true(to_integer(-99, WK_I4) == -8 && to_integer(99, WK_U4) == 15);
    assert_int_equal(wk_element_round((wk_constant){.integer = 25}, WK_I32, WK_I4).integer, -7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(narrow_floats_round_to_nearest_even),
        cmocka_unit_test(narrow_floats_end_as_they_should),
        cmocka_unit_test(integers_saturate_from_floats_and_wrap_from_integers),
        cmocka_unit_test(small_types_round_as_they_should),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
