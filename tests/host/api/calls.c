/* The calls on a context, run under emulation, where device memory is host memory. */
#include <pthread.h>

#include <wavekit_dlpack.h>

#include "base/numbers.h"
#include "tensors.h"
#include "testing.h"

#define F32(data, ...) TENSOR_AT(NULL, data, WK_F32, __VA_ARGS__)
#define assert_floats(got, ...) \
    assert_memory_equal(got, ((float[]){__VA_ARGS__}), sizeof((float[]){__VA_ARGS__}))

static _Alignas(256) float a[] = {1, -2, 3, 4, 6, 5};
static _Alignas(256) float b[] = {10, 20, 30};
static _Alignas(256) float y[12];

static int open_context(void **state) { return (int)wk_context_create("cpu", (wk_context **)state); }

static int close_context(void **state) {
    wk_context_destroy(*state);
    return 0;
}

static void pointwise_takes_symbols_and_functions(void **state) {
    const wk_tensor inputs[] = {F32(a, 2, 3), F32(b, 3)}, output = F32(y, 2, 3);
    assert_ok(wk_pointwise(*state, WK_FN_SUBTRACT, inputs, 2, &output, NULL));
    assert_floats(y, -9, -22, -27, -6, -14, -25);
    assert_ok(wk_pointwise(*state, WK_FN_PRELU, inputs, 2, &output, NULL));
    assert_floats(y, 1, -40, 3, 4, 6, 5);
    assert_ok(wk_pointwise(*state, WK_FN_NEGATIVE, inputs, 1, &output, NULL));
    assert_floats(y, -1, 2, -3, -4, -6, -5);
}

static void strides_and_types_are_part_of_the_key(void **state) {
    wk_tensor input = F32(a, 2, 3), output = F32(y, 2, 3);
    assert_ok(wk_pointwise(*state, WK_FN_COPY, &input, 1, &output, NULL));
    assert_floats(y, 1, -2, 3, 4, 6, 5);
    input.strides = LENGTHS(1, 2);
    assert_ok(wk_pointwise(*state, WK_FN_COPY, &input, 1, &output, NULL));
    assert_floats(y, 1, 3, 6, -2, 4, 5);
    output.dtype = WK_I8;
    assert_ok(wk_pointwise(*state, WK_FN_COPY, &input, 1, &output, NULL));
    assert_memory_equal(y, ((int8_t[]){1, 3, 6, -2, 4, 5}), 6);
}

static void reduce_takes_any_axes(void **state) {
    const wk_tensor input = F32(a, 2, 2), output = F32(y, 2);
    assert_ok(wk_reduce(*state, WK_REDUCE_SUM, &input, (int32_t[]){-1}, 1, &output, NULL));
    assert_floats(y, -1, 7);
    assert_ok(wk_reduce(*state, WK_REDUCE_SUM, &input, (int32_t[]){0}, 1, &output, NULL));
    assert_floats(y, 4, 2);
    assert_ok(wk_reduce(*state, WK_REDUCE_ARGMAX, &input, NULL, 0, &(wk_tensor){NULL, y, WK_F32}, NULL));
    assert_floats(y, 3);
}

static void concat_joins(void **state) {
    assert_ok(wk_concat(*state, TENSORS(F32(a, 3, 2), F32(b, 3, 1)), -1, &(wk_tensor)F32(y, 3, 3), NULL));
    assert_floats(y, 1, -2, 10, 3, 4, 20, 6, 5, 30);
}

static void lines_are_ordered_and_summed(void **state) {
    const wk_tensor input = F32(a, 2, 3), output = F32(y, 2, 3), best = F32(y, 2, 2),
                    places = F32(y + 4, 2, 2);
    assert_ok(wk_topk(*state, &input, 2, -1, &best, &places, NULL));
    assert_floats(y, 3, 1, 6, 5, 2, 0, 1, 2);
    assert_ok(wk_sort(*state, &input, 1, NULL, &output, NULL));
    assert_floats(y, 1, 0, 2, 0, 2, 1);
    assert_ok(wk_cumsum(*state, &input, 0, &output, NULL));
    assert_floats(y, 1, -2, 3, 5, 4, 8);
    assert_refused(wk_topk(*state, &input, -1, 1, &best, NULL, NULL), WK_ERROR_ARGUMENT, "k is -1");
    assert_refused(wk_sort(*state, &input, 1, NULL, NULL, NULL), WK_ERROR_ARGUMENT, "output is NULL");
    assert_refused(wk_cumsum(*state, &input, 2, &output, NULL), WK_ERROR_ARGUMENT, "axis 2 is out of range");
}

static void evaluate_tells_programs_and_names_apart(void **state) {
    wk_tensor tensors[] = {TENSOR_AT("p", a, WK_F32, 3), TENSOR_AT("q", b, WK_F32, 3),
                           TENSOR_AT("y", y, WK_F32, 3)};
    assert_ok(wk_evaluate(*state, "y = p + q", tensors, 3, NULL, NULL));
    assert_floats(y, 11, 18, 33);
    assert_ok(wk_evaluate(*state, "y = p - q", tensors, 3, NULL, NULL));
    assert_floats(y, -9, -22, -27);
    tensors[0].name = "q";
    tensors[1].name = "p";
    assert_ok(wk_evaluate(*state, "y = p - q", tensors, 3, NULL, NULL));
    assert_floats(y, 9, 22, 27);
    assert_refused(wk_evaluate(*state, "y = p - q", tensors, 3, "blokc=1", NULL), WK_ERROR_ARGUMENT,
                   "'blokc'; the options are candidate ");
}

static void bad_calls_are_refused(void **state) {
    const wk_tensor t = F32(a, 2, 3), deep = {NULL, a, WK_F32, 99};
    assert_refused(wk_pointwise(NULL, WK_FN_ABS, &t, 1, &t, NULL), WK_ERROR_ARGUMENT, "context is NULL");
    assert_refused(wk_pointwise(*state, (wk_pointwise_op)-1, &t, 1, &t, NULL), WK_ERROR_ARGUMENT,
                   "wk_pointwise_op");
    assert_refused(wk_pointwise(*state, WK_FN_CLIP, &t, 1, &t, NULL), WK_ERROR_ARGUMENT,
                   "'clip' takes 3 inputs");
    assert_refused(wk_pointwise(*state, WK_FN_ABS, NULL, 1, &t, NULL), WK_ERROR_ARGUMENT,
                   "input tensors are NULL");
    assert_refused(wk_pointwise(*state, WK_FN_ABS, &t, 1, NULL, NULL), WK_ERROR_ARGUMENT, "output is NULL");
    assert_refused(wk_pointwise(*state, WK_FN_ABS, &deep, 1, &t, NULL), WK_ERROR_ARGUMENT, "rank 99");
    assert_refused(wk_pointwise(*state, WK_FN_INVERT, &t, 1, &t, NULL), WK_ERROR_ARGUMENT, "not floats");
    assert_refused(wk_reduce(*state, WK_REDUCE_MAX, &t, (int32_t[]){2}, 1, &t, NULL), WK_ERROR_ARGUMENT,
                   "axis 2");
    assert_refused(wk_reduce(*state, WK_REDUCE_MAX, &t, (int32_t[]){1, -1}, 2, &t, NULL), WK_ERROR_ARGUMENT,
                   "twice");
    assert_refused(wk_concat(*state, &t, 0, 0, &t, NULL), WK_ERROR_ARGUMENT, "one input or more");
    assert_refused(wk_concat(*state, &t, SIZE_MAX, 0, &t, NULL), WK_ERROR_ARGUMENT, "4096");
    assert_refused(wk_concat(*state, TENSORS(t, F32(b, 2, 1)), 0, &t, NULL), WK_ERROR_ARGUMENT,
                   "(2, 3) and (2, 1)");
}

/* Empty tensors of many shapes are many plans, with nothing to compile. Between them comes one real call. */
static void *churn(void *context) {
    _Alignas(256) float own[3];
    for (int64_t length = 1; length <= 1500; length++) {
        const wk_tensor empty = F32(own, 0, length), input = F32(b, 3), output = F32(own, 3);
        own[2] = 0;
        if (wk_pointwise(context, WK_FN_ABS, &empty, 1, &empty, NULL) != WK_OK)
            return context;
        if (length % 100 == 0 &&
            (wk_pointwise(context, WK_FN_NEGATIVE, &input, 1, &output, NULL) != WK_OK || own[2] != -30))
            return context;
    }
    return NULL;
}

static void threads_share_a_cache_that_overflows(void **state) {
    pthread_t threads[4];
    for (int i = 0; i < WK_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, *state), 0);
    for (int i = 0; i < WK_COUNT(threads); i++) {
        void *failure;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
}

static void memory_goes_there_and_back(void **state) {
    void *memory;
    assert_ok(wk_alloc(*state, sizeof b, &memory));
    assert_int_equal((uintptr_t)memory % 256, 0);
    assert_ok(wk_upload(*state, memory, b, sizeof b));
    assert_ok(wk_synchronize(*state, NULL));
    assert_ok(wk_download(*state, y, memory, sizeof b));
    assert_floats(y, 10, 20, 30);
    assert_ok(wk_upload(*state, NULL, NULL, 0));
    assert_refused(wk_download(*state, NULL, memory, 1), WK_ERROR_ARGUMENT, "destination is NULL");
    wk_free(*state, memory);
    wk_free(*state, NULL);
    assert_int_equal(wk_alloc(*state, SIZE_MAX, &memory), WK_ERROR_OUT_OF_MEMORY);
    assert_null(memory);
}

static void properties_suit_older_and_newer_callers(void **state) {
    struct {
        wk_device_properties known;
        int64_t later;
    } newer = {.later = 7};
    assert_ok(wk_context_properties(*state, &newer.known, sizeof newer));
    assert_string_equal(newer.known.arch, "gfx942");
    assert_true(newer.known.wave_size == 64 && !newer.known.is_gpu && newer.later == 0);
    wk_device_properties older = {.wave_size = 7};
    assert_ok(wk_context_properties(*state, &older, offsetof(wk_device_properties, wave_size)));
    assert_string_equal(older.device, "cpu:gfx942");
    assert_int_equal(older.wave_size, 7);
}

static void dlpack_tensors_are_borrowed(void **state) {
    DLTensor given = {a, {kDLCPU, 0}, 1, {kDLBfloat, 16, 1}, (int64_t[]){2}, (int64_t[]){3}, 4};
    wk_tensor tensor;
    assert_ok(wk_tensor_from_dlpack(*state, "x", &given, &tensor));
    assert_true(tensor.data == a + 1 && tensor.dtype == WK_BF16 && tensor.rank == 1);
    assert_true(tensor.shape == given.shape && tensor.strides == given.strides);
    given.device.device_type = kDLCUDA;
    assert_refused(wk_tensor_from_dlpack(*state, "x", &given, &tensor), WK_ERROR_ARGUMENT, "cannot reach");
    assert_ok(wk_tensor_from_dlpack(NULL, "x", &given, &tensor));
    given.dtype = (DLDataType){kDLComplex, 64, 1};
    assert_refused(wk_tensor_from_dlpack(NULL, "x", &given, &tensor), WK_ERROR_UNSUPPORTED, "code 5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pointwise_takes_symbols_and_functions),
        cmocka_unit_test(strides_and_types_are_part_of_the_key),
        cmocka_unit_test(reduce_takes_any_axes),
        cmocka_unit_test(concat_joins),
        cmocka_unit_test(lines_are_ordered_and_summed),
        cmocka_unit_test(evaluate_tells_programs_and_names_apart),
        cmocka_unit_test(bad_calls_are_refused),
        cmocka_unit_test(threads_share_a_cache_that_overflows),
        cmocka_unit_test(memory_goes_there_and_back),
        cmocka_unit_test(properties_suit_older_and_newer_callers),
        cmocka_unit_test(dlpack_tensors_are_borrowed),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
