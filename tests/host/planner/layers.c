/* What goes into a product's own stage: the value that the next product needs, and pairs of its results. */
#include "../plan/job.h"
#include "planned.h"

/* The ways to write a rotary embedding of z (rows, heads, 32), by c and s of 16. */
#define HEADS "z = reshape(x @ w.T, (size(x, 0), -1, 32))\n"
#define HALVES "lo = z[..., :16]; hi = z[..., 16:]; t = concat([lo * c - hi * s, hi * c + lo * s], -1)\n"
#define SWAPPED "t = z * concat([c, c], -1) + concat([-z[..., 16:], z[..., :16]], -1) * concat([s, s], -1)\n"
#define NEIGHBOURS                                                                        \
    "a = z[..., ::2, None]; b = z[..., 1::2, None]; u = c[..., None]; v = s[..., None]\n" \
    "t = reshape(concat([b * -v + a * u, a * v + b * u], -1), (size(x, 0), -1, 32))\n"

#define ROTARY(rows, heads, ...)                                                  \
    TENSORS(TENSOR("x", WK_BF16, rows, 64), TENSOR("w", WK_BF16, (heads)*32, 64), \
            TENSOR("c", WK_F32, rows, 1, 16), TENSOR("s", WK_F32, rows, 1, 16), __VA_ARGS__)

static int count_stages(const char *program, const wk_tensor *tensors, size_t count, const char *options) {
    planned p;
    planned_start(&p, pinned[SM_90], program, tensors, count, options);
    const int stages = p.pipeline.stage_count;
    planned_end(&p);
    return stages;
}

static void check_stages(wk_context *context, int stages, const char *program, const wk_tensor *tensors,
                         size_t count) {
    assert_int_equal(count_stages(program, tensors, count, NULL), stages);
    check_job(context, program, tensors, count, NULL);
}

static void a_rotation_joins_its_product_however_it_is_written(void **state) {
    check_stages(*state, 1, HEADS HALVES "y = t", ROTARY(3, 3, TENSOR("y", WK_F32, 3, 3, 32)));
    check_stages(*state, 1, HEADS SWAPPED "y = t[:, 1:]", ROTARY(1, 3, TENSOR("y", WK_F32, 1, 2, 32)));
    check_stages(*state, 1, HEADS NEIGHBOURS "y = t", ROTARY(2, 2, TENSOR("y", WK_F32, 2, 2, 32)));
}

/* Each output takes some of the heads, and `gain` has only those of its own. */
static void so_do_the_writes_to_a_cache(void **state) {
    check_stages(*state, 1,
                 HEADS HALVES "q = t[:, :2] * gain; at = arange(2)[:, None, None, None] * 3 + 1\n"
                              "k = put(t[:, 2:3, None], at, 2); v = put(z[:, 3:, None], at, 2)",
                 ROTARY(2, 4, TENSOR("gain", WK_F32, 2, 1), TENSOR("q", WK_F32, 2, 2, 32),
                        TENSOR("k", WK_F32, 2, 1, 6, 32), TENSOR("v", WK_F32, 2, 1, 6, 32)));
}

#define GATED(rows, ...) TENSORS(TENSOR("x", WK_BF16, rows, 64), TENSOR("w", WK_BF16, 96, 64), __VA_ARGS__)

static void and_a_gate_in_the_same_weights(void **state) {
    check_stages(*state, 1, "z = x @ w.T; y = silu(z[:, :48]) * z[:, 48:]",
                 GATED(2, TENSOR("y", WK_F32, 2, 48)));
}

static void what_is_not_in_pairs_stays_apart(void **state) {
    check_stages(*state, 2, "z = x @ w.T; y = z[:, 1:] - z[:, :-1]", GATED(2, TENSOR("y", WK_F32, 2, 95)));
    const char *const programs[] = {
        "z = x @ w.T; y = z[:, :32] * z[:, 32:64] + z[:, 64:]", "z = x @ w.T; y = z[:, :32] * z[:, 64:]",
        "z = x @ w.T; y = z[:, 8:40] * z[:, 56:88][:, ::-1]", "z = x @ w.T; y = z[:, 32:64] * z[:, 48:80]",
        "z = x @ w.T; y = z[:, :32] * z[::-1, :32]"};
    for (int i = 0; i < WK_COUNT(programs); i++)
        assert_int_equal(count_stages(programs[i], GATED(2, TENSOR("y", WK_F32, 2, 32)), NULL), 2);
    const char gate[] = "z = x @ w.T; y = z[:, :48] * z[:, 48:]";
    assert_int_equal(count_stages(gate, GATED(64, TENSOR("y", WK_F32, 64, 48)), NULL), 2);
    assert_int_equal(count_stages(gate, GATED(2, TENSOR("y", WK_F32, 2, 48)), "batch_invariant=1"), 2);
}

static int bytes_handed_on(const char *program) {
    planned p;
    planned_start(
        &p, pinned[SM_90], program,
        GATED(2, TENSOR("u", WK_BF16, 96, 64), TENSOR("d", WK_BF16, 96, 96), TENSOR("y", WK_F32, 2, 96)),
        NULL);
    assert_int_equal(p.pipeline.stage_count, 2);
    int bytes = 0;
    for (int i = 0; i < p.pipeline.stages->rows.output_count; i++)
        bytes += wk_operand_size(&p.pipeline.stages->rows.outputs[i]);
    planned_end(&p);
    return bytes;
}

static void a_product_hands_on_the_fewest_bytes(void **state) {
    (void)state;
    assert_int_equal(bytes_handed_on("y = cast(silu(x @ w.T) * (x @ u.T), bf16) @ d.T"), 2);
    assert_int_equal(bytes_handed_on("y = (x @ w.T + x @ u.T) @ d.T"), 4);
    assert_int_equal(bytes_handed_on("y = cast((x @ w.T) * (x @ u.T), f64) @ d.T"), 4);
    /* The sums are needed anyway. */
    assert_int_equal(bytes_handed_on("g = x @ w.T; y = g + cast(g * (x @ u.T), bf16) @ d.T"), 8);
}

static void a_decoder_layer_is_five_stages(void **state) {
    (void)state;
    static const char layer[] =
        "z = reshape(cast(x * rsqrt(mean(x * x, -1)), bf16) @ w.T, (size(x, 0), -1, 32))\n" HALVES
        "n = at[:, None, None, None]; k = put(t[:, 8:10, None], n, 2); v = put(z[:, 10:, None], n, 2)\n"
        "p = softmax(reshape(cast(t[:, :8], bf16), (-1, 2, 4, 32)) @ k.mT, -1, length=n + 1)\n"
        "mid = x + cast(reshape(matmul(p, v, length=n + 1), (-1, 256)), bf16) @ o.T\n"
        "m = cast(mid * rsqrt(mean(mid * mid, -1)), bf16); y = mid + cast(silu(m @ g.T) * (m @ u.T), bf16) @ "
        "d.T";
    for (int64_t rows = 1; rows <= 8; rows += 7)
        assert_int_equal(
            count_stages(layer,
                         ROTARY(rows, 12, TENSOR("at", WK_I32, rows), TENSOR("k", WK_BF16, rows, 2, 512, 32),
                                TENSOR("v", WK_BF16, rows, 2, 512, 32), TENSOR("o", WK_BF16, 64, 256),
                                TENSOR("g", WK_BF16, 128, 64), TENSOR("u", WK_BF16, 128, 64),
                                TENSOR("d", WK_BF16, 64, 128), TENSOR("y", WK_BF16, rows, 64)),
                         NULL),
            5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rotation_joins_its_product_however_it_is_written),
        cmocka_unit_test(so_do_the_writes_to_a_cache),
        cmocka_unit_test(and_a_gate_in_the_same_weights),
        cmocka_unit_test(what_is_not_in_pairs_stays_apart),
        cmocka_unit_test(a_product_hands_on_the_fewest_bytes),
        cmocka_unit_test(a_decoder_layer_is_five_stages),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
