/* Every recipe of the cookbook gives what PyTorch gave, and the README's example is right. */
#include <math.h>
#include <stdlib.h>

#include "recipe.h"
#include "testing.h"

enum { MOST_VALUES = 256 };

static wk_context *context;

static void *uploaded(const void *values, size_t bytes) {
    void *memory;
    assert_ok(wk_alloc(context, bytes, &memory));
    assert_ok(wk_upload(context, memory, values, bytes));
    return memory;
}

static void upload_varied(const recipe_input *input, const variation *v, void *memory) {
    float values[MOST_VALUES];
    assert_in_range(input->count, 1, MOST_VALUES);
    for (size_t i = 0; i < input->count; i++)
        values[i] = ((const float *)input->values)[i] * v->factor + v->constant;
    assert_ok(wk_upload(context, memory, values, input->count * sizeof *values));
}

/* What cancels in a sum of large terms is judged by the largest result. */
static void compare(const recipe *r, const variation *v, const float *got, size_t count) {
    assert_true(v->count == count || v->count == 1);
    double scale = 1;
    for (size_t i = 0; v->factor != 1 && i < v->count; i++)
        scale = isfinite(v->expected[i]) ? fmax(scale, fabs(v->expected[i])) : scale;
    for (size_t i = 0; i < count; i++) {
        const double expected = v->expected[v->count == 1 ? 0 : i];
        const double allowed = isfinite(expected) ? 1e-5 * scale + 4e-5 * fabs(expected) : 0;
        if (got[i] != expected && !(fabs(got[i] - expected) <= allowed))
            fail_msg("%s, %s: element %zu is %.7g, not %.7g", r->program, v->name, i, got[i], expected);
    }
}

static void recipe_matches_pytorch(void **state) {
    const recipe *const r = *state;
    wk_tensor tensors[MOST_INPUTS + 1];
    for (size_t i = 0; i < r->input_count; i++) {
        const recipe_input *const input = &r->inputs[i];
        tensors[i] = input->tensor;
        tensors[i].data = uploaded(input->values, input->count * wk_dtype_size(input->tensor.dtype));
    }

    wk_inferred y = {"y"};
    assert_ok(wk_infer(r->program, tensors, r->input_count, &y, 1));
    size_t count = 1;
    for (int axis = 0; axis < y.rank; axis++)
        count *= (size_t)y.shape[axis];
    assert_in_range(count, 1, MOST_VALUES);
    float got[MOST_VALUES] = {0};
    void *const result = uploaded(got, sizeof got);
    tensors[r->input_count] = (wk_tensor){"y", result, WK_F32, y.rank, y.shape};

    for (const variation *v = r->variations; v < r->variations + VARIATIONS; v++) {
        for (size_t i = 0; i < r->input_count; i++)
            if (r->inputs[i].is_varied)
                upload_varied(&r->inputs[i], v, tensors[i].data);
        assert_ok(wk_evaluate(context, r->program, tensors, r->input_count + 1, NULL, NULL));
        assert_ok(wk_download(context, got, result, count * sizeof *got));
        compare(r, v, got, count);
    }
    for (size_t i = 0; i <= r->input_count; i++)
        wk_free(context, tensors[i].data);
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
