/* Sorting and merging axes changes the order in which elements are met, and nothing else. */
#include <stdlib.h>

#include "planned.h"
#include "reference.h"

enum { FUNCTIONS = 4, MOST_ELEMENTS = 1024 };

/* The last function numbers the rows, so elements that keep their tuple keep their row too. */
typedef struct {
    wk_axes axes;
    wk_affine functions[FUNCTIONS];
} layout;

typedef struct {
    int64_t offsets[FUNCTIONS];
} tuple;

static int compare_tuples(const void *a, const void *b) { return memcmp(a, b, sizeof(tuple)); }

static size_t list_tuples(const layout *of, tuple *tuples) {
    const int64_t count = wk_element_count(&of->axes);
    assert_in_range(count, 0, MOST_ELEMENTS);
    for (int64_t element = 0; element < count; element++) {
        for (int i = 0; i < FUNCTIONS; i++) {
            int64_t offset = of->functions[i].offset, rest = element;
            for (int axis = of->axes.rank - 1; axis >= 0; rest /= of->axes.lengths[axis--])
                offset += rest % of->axes.lengths[axis] * of->functions[i].strides[axis];
            tuples[element].offsets[i] = offset;
        }
    }
    qsort(tuples, (size_t)count, sizeof *tuples, compare_tuples);
    return (size_t)count;
}

static int below(uint64_t *seed, int bound) { return (int)(wk_random(seed) % (uint64_t)bound); }

static void shuffle(uint64_t *seed, int *order, int count) {
    for (int i = 0; i < count; i++) {
        const int other = below(seed, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

/* One time in `rarity`, an axis has a gap, runs backwards or is broadcast, or a function has its own order.
 */
static layout random_layout(uint64_t seed, int rarity) {
    layout made = {{below(&seed, WK_MAX_RANK + 1)}};
    wk_axes *const axes = &made.axes;
    for (int axis = 0, count = 1; axis < axes->rank; count *= (int)axes->lengths[axis++])
        axes->lengths[axis] = 1 + below(&seed, (int)wk_min(4, MOST_ELEMENTS / count));
    for (int axis = 0, reduces = below(&seed, 2); reduces && axis < axes->rank; axis++)
        axes->reduced |= (uint32_t)below(&seed, 2) << axis;

    int order[WK_MAX_RANK] = {0};
    for (int i = 0; i < FUNCTIONS; i++) {
        const bool numbers_rows = i == FUNCTIONS - 1;
        if (i == 0 || (!numbers_rows && !below(&seed, rarity)))
            shuffle(&seed, order, axes->rank);
        made.functions[i].offset = below(&seed, 100);
        int64_t step = 1;
        for (const int *axis = order; axis < order + axes->rank; axis++) {
            if (axes->lengths[*axis] == 1 ||
                (numbers_rows ? wk_is_reduced(axes, *axis) : !below(&seed, rarity)))
                continue;
            made.functions[i].strides[*axis] = numbers_rows || below(&seed, rarity) ? step : -step;
            step = step * axes->lengths[*axis] + (!numbers_rows && !below(&seed, rarity));
        }
    }
    return made;
}

static layout simplified(layout given, wk_axis_order order) {
    wk_affine *const f = given.functions;
    wk_simplify_axes(&given.axes, (wk_affine *const[]){f, f + 1, f + 2, f + 3}, FUNCTIONS, order);
    return given;
}

static void the_same_elements_meet(void **state) {
    (void)state;
    static tuple before[MOST_ELEMENTS], after[MOST_ELEMENTS];
    for (uint64_t seed = 0; seed < 1000; seed++) {
        const layout given = random_layout(seed, 4 << seed % 5);
        const layout simple = simplified(given, seed % 2 ? WK_ORDER_BY_ROWS : WK_ORDER_BY_MEMORY);
        const size_t count = list_tuples(&given, before);
        assert_int_equal(list_tuples(&simple, after), count);
        assert_memory_equal(before, after, count * sizeof *before);
        assert_int_equal(wk_kept_count(&simple.axes), wk_kept_count(&given.axes));
        assert_int_not_equal(simple.axes.reduced, (1u << simple.axes.rank) - 1);
        for (int axis = 0; axis < simple.axes.rank; axis++) {
            assert_true(simple.functions[0].strides[axis] >= 0);
            assert_true(!wk_is_reduced(&simple.axes, axis) || !simple.functions[FUNCTIONS - 1].strides[axis]);
        }
    }
}

static void packed_in_any_order_is_one_axis(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        const layout given = random_layout(seed, INT32_MAX);
        if (!given.axes.reduced)
            assert_int_equal(simplified(given, WK_ORDER_BY_MEMORY).axes.rank, 1);
    }
}

static void assert_lengths(const wk_axes *axes, const int64_t *lengths, int rank) {
    assert_int_equal(axes->rank, rank);
    assert_memory_equal(axes->lengths, lengths, (size_t)rank * sizeof *lengths);
}

#define ASSERT_LENGTHS(stage, ...) assert_lengths(&(stage).axes, LENGTHS(__VA_ARGS__), RANK_OF(__VA_ARGS__))

static void pieces_merge_around_the_joined_axis(void **state) {
    (void)state;
    planned p;
    planned_start(&p, "gfx942", "y = concat([a, b], 1)",
                  TENSORS(TENSOR("a", WK_F16, 64, 16, 160, 160), TENSOR("b", WK_F16, 64, 48, 160, 160),
                          TENSOR("y", WK_F16, 64, 64, 160, 160)),
                  NULL);
    assert_int_equal(p.pipeline.stages[0].piece_count, 2);
    ASSERT_LENGTHS(p.pipeline.stages[0].pieces[0], 64, 409600);
    ASSERT_LENGTHS(p.pipeline.stages[0].pieces[1], 64, 1228800);
    planned_end(&p);
}

static void a_crop_keeps_its_axes_apart(void **state) {
    (void)state;
    planned p;
    planned_start(&p, "gfx942", "y = x",
                  TENSORS(TENSOR("x", WK_F32, 1, 3, 224, 224),
                          STRIDED("y", WK_F32, LENGTHS(157323, 52441, 229, 1), 1, 3, 224, 224)),
                  NULL);
    ASSERT_LENGTHS(p.pipeline.stages[0], 3, 224, 224);
    planned_end(&p);

    /* Of {2, 5, 3, 7, 9} and {2, 6, 3, 7, 10}, the axes between the two that differ still merge. */
    planned_start(&p, "gfx942", "y = x",
                  TENSORS(TENSOR("x", WK_F32, 2, 5, 3, 7, 9),
                          STRIDED("y", WK_F32, LENGTHS(1260, 210, 70, 10, 1), 2, 5, 3, 7, 9)),
                  NULL);
    ASSERT_LENGTHS(p.pipeline.stages[0], 2, 105, 9);
    planned_end(&p);
}

static void kept_and_reduced_axes_never_merge(void **state) {
    (void)state;
    planned p;
    planned_start(&p, "gfx942", "y = sum(x, (0, 3, 4))",
                  TENSORS(TENSOR("x", WK_F32, 2, 5, 3, 7, 9), TENSOR("y", WK_F32, 5, 3)), NULL);
    ASSERT_LENGTHS(p.pipeline.stages[0], 2, 15, 63);
    assert_int_equal(p.pipeline.stages[0].axes.reduced, 5);
    planned_end(&p);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_elements_meet),
        cmocka_unit_test(packed_in_any_order_is_one_axis),
        cmocka_unit_test(pieces_merge_around_the_joined_axis),
        cmocka_unit_test(a_crop_keeps_its_axes_apart),
        cmocka_unit_test(kept_and_reduced_axes_never_merge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
