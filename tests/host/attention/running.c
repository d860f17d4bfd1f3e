/* Attention's results: in every form, with new lengths, and in any batch. */
#include <math.h>

#include "forms.h"

static void every_form_is_right(void **state) {
    for (const form *at = attention_forms; at->name; at++)
        check_form(*state, at, "", 0);
}

static void near_misses_are_right(void **state) {
    for (const form *at = other_forms; at < other_forms + 3; at++)
        check_form(*state, at, "", 0);
}

static void sequences_split_among_teams(void **state) {
    check_form(*state, form_named("causal tokens"), "config=attention:block=64:steps=1:channels=16:teams=5",
               0);
}

static void misaligned_caches(void **state) { check_form(*state, form_named("plain"), "", 1); }

/* Every tile of channels reads and writes the one statistic of its query. */
static void a_statistic_is_updated_in_place(void **state) {
    const char *const program =
        "s = q @ k.mT / 64; o = softmax(s, -1) @ v; after = before + logsumexp(s, -1)";
    job j;
    job_start(&j, *state, program,
              TENSORS(TENSOR("before", WK_F32, 2, 1), TENSOR("after", WK_F32, 2, 1),
                      TENSOR("q", WK_F16, 2, 16), TENSOR("k", WK_F16, 20, 16), TENSOR("v", WK_F16, 20, 32),
                      TENSOR("o", WK_F32, 2, 32)),
              0);
    job_alias(&j, 1, 0);
    job_reset(&j);
    assert_ok(wk_evaluate(*state, program, j.tensors, (size_t)j.count,
                          "config=attention:block=64:steps=1:channels=16:teams=1", NULL));
    assert_right(&j, NULL);
    job_end(&j);
}

static const char *const attend =
    "seen = n * 11; o = matmul(softmax(q @ k.mT / 64, -1, length=seen), v, length=seen)";

#define SIZED(batch, queries, positions, depth, channels)                                             \
    TENSORS(TENSOR("q", WK_F16, batch, queries, depth), TENSOR("k", WK_F16, batch, positions, depth), \
            TENSOR("v", WK_F16, batch, positions, channels), TENSOR("n", WK_I32, batch, 1, 1),        \
            TENSOR("o", WK_F32, batch, queries, channels))

static void any_length_may_change(void **state) {
    static const int64_t sizes[][5] = {{3, 4, 300, 32, 32}, {2, 3, 41, 16, 24}, {1, 1, 50, 7, 5},
                                       {0, 4, 9, 8, 8},     {2, 0, 9, 8, 8},    {2, 2, 0, 8, 8},
                                       {2, 2, 9, 0, 8},     {2, 2, 9, 8, 0}};
    wk_plan *plan;
    assert_ok(wk_plan_create(*state, attend, SIZED(3, 4, 300, 32, 32), "dynamic=1", &plan));
    for (int i = 0; i < WK_COUNT(sizes); i++) {
        const int64_t *const size = sizes[i];
        job j;
        job_start(&j, *state, attend, SIZED(size[0], size[1], size[2], size[3], size[4]), 0);
        if (wk_plan_run_resized(plan, j.tensors, NULL, 0, NULL) != WK_OK || !job_is_right(&j, NULL))
            fail_msg("at sizes number %d: %s", i, wk_last_error());
        job_end(&j);
    }
    wk_plan_destroy(plan);
}

enum { POSITIONS = 1100, SIDE = 16, MOST_ROWS = 3, CACHE = POSITIONS * SIDE };

typedef struct {
    float q[MOST_ROWS][SIDE], k[MOST_ROWS][CACHE], v[MOST_ROWS][CACHE], o[MOST_ROWS][SIDE];
    int32_t n[MOST_ROWS];
} batch;

/* Every row's result, of the last `rows` rows alone. Past its length a row is NaN. */
static void run_last_rows(wk_context *context, int rows, batch *values) {
    uint64_t seed = 0;
    for (int row = 0; row < MOST_ROWS; row++) {
        values->n[row] = (int32_t[]){37, 0, 99}[row];
        for (int i = 0; i < CACHE; i++) {
            const bool is_seen = i / SIDE < values->n[row] * 11;
            values->q[row][i % SIDE] = (float)(wk_random(&seed) % 1000) / 99;
            values->k[row][i] = is_seen ? (float)(wk_random(&seed) % 1000) / 201 : NAN;
            values->v[row][i] = is_seen ? (float)(wk_random(&seed) % 1000) / 77 : NAN;
        }
    }
    batch *own;
    const int first = MOST_ROWS - rows;
    assert_ok(wk_alloc(context, sizeof *own, (void **)&own));
    assert_ok(wk_upload(context, own, values, sizeof *own));
    assert_ok(wk_evaluate(context, attend,
                          TENSORS(TENSOR_AT("q", own->q[first], WK_F32, rows, 1, SIDE),
                                  TENSOR_AT("k", own->k[first], WK_F32, rows, POSITIONS, SIDE),
                                  TENSOR_AT("v", own->v[first], WK_F32, rows, POSITIONS, SIDE),
                                  TENSOR_AT("n", &own->n[first], WK_I32, rows, 1, 1),
                                  TENSOR_AT("o", own->o[first], WK_F32, rows, 1, SIDE)),
                          "batch_invariant=1", NULL));
    assert_ok(wk_download(context, values, own, sizeof *own));
    wk_free(context, own);
}

static void a_row_has_the_same_bits_in_any_batch(void **state) {
    static batch alone, among_others;
    run_last_rows(*state, 1, &alone);
    run_last_rows(*state, MOST_ROWS, &among_others);
    assert_true(alone.o[MOST_ROWS - 1][0] > 1 && among_others.o[0][0] > 1 && among_others.o[1][0] == 0);
    assert_memory_equal(alone.o[MOST_ROWS - 1], among_others.o[MOST_ROWS - 1], sizeof *alone.o);
}

/* Each vendor's matrix cores have their own layout, and only NVIDIA's take scaled codes. */
static void other_matrix_cores(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"cpu:sm_90", "four bits"},
                                           {"cpu:sm_90", "mxfp4 keys, 8-bit values"},
                                           {"cpu:sm_90", "causal tokens"},
                                           {"cpu:gfx1201", "causal tokens"},
                                           {"cpu:gfx1030", "plain"}};
    for (int i = 0; i < WK_COUNT(cases); i++) {
        wk_context *context;
        assert_ok(wk_context_create(cases[i][0], &context));
        check_form(context, form_named(cases[i][1]), "", 0);
        wk_context_destroy(context);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_is_right),
        cmocka_unit_test(near_misses_are_right),
        cmocka_unit_test(sequences_split_among_teams),
        cmocka_unit_test(misaligned_caches),
        cmocka_unit_test(a_statistic_is_updated_in_place),
        cmocka_unit_test(other_matrix_cores),
        cmocka_unit_test(any_length_may_change),
        cmocka_unit_test(a_row_has_the_same_bits_in_any_batch),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, open_context, close_context);
}
