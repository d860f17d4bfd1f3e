#include "samples.h"

#include "base/numbers.h"
#include "tensors.h"

#define WIDE (WIDE_LOADS | WIDE_STORES)
#define STREAMS (WIDE_LOADS | WIDE_IN_LOOP | BATCHED)
#define MATRICES(from, to, rows, columns) \
    TENSORS(TENSOR("x", from, rows, columns), TENSOR("y", to, rows, columns))
#define ROWS(from, to, rows, columns) TENSORS(TENSOR("x", from, rows, columns), TENSOR("y", to, rows, 1))
#define CHANNELS_LAST(name, dtype, channels) \
    STRIDED(name, dtype, LENGTHS(4096L * (channels), 1, channels), 8, channels, 4096)
#define LINEAR(rows, filters)                                                      \
    TENSORS(TENSOR("x", WK_BF16, rows, 4096), TENSOR("w", WK_BF16, filters, 4096), \
            TENSOR("y", WK_BF16, rows, filters))

static const char normed_product[] = "y = cast(x * rsqrt(mean(x * x, -1)), bf16) @ w.T";
static const char softmax[] = "y = softmax(x, axis=-1)", row_sum[] = "y = sum(x, axis=-1)";

const sample samples[] = {
    {"aligned", "pointwise:*", "access::aligned", WIDE | AT_ONCE | ONLY_WIDE | NO_LDS, "y = silu(x)",
     MATRICES(WK_F16, WK_F16, 4096, 4096)},
    {"streamed_once", "pointwise:*", "nontemporal(", WIDE | ONLY_WIDE | NONTEMPORAL | PRELOADED | PAIRED_F32,
     "y = silu(x)", MATRICES(WK_F16, WK_F16, 1 << 15, 4096)},
    {"staged_once", "transpose:*", "nontemporal(", WIDE | ONLY_WIDE | NONTEMPORAL, "y = x",
     TENSORS(STRIDED("x", WK_F32, LENGTHS(1, 8192), 8192, 8192), TENSOR("y", WK_F32, 8192, 8192))},
    {"greatest", "large_block:*", "op::max", STREAMS | FEW_SELECTS, "y = max(x, axis=-1)",
     ROWS(WK_F32, WK_F32, 512, 1 << 17)},
    {"odd_softmax", "staged:*", "access::single", WIDE | READS_AT_ONCE, softmax,
     MATRICES(WK_F16, WK_F16, 1 << 16, 197)},
    {"heavy", "block:*", "outline(", WIDE | CALLS,
     "y = softmax(sin(x) + cos(2 * x) + sin(3 * x) + cos(4 * x) + sin(5 * x), axis=-1)",
     MATRICES(WK_F32, WK_F32, 4096, 4096)},
    {"odd_bias", "pointwise:*", "access::single", WIDE | AT_ONCE, "y = x + b",
     TENSORS(TENSOR("x", WK_F16, 4096, 1001), TENSOR("b", WK_F16, 1001), TENSOR("y", WK_F16, 4096, 1001))},
    {"shifted", "pointwise:*", "access::shifted", WIDE | NO_LDS, "y = x + 1",
     TENSORS(STRIDED("x", WK_F16, LENGTHS(1027, 1), 4096, 1024), TENSOR("y", WK_F16, 4096, 1024))},
    {"peeled", "pointwise:*", "peeled_walk", WIDE | NO_LDS, "y = relu(x)",
     TENSORS(TENSOR("x", WK_F32, 4096, 1001), STRIDED("y", WK_F32, LENGTHS(1003, 1), 4096, 1001))},
    {"prelu", "pointwise:*", "in_pairs", WIDE | AT_ONCE | PACKED, "y = prelu(x, s)",
     TENSORS(TENSOR("x", WK_F16, 8, 64, 96, 96), TENSOR("s", WK_F16, 64, 1, 1),
             TENSOR("y", WK_F16, 8, 64, 96, 96))},
    {"relu6", "pointwise:*", "in_pairs", WIDE | AT_ONCE | ONLY_WIDE | PACKED, "y = clip(x + 3, 0, 6)",
     MATRICES(WK_F16, WK_F16, 4096, 4096)},
    {"ocp_fp8", "pointwise:*", "f8e4m3", WIDE | ONLY_WIDE | CONVERTS_OCP, "y = x * 3",
     MATRICES(WK_F8E4M3, WK_F8E4M3, 4096, 4096)},
    {"fnuz_fp8", "pointwise:*", "f8e4m3fnuz", WIDE | ONLY_WIDE | CONVERTS_FNUZ, "y = x * 3",
     MATRICES(WK_F8E4M3FNUZ, WK_F8E4M3FNUZ, 4096, 4096)},
    {"transposed", "transpose:*", "staged<", WIDE | ONLY_WIDE, "y = x",
     TENSORS(STRIDED("x", WK_F16, LENGTHS(1, 4096), 4096, 4096), TENSOR("y", WK_F16, 4096, 4096))},
    {"resized", "planes:*", "gathered<", WIDE_LOADS, "y = x[:, arange(128) // 2][..., arange(128) // 2]",
     TENSORS(TENSOR("x", WK_F16, 1024, 64, 64), TENSOR("y", WK_F16, 1024, 128, 128))},
    {"pooled", "windows:*", "slides<8", WIDE | ONLY_WIDE | NO_LDS,
     "y = max(window(pad(x, 2, 1, 1, -inf), 2, 3), -1)",
     TENSORS(CHANNELS_LAST("x", WK_F16, 64), CHANNELS_LAST("y", WK_F16, 64))},
    {"wide_pieces", "simple:*", "concat_simple", WIDE | ONLY_WIDE | NO_LDS,
     "y = concat([a, relu(b), c], axis=1)",
     TENSORS(TENSOR("a", WK_F16, 4096, 512), TENSOR("b", WK_F16, 4096, 256), TENSOR("c", WK_F16, 4096, 512),
             TENSOR("y", WK_F16, 4096, 1280))},
    {"narrow_pieces", "block_tile:*", "staged<", WIDE, "y = concat([a, b], axis=1)",
     TENSORS(TENSOR("a", WK_F16, 1 << 20, 3), TENSOR("b", WK_F16, 1 << 20, 6),
             TENSOR("y", WK_F16, 1 << 20, 9))},
    {"short_rows", "subwave:*", "resident<1", WIDE | AT_ONCE | ONLY_WIDE | CROSS_LANE | NO_LDS, softmax,
     MATRICES(WK_F16, WK_F16, 1 << 16, 256)},
    {"held_rows", "block:*", "resident<1", WIDE | AT_ONCE | ONLY_WIDE | CROSS_LANE | CONVERTS_BF16,
     "y = x * rsqrt(mean(x * x, axis=-1) + 1e-6)", MATRICES(WK_BF16, WK_BF16, 8192, 4096)},
    {"peeled_rows", "block:*", "row_ends::peeled", WIDE | CROSS_LANE, softmax,
     MATRICES(WK_F32, WK_F32, 8192, 3001)},
    {"long_rows", "large_block:*", "streamed", STREAMS | ONLY_WIDE | CROSS_LANE, "y = argmax(x, axis=-1)",
     ROWS(WK_F32, WK_I64, 4096, 1 << 17)},
    {"columns", "columns:*", "streamed", STREAMS | ONLY_WIDE, "y = sum(x, axis=1)",
     TENSORS(TENSOR("x", WK_F32, 256, 512, 1024), TENSOR("y", WK_F32, 256, 1, 1024))},
    /* The candidate with no `width=`. The rules' choice has narrower runs, for the sake of its wide states.
     */
    {"column_variances", "columns:*:lanes=?:runs=*", "streamed", STREAMS | ONLY_WIDE, "y = var(x, axis=1)",
     TENSORS(TENSOR("x", WK_F32, 256, 512, 1024), TENSOR("y", WK_F32, 256, 1, 1024))},
    {"flags", "staged:*", "op::any<bool>", WIDE_LOADS, "y = any(x > 7, axis=0)",
     TENSORS(TENSOR("x", WK_I16, 19, 23), TENSOR("y", WK_BOOL, 1, 23))},
    {"odd_rows", "staged:*", "staged<", WIDE, softmax, MATRICES(WK_F16, WK_F16, 1 << 20, 7)},
    {"last_block", "split:*:last_block*", "deposit_and_collect", STREAMS | CROSS_LANE | FENCED, row_sum,
     ROWS(WK_F32, WK_F32, 2, 1 << 24)},
    {"two_launches", "split:*:two_launches*", "split_step::deposit,", STREAMS | ONLY_WIDE | CROSS_LANE,
     row_sum, ROWS(WK_F16, WK_F32, 2, 1 << 24)},
    {"atomic", "split:*:atomic*", "add_and_collect", WIDE_LOADS | CROSS_LANE | FENCED, row_sum,
     ROWS(WK_F32, WK_F32, 2, 1 << 20)},
    {"folded", "split:*:fold*", "row_ends::folded", WIDE_LOADS | WIDE_IN_LOOP, "y = max(x, axis=0)",
     TENSORS(TENSOR("x", WK_F32, 10000001, 3), TENSOR("y", WK_F32, 1, 3))},
    {"nested", "nest:*", "reduce_along", WIDE | AT_ONCE | CROSS_LANE,
     "v = x * rsqrt(mean(x * x, (1, 2))); y = v / max(abs(v), 2)",
     TENSORS(TENSOR("x", WK_BF16, 8192, 32, 128), TENSOR("y", WK_BF16, 8192, 32, 128))},
    {"weighted", "one_pass:*", "softmax_weighted", WIDE_LOADS | CROSS_LANE, "y = sum(softmax(x, 1) * x, 1)",
     ROWS(WK_F16, WK_F32, 4096, 1 << 15)},
    {"few_positions", "dot:*block:block=*", "reduce<", WIDE_LOADS | CROSS_LANE, "y = conv1x1(x, w)",
     TENSORS(TENSOR("x", WK_F16, 1, 4096), TENSOR("w", WK_F16, 8192, 4096), TENSOR("y", WK_F16, 1, 8192))},
    {"many_positions", "tiled_product:*", "gemm.hpp", 0, "y = conv1x1(x, w)",
     TENSORS(CHANNELS_LAST("x", WK_F16, 64), TENSOR("w", WK_F16, 128, 64), CHANNELS_LAST("y", WK_F16, 128))},
    {"many_rows", "many_rows:tiled_product:*", "matrix_gemm<", WIDE_LOADS | MATRIX, "y = x @ w.T",
     LINEAR(512, 1024)},
    {"few_rows", "few_rows:*", "stored_code", STREAMS | ONLY_WIDE | MATRIX, "y = x @ w.T", LINEAR(8, 8192)},
    {"four_bits", "few_rows:*", "integer_field", STREAMS | MATRIX,
     "y = x @ reshape((bitcast(w, u4) - 8) * s, (8192, -1)).T",
     TENSORS(TENSOR("x", WK_BF16, 1, 4096), TENSOR("w", WK_U8, 8192, 32, 64),
             TENSOR("s", WK_F16, 8192, 32, 1), TENSOR("y", WK_BF16, 1, 8192))},
    {"normed", "bundle:*", "reduce_first", STREAMS | MATRIX, normed_product, LINEAR(1, 8192)},
    {"norm_apart", "unbundled", "reduce<", WIDE_LOADS, normed_product, LINEAR(1, 8192)},
    {"decoding", "attention:*", "as_stored", STREAMS | MATRIX | FENCED,
     "o = matmul(softmax(q @ k.mT, -1, length=n), v, length=n)",
     TENSORS(TENSOR("q", WK_BF16, 8, 4, 128), TENSOR("k", WK_BF16, 8, 8192, 128),
             TENSOR("v", WK_BF16, 8, 8192, 128), TENSOR("n", WK_I32, 1), TENSOR("o", WK_BF16, 8, 4, 128))},
    {"picks", "held:*", "pick_held", WIDE_LOADS | NO_LDS, "y = argtopk(x, 8, 1)",
     TENSORS(TENSOR("x", WK_F32, 8192, 128), TENSOR("y", WK_I32, 8192, 8))},
    /* No wide loads: a row of 128 that is spread over a wave of 64 leaves a lane 8 bytes. */
    {"router", "chain:*", "reduce_held", 0, "y = softmax(topk(x, 8, 1), 1)",
     TENSORS(TENSOR("x", WK_F32, 8192, 128), TENSOR("y", WK_F32, 8192, 8))},
    {"best_few", "select:*", "select_part", WIDE_LOADS, "y = topk(x, 20, 1)",
     TENSORS(TENSOR("x", WK_BF16, 64, 4096), TENSOR("y", WK_BF16, 64, 20))},
    {"sorted", "radix_sort:*", "count_digits", 0, "y = argsort(x, 1)", MATRICES(WK_U8, WK_I32, 4, 50000)},
    {"nucleus", "threshold:*", "threshold_on_chip", WIDE_LOADS, "y = kth_largest(x, 0.9, 1, weight=exp(x))",
     ROWS(WK_F32, WK_F32, 512, 32768)},
    {"running_sums", "scan:*", "scan_tiles", WIDE | ATOMIC, "y = cumsum(x, 1)",
     MATRICES(WK_F32, WK_F32, 64, 1 << 17)},
    {"histogram", "scatter:*", "scatter_terms", WIDE_LOADS | ATOMIC,
     "y = scatter_sum(random(1, x), x, 1, 256)",
     TENSORS(TENSOR("x", WK_I32, 1, 1 << 24), TENSOR("y", WK_F32, 1, 256))},
};
const int sample_count = WK_COUNT(samples);
