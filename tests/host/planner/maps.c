/* The algebra of index maps, against plain arithmetic at every point of small random stages. */
#include "layout/index_map.h"
#include "testing.h"

enum { TRIALS = 3000, RANK = 3 };

static uint64_t seed = 1;

static int64_t between(int64_t low, int64_t high) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return low + (int64_t)(seed >> 33) % (high - low + 1);
}

static int64_t value_at(const wk_index_map *map, const int64_t *at) {
    int64_t value = map->affine.offset;
    for (int axis = 0; axis < RANK; axis++)
        value += at[axis] * map->affine.strides[axis];
    for (const wk_lookup *term = map->lookups; term && term < map->lookups + map->lookup_count; term++) {
        const int64_t dividend = value_at(term->dividend, at);
        assert_true(dividend >= 0); /* the device divides unsigned numbers */
        value += dividend / term->length.value * term->stride.value;
    }
    return value;
}

static bool next_point(const wk_axes *axes, int64_t *at) {
    for (int axis = 0; axis < RANK; at[axis++] = 0)
        if (++at[axis] < axes->lengths[axis])
            return true;
    return false;
}

/* It is nowhere negative. */
static wk_index_map random_map(const wk_axes *axes) {
    static const int64_t strides[] = {0, 1, 1, 2, 3, 4, 6, 12, 24, -1, -4, -6};
    wk_index_map map = {0};
    for (int axis = 0; axis < RANK; axis++)
        map.affine.strides[axis] = strides[between(0, WK_COUNT(strides) - 1)];
    map.affine.offset = between(0, 1) * between(0, 30) - wk_map_range(axes, &map).low;
    return map;
}

static void division_is_exact(void **state) {
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        wk_arena arena = {0};
        const wk_axes axes = {RANK, 0, {between(2, 4), between(2, 6), between(2, 6)}};
        wk_index_map rest = random_map(&axes);
        for (int again = 0; again < 2; again++) {
            const wk_index_map whole = rest;
            const int64_t divisor = between(1, 12);
            wk_index_map quotient;
            assert_ok(wk_map_divide(&arena, &axes, &rest, wk_fixed(divisor), &quotient));
            const wk_range range = wk_map_range(&axes, &quotient);
            int64_t at[RANK] = {0};
            do {
                assert_int_equal(value_at(&quotient, at), value_at(&whole, at) / divisor);
                assert_int_equal(value_at(&rest, at), value_at(&whole, at) % divisor);
                assert_true(range.low <= value_at(&quotient, at) && value_at(&quotient, at) <= range.high);
            } while (next_point(&axes, at));
            rest = between(0, 1) ? quotient : rest;
        }
        wk_arena_release(&arena);
    }
}

static void composition_is_substitution(void **state) {
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        wk_arena arena = {0};
        const wk_axes axes = {RANK, 0, {between(2, 4), between(2, 6), between(2, 6)}};
        wk_axes middle = {RANK};
        wk_index_map inner[RANK], quotient, composed;
        for (int axis = 0; axis < RANK; axis++) {
            inner[axis] = random_map(&axes);
            middle.lengths[axis] = wk_map_range(&axes, &inner[axis]).high + 1;
        }
        wk_index_map outer = random_map(&middle);
        assert_ok(wk_map_divide(&arena, &middle, &outer, wk_fixed(between(2, 12)), &quotient));
        assert_ok(wk_map_compose(&arena, &axes, &outer, RANK, inner, &composed));
        int64_t at[RANK] = {0};
        do {
            const int64_t moved[] = {value_at(&inner[0], at), value_at(&inner[1], at),
                                     value_at(&inner[2], at)};
            assert_int_equal(value_at(&composed, at), value_at(&outer, moved));
        } while (next_point(&axes, at));
        wk_arena_release(&arena);
    }
}

static void a_division_leaves_out_faster_axes(void **state) {
    (void)state;
    wk_arena arena = {0};
    const wk_axes axes = {2, 0, {40, 64}};
    wk_index_map map = {{0, {64, 1}}}, quotient;
    assert_ok(wk_map_divide(&arena, &axes, &map, wk_fixed(1024), &quotient));
    assert_int_equal(quotient.lookup_count, 1);
    assert_int_equal(quotient.lookups->length.value, 16);
    assert_int_equal(quotient.lookups->dividend->affine.strides[1], 0);

    assert_int_equal(wk_nesting_factor(&axes, quotient.lookups, 0), 0);
    assert_int_equal(wk_nesting_factor(&(wk_axes){2, 0, {48, 64}}, quotient.lookups, 0), 16);
    wk_arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(division_is_exact),
        cmocka_unit_test(composition_is_substitution),
        cmocka_unit_test(a_division_leaves_out_faster_axes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
