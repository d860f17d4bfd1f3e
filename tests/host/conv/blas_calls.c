/* The calls that products make of BLAS. The emulator of argv[1] runs our kernels, and a double multiplies. */
#include <pthread.h>

#include "blas.h"
#include "device/backend.h"
#include "doubles.h"
#include "plan/context.h"
#include "reference.h"
#include "trial.h"

#define LONE "y = conv1x1(x, w)"

static void expect_call(int m, int n, int k, int batch, wk_dtype type, wk_dtype result_type) {
    const blas_product *const last = &blas_double.last;
    assert_memory_equal(((int[]){last->m, last->n, last->k, last->batch}), ((int[]){m, n, k, batch}),
                        4 * sizeof(int));
    assert_int_equal(last->a.dtype, type);
    assert_int_equal(last->c.dtype, result_type);
}

static void nhwc_is_one_gemm_and_nchw_a_batch(void **state) {
    static const wk_dtype types[] = {WK_F16, WK_BF16, WK_F32, WK_F64};
    for (const wk_dtype *type = types; type < types + 4; type++) {
        TRIAL(
            LONE,
            TENSORS(NHWC("x", *type, 3, 16, 2, 4), TENSOR("w", *type, 24, 16), NHWC("y", *type, 3, 24, 2, 4)),
            BY_RULE, .entries = "gemm", .note = "");
        expect_call(24, 24, 16, 1, *type, *type);
        TRIAL(LONE,
              TENSORS(TENSOR("x", *type, 3, 16, 2, 4), TENSOR("w", *type, 5, 16),
                      TENSOR("y", *type, 3, 5, 2, 4)),
              BY_RULE, .entries = "gemm_strided_batched", .note = "");
        expect_call(8, 5, 16, 3, *type, *type);
    }
    TRIAL(LONE,
          TENSORS(TENSOR("x", WK_F16, 2, 8, 3, 3), TENSOR("w", WK_F16, 8, 8), NHWC("y", WK_F32, 2, 8, 3, 3)),
          BY_RULE, .entries = "gemm_strided_batched", .note = "16 bytes");
    expect_call(8, 9, 8, 2, WK_F16, WK_F32);
}

static void slices_are_read_and_written_in_place(void **state) {
    TRIAL("y = concat([conv1x1(x, a), cast(conv1x1(cast(x, f16), b), f16)], axis=1)",
          TENSORS(SLICE("x", WK_F16, 24, 2, 8, 3, 3), TENSOR("a", WK_F16, 8, 8),
                  STRIDED("b", WK_F16, LENGTHS(1, 16), 16, 8), NHWC("y", WK_F16, 2, 24, 3, 3)),
          BY_RULE, .entries = "gemm gemm", .note = "");
    assert_int_equal(blas_double.last.b.leading, 24);
    assert_int_equal(blas_double.last.c.leading, 24);
}

/* Each matrix is row- or column-major, perhaps with gaps, and any length may be 1. */
static void every_matrix_layout_needs_no_copy(void **state) {
    uint64_t seed = 7;
    for (int round = 0; round < 300; round++) {
        const int64_t n = 2 + (int64_t)(wk_random(&seed) % 2), c = 1 + (int64_t)(wk_random(&seed) % 3),
                      k = 1 + (int64_t)(wk_random(&seed) % 3);
        const int64_t shapes[3][2] = {{n, c}, {k, c}, {n, k}};
        int64_t strides[3][2];
        wk_tensor tensors[3] = {{"x"}, {"w"}, {"y"}};
        for (int i = 0; i < 3; i++) {
            const size_t fast = wk_random(&seed) % 2;
            strides[i][fast] = 1;
            strides[i][!fast] = shapes[i][fast] + (int64_t)(wk_random(&seed) % 2);
            tensors[i] = (wk_tensor){tensors[i].name, NULL, WK_F32, 2, shapes[i], strides[i]};
        }
        TRIAL(LONE, tensors, 3, BY_RULE, .entries = "gemm", .note = "");
    }
}

static void other_layouts_are_copied(void **state) {
    const int64_t *const padded = LENGTHS(200, 25, 5, 1);
    TRIAL(LONE,
          TENSORS(STRIDED("x", WK_F32, padded, 2, 4, 3, 3), TENSOR("w", WK_F32, 8, 4),
                  TENSOR("y", WK_F32, 2, 8, 3, 3)),
          BY_RULE, .entries = "wk_pointwise gemm_strided_batched", .note = "its input, as no GEMM");
    TRIAL(LONE,
          TENSORS(NHWC("x", WK_F32, 2, 4, 3, 3), TENSOR("w", WK_F32, 8, 4),
                  STRIDED("y", WK_F32, padded, 2, 8, 3, 3)),
          BY_RULE, .note = "its result, as no GEMM");
    TRIAL(LONE,
          TENSORS(STRIDED("x", WK_F32, LENGTHS(-4, 1), 9, 4), STRIDED("w", WK_F32, LENGTHS(0, 1), 8, 4),
                  STRIDED("y", WK_F32, LENGTHS(16, -2), 9, 8)),
          BY_RULE, .note = "its weights, as no GEMM");
}

static void odd_rows_may_go_through_nhwc(void **state) {
    TRIAL(LONE,
          TENSORS(TENSOR("x", WK_F16, 2, 8, 3, 3), TENSOR("w", WK_F16, 16, 8),
                  TENSOR("y", WK_F16, 2, 16, 3, 3)),
          "candidate=1", .note = "transposes to NHWC");
    expect_call(16, 18, 8, 1, WK_F16, WK_F16);
}

static void a_gemm_is_narrow_only_for_tensors_and_casts(void **state) {
    const wk_tensor halves[] = {TENSOR("x", WK_F16, 17, 8), TENSOR("w", WK_F16, 8, 8),
                                TENSOR("y", WK_F16, 17, 8)};
    TRIAL("y = conv1x1(x + 2049, w)", halves, 3, BY_RULE, .note = "its weights, as the GEMM has f32");
    expect_call(8, 17, 8, 1, WK_F32, WK_F32);
    TRIAL("y = relu(conv1x1(cast(x + 2049, f16), w))", halves, 3, BY_RULE,
          .entries = "wk_pointwise gemm wk_pointwise", .note = "");
    expect_call(8, 17, 8, 1, WK_F16, WK_F32);
    TRIAL("y = conv1x1(cast(conv1x1(x, w), f16), w)", halves, 3, BY_RULE, .entries = "gemm gemm", .note = "");
    expect_call(8, 17, 8, 1, WK_F16, WK_F16);
}

static void matmul_is_a_batch_of_gemms(void **state) {
    TRIAL("y = a @ b",
          TENSORS(TENSOR("a", WK_F16, 3, 72, 16), TENSOR("b", WK_F16, 3, 16, 80),
                  TENSOR("y", WK_F16, 3, 72, 80)),
          BY_RULE, .entries = "gemm_strided_batched", .note = "");
    expect_call(80, 72, 16, 3, WK_F16, WK_F16);
    TRIAL("y = a @ b",
          TENSORS(TENSOR("a", WK_F64, 2, 1, 9, 8), TENSOR("b", WK_F64, 3, 8, 10),
                  TENSOR("y", WK_F64, 2, 3, 9, 10)),
          BY_RULE);
}

static void matmul_expands_what_no_gemm_reads(void **state) {
    TRIAL("y = relu(cast(x @ reshape(cast(bitcast(w, u4) * s, bf16), (24, -1)).T, bf16))",
          TENSORS(TENSOR("x", WK_BF16, 16, 64), TENSOR("w", WK_U8, 24, 2, 16), TENSOR("s", WK_F16, 24, 2, 1),
                  TENSOR("y", WK_F32, 16, 24)),
          "config=many_rows:blas:gemm", .note = "expands its weights");
    expect_call(24, 16, 64, 1, WK_BF16, WK_BF16);
    TRIAL("y = x @ w.T",
          TENSORS(TENSOR("x", WK_U16, 9, 8), TENSOR("w", WK_U16, 10, 8), TENSOR("y", WK_I64, 9, 10)),
          BY_RULE);
    expect_call(10, 9, 8, 1, WK_F64, WK_F64);
}

enum { THREADS = 4, RUNS = 50 };

typedef struct {
    wk_plan *plan;
    void *data[3];
    int failures;
} worker;

/* On the emulator a stream is only a name. */
static void *work(void *argument) {
    worker *const own = argument;
    for (int run = 0; run < RUNS; run++)
        own->failures += wk_plan_run(own->plan, own->data, own) != WK_OK;
    return NULL;
}

static void threads_share_one_handle(void **state) {
    float x[] = {1, 2, 3, 4}, w[] = {5, 6}, y[THREADS][2];
    wk_plan *plan;
    assert_ok(wk_plan_create(
        *state, LONE,
        TENSORS(TENSOR("x", WK_F32, 2, 2), TENSOR("w", WK_F32, 1, 2), TENSOR("y", WK_F32, 2, 1)), NULL,
        &plan));
    const int before = blas_double.products;
    worker workers[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){plan, {x, w, y[i]}};
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        assert_true(!workers[i].failures && y[i][0] == 17 && y[i][1] == 39);
    assert_int_equal(blas_double.products - before, THREADS * RUNS);
    assert_int_equal(blas_double.created, 1);
    wk_plan_destroy(plan);
}

static int open_with_blas(void **state) {
    assert_ok(open_trial_context(state));
    ((wk_context *)*state)->device->props.has_blas = true;
    return 0;
}

/* It runs after each test. */
static int count_misuses(void **state) {
    (void)state;
    return atomic_exchange(&blas_double.misuses, 0);
}

int main(int argc, char **argv) {
    trial_device = argc > 1 ? argv[1] : "cpu";
    use_blas_doubles();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(nhwc_is_one_gemm_and_nchw_a_batch, count_misuses),
        cmocka_unit_test_teardown(slices_are_read_and_written_in_place, count_misuses),
        cmocka_unit_test_teardown(every_matrix_layout_needs_no_copy, count_misuses),
        cmocka_unit_test_teardown(other_layouts_are_copied, count_misuses),
        cmocka_unit_test_teardown(odd_rows_may_go_through_nhwc, count_misuses),
        cmocka_unit_test_teardown(a_gemm_is_narrow_only_for_tensors_and_casts, count_misuses),
        cmocka_unit_test_teardown(matmul_is_a_batch_of_gemms, count_misuses),
        cmocka_unit_test_teardown(matmul_expands_what_no_gemm_reads, count_misuses),
        cmocka_unit_test_teardown(threads_share_one_handle, count_misuses),
    };
    return cmocka_run_group_tests(tests, open_with_blas, close_trial_context);
}
