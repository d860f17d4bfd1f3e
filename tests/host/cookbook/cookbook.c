/* Every recipe of the cookbook gives what PyTorch gave, and the README's example is right. */
#include <math.h>
#include <stdlib.h>

#include "recipe.h"
#include "testing.h"

enum { MOST_RESULTS = 256 };

static wk_context *context;

static void *uploaded(const void *values, size_t bytes) {
    void *memory;
    assert_ok(wk_alloc(context, bytes, &memory));
    assert_ok(wk_upload(context, memory, values, bytes));
    return memory;
}

static void recipe_matches_pytorch(void **state) {
    const recipe *const r = *state;
    wk_tensor tensors[MOST_INPUTS + 1];
    void *memory[MOST_INPUTS + 1];
    for (size_t i = 0; i < r->input_count; i++) {
        const recipe_input *const input = &r->inputs[i];
        const size_t size = wk_dtype_size(input->tensor.dtype);
        memory[i] = uploaded(input->values, input->count * size);
        tensors[i] = input->tensor;
        tensors[i].data = (char *)memory[i] + input->offset * size;
    }

    wk_inferred y = {"y"};
    assert_ok(wk_infer(r->program, tensors, r->input_count, &y, 1));
    int64_t count = 1;
    for (int axis = 0; axis < y.rank; axis++)
        count *= y.shape[axis];
    assert_int_equal(count, r->count);
    assert_in_range(count, 1, MOST_RESULTS);

    float got[MOST_RESULTS];
    void **const result = &memory[r->input_count];
    assert_ok(wk_alloc(context, r->count * sizeof *got, result));
    tensors[r->input_count] = (wk_tensor){"y", *result, WK_F32, y.rank, y.shape};
    assert_ok(wk_evaluate(context, r->program, tensors, r->input_count + 1, NULL, NULL));
    assert_ok(wk_download(context, got, *result, r->count * sizeof *got));
    for (size_t i = 0; i <= r->input_count; i++)
        wk_free(context, memory[i]);

    for (size_t i = 0; i < r->count; i++)
        if (!(fabs(got[i] - r->expected[i]) <= 1e-5 + 4e-5 * fabs(r->expected[i])))
            fail_msg("%s: element %zu is %.7g, not %.7g", r->program, i, got[i], r->expected[i]);
}

/* The rows' roots of mean squares are 2 and 4, so every value is exact in f16. */
static void readme_example_normalises(void **state) {
    (void)state;
    enum { HALF = 0x3800, ONE = 0x3c00, TWO = 0x4000, THREE = 0x4200, FOUR = 0x4400, EIGHT = 0x4800 };
    enum { MINUS = 0x8000 };
    const uint16_t x[] = {TWO, MINUS | TWO, TWO, TWO, 0, 0, 0, EIGHT}, w[] = {ONE, THREE, HALF, TWO};
    const uint16_t expected[] = {ONE, MINUS | THREE, HALF, TWO, 0, 0, 0, FOUR};
    uint16_t y[8] = {0};
    void *const memory[] = {uploaded(x, sizeof x), uploaded(w, sizeof w), uploaded(y, sizeof y)};
    assert_ok(rms_norm(context, memory[0], memory[1], memory[2], 2, 4, NULL));
    assert_ok(wk_download(context, y, memory[2], sizeof y));
    assert_memory_equal(y, expected, sizeof y);
    for (int i = 0; i < 3; i++)
        wk_free(context, memory[i]);
}

static int open_context(void **state) {
    (void)state;
    return wk_context_create(NULL, &context) != WK_OK;
}

static int close_context(void **state) {
    (void)state;
    wk_context_destroy(context);
    return 0;
}

int main(void) {
    struct CMUnitTest *const tests = calloc(recipe_count + 1, sizeof *tests);
    if (!tests)
        return 1;
    tests[0] = (struct CMUnitTest)cmocka_unit_test(readme_example_normalises);
    for (size_t i = 0; i < recipe_count; i++)
        tests[i + 1] =
            (struct CMUnitTest){recipes[i].pytorch, recipe_matches_pytorch, NULL, NULL, (void *)&recipes[i]};
    const int failed =
        _cmocka_run_group_tests("cookbook", tests, recipe_count + 1, open_context, close_context);
    free(tests);
    return failed;
}
