/* What the rules choose, on both sides of each threshold. A change here should come with a measurement. */
#include <inttypes.h>

#include "planned.h"

/* The name of the first stage's configuration; valid until the next call. */
static const char *choice(int arch, const char *options, const char *program, const wk_tensor *tensors,
                          size_t count) {
    static wk_config chosen;
    planned p;
    planned_start(&p, pinned[arch], program, tensors, count, options);
    chosen = *planned_choice(&p, 0);
    planned_end(&p);
    return chosen.name;
}

#define assert_named(name, part)                         \
    do {                                                 \
        const char *const found_ = (name);               \
        if (!strstr(found_, (part)))                     \
            fail_msg("'%s' lacks '%s'", found_, (part)); \
    } while (0)

typedef enum { ROW_SUMS, COLUMN_SUMS, SOFTMAX } reduction;

static const char *reduce_choice(int arch, const char *options, reduction kind, int64_t rows,
                                 int64_t columns) {
    static const char *const programs[] = {"y = sum(x, 1)", "y = sum(x, 0)", "y = softmax(x, 1)"};
    return choice(
        arch, options, programs[kind],
        TENSORS(TENSOR("x", WK_F16, rows, columns),
                TENSOR("y", WK_F16, kind == COLUMN_SUMS ? 1 : rows, kind == ROW_SUMS ? 1 : columns)));
}

static void pointwise_blocks_are_four_waves(void **state) {
    (void)state;
    static const char *const expected[] = {"pointwise:block=256:width=8:runs=2",
                                           "pointwise:block=128:width=8:runs=2",
                                           "pointwise:block=128:width=8:runs=2"};
    for (int arch = 0; arch < PINNED_COUNT; arch++) {
        assert_string_equal(
            choice(arch, NULL, "y = -x", TENSORS(TENSOR("x", WK_F16, 1 << 26), TENSOR("y", WK_F16, 1 << 26))),
            expected[arch]);
        assert_named(
            choice(arch, NULL, "y = -x", TENSORS(TENSOR("x", WK_F16, 4096), TENSOR("y", WK_F32, 4096))),
            "width=4:runs=1");
    }
}

/* Up to an element for each lane that the device can hold. */
static void small_stages_with_edges_take_single_elements(void **state) {
    (void)state;
    static const int64_t lanes[] = {304 * 2048, 96 * 1024, 132 * 2048};
    for (int arch = 0; arch < PINNED_COUNT; arch++) {
        for (int64_t rows = lanes[arch] / 127; rows <= lanes[arch] / 127 + 1; rows++)
            assert_named(choice(arch, NULL, "y = -x",
                                TENSORS(STRIDED("x", WK_F32, LENGTHS(130, 1), rows, 127),
                                        TENSOR("y", WK_F32, rows, 127))),
                         rows * 127 <= lanes[arch] ? "width=1:" : "width=4:");
        for (int64_t count = 50000; count <= 50001; count++)
            assert_named(
                choice(arch, NULL, "y = -x", TENSORS(TENSOR("x", WK_F32, count), TENSOR("y", WK_F32, count))),
                count % 4 ? "width=1:" : "width=4:");
    }
}

/* One side of the matrix is fixed. The other grows in steps, and each algorithm takes over at its length. */
typedef struct {
    int arch;
    reduction kind;
    int64_t rows, columns, step;
    struct {
        int64_t from;
        const char *algorithm;
    } ranges[6];
} sweep;

/* clang-format off */
static const sweep sweeps[] = {
    /* Many rows, by their length. */
    {GFX942, ROW_SUMS, 16384, 0, 8, {{8, "subwave"}, {2568, "block"}, {32776, "large_block"}, {2097160, "split"}}},
    {GFX1100, ROW_SUMS, 16384, 0, 8, {{8, "subwave"}, {1288, "block"}, {10248, "large_block"}, {2097160, "split"}}},
    {SM_90, ROW_SUMS, 16384, 0, 8, {{8, "subwave"}, {1288, "block"}, {10248, "large_block"}, {2097160, "split"}}},
    {GFX942, SOFTMAX, 16384, 0, 8, {{8, "subwave"}, {2568, "block"}, {32776, "large_block"}, {2097160, "split"}}},
    {GFX1100, SOFTMAX, 16384, 0, 8, {{8, "subwave"}, {1288, "block"}, {20488, "large_block"}, {2097160, "split"}}},
    {SM_90, SOFTMAX, 16384, 0, 8, {{8, "subwave"}, {1288, "block"}, {36872, "cluster"}, {130048, "large_block"},
                                   {2097160, "split"}}},
    /* Odd rows. */
    {GFX942, SOFTMAX, 65536, 0, 2, {{3, "staged"}, {257, "subwave"}}},
    {GFX1100, SOFTMAX, 65536, 0, 2, {{3, "staged"}, {257, "subwave"}}},
    {SM_90, SOFTMAX, 65536, 0, 2, {{3, "staged"}, {257, "subwave"}}},
    /* Few rows, by their length. */
    {GFX942, ROW_SUMS, 4, 0, 8, {{8, "subwave"}, {520, "block"}, {32768, "split"}}},
    {GFX1100, ROW_SUMS, 4, 0, 8, {{8, "subwave"}, {264, "block"}, {65544, "split"}}},
    {SM_90, ROW_SUMS, 4, 0, 8, {{8, "subwave"}, {264, "block"}, {32768, "cluster"}, {262152, "split"}}},
    {SM_90, SOFTMAX, 8, 0, 8, {{8, "subwave"}, {264, "block"}, {8200, "cluster"}}},
    /* More of them: a block each, while it can hold one. */
    {SM_90, ROW_SUMS, 64, 0, 8, {{264, "block"}, {65544, "cluster"}}},
    /* Long rows, by their count. About one for each compute unit need no split. */
    {GFX942, ROW_SUMS, 0, 1 << 20, 1, {{1, "split"}, {266, "large_block"}, {305, "split"}, {1217, "large_block"}}},
    {GFX1100, ROW_SUMS, 0, 1 << 20, 1, {{1, "split"}, {84, "large_block"}, {97, "split"}, {193, "large_block"}}},
    {SM_90, ROW_SUMS, 0, 1 << 20, 1, {{1, "split"}, {116, "large_block"}, {133, "split"}, {529, "large_block"}}},
    /* Columns, by their height and by their count. */
    {GFX942, COLUMN_SUMS, 0, 1024, 1, {{2, "columns"}, {1025, "split"}}},
    {GFX1100, COLUMN_SUMS, 0, 1024, 1, {{2, "columns"}, {1025, "split"}}},
    {SM_90, COLUMN_SUMS, 0, 1024, 1, {{2, "columns"}, {1025, "cluster"}, {3169, "split"}}},
    {GFX942, COLUMN_SUMS, 4096, 0, 8, {{8, "split"}, {38920, "columns"}}},
    {GFX1100, COLUMN_SUMS, 4096, 0, 8, {{8, "split"}, {6152, "columns"}}},
    {SM_90, COLUMN_SUMS, 4096, 0, 8, {{256, "cluster"}, {800, "split"}, {16904, "columns"}}},
};
/* clang-format on */

static bool is_chosen(const sweep *s, int64_t length, const char *algorithm) {
    const int64_t rows = s->rows ? s->rows : length, columns = s->columns ? s->columns : length;
    const char *const name = reduce_choice(s->arch, NULL, s->kind, rows, columns);
    if (strstr(name, algorithm) == name)
        return true;
    print_error("sweep %d on %s: {%" PRId64 ", %" PRId64 "} gets %s, not %s\n", (int)(s - sweeps),
                pinned[s->arch], rows, columns, name, algorithm);
    return false;
}

static void reduce_thresholds(void **state) {
    (void)state;
    bool all_hold = true;
    for (const sweep *s = sweeps; s < sweeps + WK_COUNT(sweeps); s++) {
        for (int i = 0; s->ranges[i].from; i++) {
            all_hold &= is_chosen(s, s->ranges[i].from, s->ranges[i].algorithm);
            if (i)
                all_hold &= is_chosen(s, s->ranges[i].from - s->step, s->ranges[i - 1].algorithm);
        }
    }
    assert_true(all_hold);
}

static bool splits(int arch, const char *options, int64_t rows, int64_t columns) {
    return strstr(reduce_choice(arch, options, ROW_SUMS, rows, columns), "groups=") != NULL;
}

static void options_move_the_split(void **state) {
    (void)state;
    for (int arch = 0; arch < PINNED_COUNT; arch++) {
        assert_false(splits(arch, "split_from=100000", 4, 99992));
        assert_true(splits(arch, "split_from=100000", 4, 100000));
        assert_false(splits(arch, "split_always_from=100000", 16384, 99992));
        assert_true(splits(arch, "split_always_from=100000", 16384, 100000));
        assert_false(splits(arch, "split_most_rows=20", 21, 1 << 20));
        assert_true(splits(arch, "split_most_rows=20", 20, 1 << 20));
    }
}

static void splits_complete_as_the_device_allows(void **state) {
    (void)state;
    static const char *const expected[] = {"last_block", "last_block", "two_launches"};
    for (int arch = 0; arch < PINNED_COUNT; arch++)
        assert_named(reduce_choice(arch, NULL, ROW_SUMS, 1, 1 << 26), expected[arch]);
}

static void atomics_only_on_request(void **state) {
    (void)state;
    for (int arch = 0; arch < PINNED_COUNT; arch++) {
        assert_null(strstr(reduce_choice(arch, NULL, ROW_SUMS, 1, 1 << 21), "atomic"));
        assert_named(reduce_choice(arch, "deterministic=0", ROW_SUMS, 1, 1 << 21), "atomic");
        assert_null(strstr(reduce_choice(arch, "deterministic=0,split_mode=partial", ROW_SUMS, 1, 1 << 21),
                           "atomic"));
        assert_null(
            strstr(reduce_choice(arch, "deterministic=0,batch_invariant=1", ROW_SUMS, 1, 1 << 21), "atomic"));
        assert_null(
            strstr(reduce_choice(arch, "deterministic=0,split_mode=atomic", SOFTMAX, 1, 1 << 21), "atomic"));
        /* A large sum is not bound by its launch. */
        assert_null(strstr(reduce_choice(arch, "deterministic=0", ROW_SUMS, 1, 1 << 28), "atomic"));
        assert_named(reduce_choice(arch, "deterministic=0,split_mode=atomic", ROW_SUMS, 1, 1 << 28),
                     "atomic");
    }
}

static const char *concat_choice(int arch, int inputs, int64_t rows, int64_t width) {
    wk_arena arena = {0};
    const long_concat joined = make_long_concat(&arena, inputs, WK_F32, rows, &width, 1);
    const char *const name = choice(arch, NULL, joined.program, joined.tensors, joined.count);
    wk_arena_release(&arena);
    return name;
}

static void narrow_or_odd_pieces_are_tiled(void **state) {
    (void)state;
    for (int arch = 0; arch < PINNED_COUNT; arch++) {
        assert_named(concat_choice(arch, 3, 1 << 18, 8), "block_tile:");
        assert_named(concat_choice(arch, 3, 1 << 18, 16), "simple:");
        assert_named(concat_choice(arch, 3, 1 << 18, 255), "block_tile:");
        assert_named(concat_choice(arch, 3, 1 << 18, 257), "simple:");
        /* But not in a stage that has fewer than 6 Ki elements for each compute unit. */
        static const int64_t least_rows[] = {124519, 39322, 54068};
        assert_named(concat_choice(arch, 3, least_rows[arch], 5), "block_tile:");
        assert_named(concat_choice(arch, 3, least_rows[arch] - 1, 5), "simple:");
        /* Sixteen whole rows of these, in and out, would not fit in 64 KB. */
        assert_named(concat_choice(arch, 30, 1 << 16, 60), "block_tile:");
    }
}

/* Swaps the two axes before one of `inner` floats. */
static const char *permute_choice(int arch, int64_t inner) {
    return choice(arch, NULL, "y = x",
                  TENSORS(STRIDED("x", WK_F32, LENGTHS(inner, 512 * inner, 1), 512, 512, inner),
                          TENSOR("y", WK_F32, 512, 512, inner)));
}

static void short_stretches_are_transposed(void **state) {
    (void)state;
    for (int arch = 0; arch < PINNED_COUNT; arch++) {
        assert_named(permute_choice(arch, 1), "transpose:");
        assert_named(permute_choice(arch, 15), "transpose:");
        assert_named(permute_choice(arch, 16), "pointwise:");
    }
}

static void large_odd_stages_keep_memory_busy(void **state) {
    (void)state;
    assert_named(reduce_choice(SM_90, NULL, ROW_SUMS, 256, 262144), "cluster:");
    assert_named(reduce_choice(SM_90, NULL, ROW_SUMS, 256, 262143), "split:");
    for (int64_t rows = 31; rows <= 33; rows += 2) {
        const char *const name =
            choice(SM_90, NULL, "y = softmax(x, 0)",
                   TENSORS(TENSOR("x", WK_F16, rows, 2033601), TENSOR("y", WK_F16, rows, 2033601)));
        assert_int_equal(strstr(name, ":lds") != NULL, rows > 32);
    }
}

static const char *turn_choice(int arch, int64_t batch, int64_t rows, int64_t columns) {
    return choice(arch, NULL, "y = x",
                  TENSORS(STRIDED("x", WK_F16, LENGTHS(rows * columns, 1, rows), batch, rows, columns),
                          TENSOR("y", WK_F16, batch, rows, columns)));
}

static void transposes_suit_their_sides(void **state) {
    (void)state;
    for (int arch = 0; arch < PINNED_COUNT; arch++) {
        assert_named(turn_choice(arch, 4000, 97, 97), ":fitted");
        assert_null(strstr(turn_choice(arch, 4000, 128, 128), ":fitted"));
        assert_null(strstr(turn_choice(arch, 220, 389, 389), ":fitted"));
        assert_named(turn_choice(arch, 10, 4, 4096), "pointwise:");
        assert_named(turn_choice(arch, 10, 128, 128), "transpose:");
        assert_named(turn_choice(arch, 1000, 4, 4096), "transpose:");
    }
}

static const char *middle_choice(int arch, const char *program, wk_dtype result, int64_t batch, int64_t rows,
                                 int64_t columns) {
    return choice(arch, NULL, program,
                  TENSORS(TENSOR("x", WK_F16, batch, rows, columns), TENSOR("y", result, batch, 1, columns)));
}

static void runs_across_columns_are_narrowed(void **state) {
    (void)state;
    for (int arch = 0; arch < PINNED_COUNT; arch++) {
        assert_null(strstr(middle_choice(arch, "y = sum(x, 1)", WK_F16, 1000, 64, 1024), "width"));
        assert_named(middle_choice(arch, "y = sum(x, 1)", WK_F16, 10, 64, 1024), ":width=2:");
        assert_named(middle_choice(arch, "y = sum(x, 1)", WK_F16, 1000, 64, 1023), ":width=4:");
        assert_named(middle_choice(arch, "y = var(x, 1)", WK_F16, 1000, 64, 1024), ":width=4:");
        assert_named(middle_choice(arch, "y = argmax(x, 1)", WK_I64, 16000, 4, 1024), "lanes=1:width=2:");
        assert_null(strstr(middle_choice(arch, "y = argmax(x, 1)", WK_U8, 16000, 4, 1024), "width"));
    }
}

static void groups_of_whole_sectors_are_read_directly(void **state) {
    (void)state;
    for (int arch = 0; arch < PINNED_COUNT; arch++) {
        for (int64_t channels = 8; channels <= 16; channels *= 2) {
            const char *const name = choice(arch, NULL, "y = x / sum(x, (1, 3))",
                                            TENSORS(TENSOR("x", WK_F16, 2048, 256, 8, channels),
                                                    TENSOR("y", WK_F16, 2048, 256, 8, channels)));
            assert_int_equal(!strstr(name, ":lds") && !strstr(name, ":folded"), channels == 16);
        }
    }
}

/* `cause` is NULL if there should be no note. */
static void assert_note(const char *cause, const char *options, const char *program, const wk_tensor *tensors,
                        size_t count) {
    for (int arch = 0; arch < PINNED_COUNT; arch++) {
        planned p;
        planned_start(&p, pinned[arch], program, tensors, count, options);
        const wk_steps steps = planned_steps(&p);
        assert_int_equal(steps.note_count, cause != NULL);
        if (cause)
            assert_named(steps.notes[0], cause);
        planned_end(&p);
    }
}

static void slow_paths_are_noted(void **state) {
    (void)state;
    assert_note("an element at a time", NULL, "y = x",
                TENSORS(STRIDED("x", WK_F32, LENGTHS(5), 1 << 18), TENSOR("y", WK_F32, 1 << 18)));
    assert_note(NULL, NULL, "y = x",
                TENSORS(STRIDED("x", WK_F32, LENGTHS(5), (1 << 18) - 1), TENSOR("y", WK_F32, (1 << 18) - 1)));
    const wk_tensor x = TENSOR("x", WK_F32, 64, 1 << 21), y = TENSOR("y", WK_F32, 64, 1 << 21);
    assert_note("once for each pass", NULL, "y = softmax(x, 1)",
                TENSORS(TENSOR("x", WK_F32, 2, 1 << 26), TENSOR("y", WK_F32, 2, 1 << 26)));
    assert_note(NULL, NULL, "y = softmax(x, 0)", TENSORS(x, y));
    assert_note("batch_invariant=1", "batch_invariant=1", "y = softmax(x, 0)", TENSORS(x, y));
}

/* A tuning store may have these names, which the rules no longer lead to. */
static void assert_configures(const char *name, const char *program, const wk_tensor *tensors, size_t count) {
    planned p;
    planned_start(&p, pinned[SM_90], program, tensors, count, NULL);
    const wk_problem problem = planned_problem(&p, 0);
    wk_config config;
    assert_true(wk_parse_name(name, &config) && wk_configure(&problem, &config));
    assert_string_equal(config.name, name);
    planned_end(&p);
}

static void released_names_still_fit(void **state) {
    (void)state;
    assert_configures("block:block=256:lanes=64:runs=9:lds", "y = sum(x, axis=[1, 3])",
                      TENSORS(TENSOR("x", WK_I32, 325, 63, 4, 9), TENSOR("y", WK_I64, 325, 1, 4, 1)));
    assert_configures("cluster:groups=16:block=128:lanes=128:runs=4", "y = x * w / max(abs(x), axis=[0, 2])",
                      TENSORS(TENSOR("x", WK_BF16, 508, 9, 2048), TENSOR("w", WK_BF16, 2048),
                              TENSOR("y", WK_BF16, 508, 9, 2048)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(released_names_still_fit),
        cmocka_unit_test(pointwise_blocks_are_four_waves),
        cmocka_unit_test(small_stages_with_edges_take_single_elements),
        cmocka_unit_test(reduce_thresholds),
        cmocka_unit_test(options_move_the_split),
        cmocka_unit_test(splits_complete_as_the_device_allows),
        cmocka_unit_test(atomics_only_on_request),
        cmocka_unit_test(narrow_or_odd_pieces_are_tiled),
        cmocka_unit_test(short_stretches_are_transposed),
        cmocka_unit_test(large_odd_stages_keep_memory_busy),
        cmocka_unit_test(transposes_suit_their_sides),
        cmocka_unit_test(runs_across_columns_are_narrowed),
        cmocka_unit_test(groups_of_whole_sectors_are_read_directly),
        cmocka_unit_test(slow_paths_are_noted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
