/* The operators that language and vision models run between their matrix products, at those models' sizes. */
#include "base/numbers.h"
#include "base/text.h"
#include "jobs.h"

#define RMS_NORM(x) x " * rsqrt(mean(" x " * " x ", axis=-1) + 1e-5) * g"
#define NORMALIZED(axes) "(x - mean(x, axis=" axes ")) * rsqrt(var(x, axis=" axes ") + 1e-6) * g + b"
#define NHWC ":order=0,2,3,1"

static const struct {
    const char *label, *program, *tensors;
} operators[] = {
    /* clang-format off */
    {"prefill/embedding", "y = take(table, ids, axis=0)", "table=bf16[32064,3072] ids=i32[6000,1]"},
    {"prefill/rms_norm", "y = " RMS_NORM("x"), "x=bf16[6000,5120] g=bf16[5120]"},
    {"prefill/residual_rms_norm", "h = x + r; y = " RMS_NORM("h"), "x=bf16[6000,3584] r=bf16[6000,3584] g=bf16[3584] h=bf16"},
    {"prefill/head_norm", "y = " RMS_NORM("x"), "x=bf16[6000,40,128] g=bf16[128]"},
    {"prefill/rotary", "y = concat([a * cos_t - b * sin_t, b * cos_t + a * sin_t], axis=2)",
     "a=bf16[6000,28,64]:strides=3584,128,1 b=bf16[6000,28,64]:strides=3584,128,1 cos_t=bf16[6000,1,64] sin_t=bf16[6000,1,64]"},
    {"prefill/merge_heads", "y = x", "x=f16[4,1500,20,64]:order=0,2,1,3"},
    {"prefill/causal_softmax", "y = softmax(where(index(s, 2) <= index(s, 1), s * 0.088, -inf), axis=2)", "s=f16[20,1500,1500]"},
    {"prefill/gated_activation", "y = silu(a) * b", "a=bf16[3000,11008] b=bf16[3000,11008]"},
    {"prefill/quantize_tokens", "s = max(abs(x), axis=1) / 127; y = round(x / s)", "x=f16[6000,5120] s=f32 y=i8"},
    {"prefill/quantize_groups", "s = max(abs(x), axis=2) / 448; y = x / s", "x=bf16[6000,56,128] s=f32 y=f8e4m3"},
    {"prefill/route_experts", "y = softmax(x, axis=1)", "x=f32[48000,60]"},
    {"prefill/mix_experts", "y = sum(x * p, axis=1)", "x=bf16[3000,6,2048] p=bf16[3000,6,1]"},
    {"prefill/log_probabilities", "y = log_softmax(x, axis=1)", "x=bf16[1000,32064]"},
    {"decode/residual", "y = x + r", "x=bf16[16,5120] r=bf16[16,5120]"},
    {"decode/rms_norm", "y = " RMS_NORM("x"), "x=bf16[16,5120] g=bf16[5120]"},
    {"decode/gated_activation", "y = gelu_tanh(a) * b", "a=bf16[16,24576] b=bf16[16,24576]"},
    {"decode/attention_softmax", "y = softmax(s * 0.088, axis=2)", "s=f16[16,40,3001]"},
    {"decode/grow_cache", "y = concat([past, now], axis=2)", "past=f16[16,4,3000,128] now=f16[16,4,1,128]"},
    {"decode/cap_logits", "y = 30 * tanh(x / 30)", "x=f32[16,256000]"},
    {"decode/sample_softmax", "y = softmax(x * 1.25, axis=1)", "x=f32[16,128256]"},
    {"decode/greedy", "y = argmax(x, axis=1)", "x=f32[1,128256]"},
    {"encoder/layer_norm", "y = " NORMALIZED("-1"), "x=f16[96,384,1024] g=f16[1024] b=f16[1024]"},
    {"encoder/bias_gelu", "y = gelu(x + b)", "x=f16[24,577,4096] b=f16[4096]"},
    {"encoder/patch_softmax", "y = softmax(s, axis=-1)", "s=f16[48,16,257,257]"},
    {"encoder/window_softmax", "y = softmax(s + b, axis=-1)", "s=f16[2048,6,49,49] b=f16[6,49,49]"},
    {"encoder/class_token", "y = concat([token, x], axis=1)", "token=f16[128,1,1024]:strides=0,0,1 x=f16[128,256,1024]"},
    {"encoder/mean_pool", "y = sum(x * m, axis=1) / 384", "x=f16[96,384,1024] m=f16[96,384,1]"},
    {"encoder/unit_vectors", "y = x * rsqrt(sum(x * x, axis=1))", "x=f32[50000,384]"},
    {"vision/decode_images", "y = x * s + b", "x=u8[96,3,384,384]" NHWC " s=f16[3,1,1] b=f16[3,1,1] y=f16"},
    {"vision/batch_norm_relu", "y = relu(x * g + b)", "x=f16[96,512,28,28] g=f16[512,1,1] b=f16[512,1,1]"},
    {"vision/hard_swish", "y = x * clip(x + 3, 0, 6) / 6", "x=f16[192,672,14,14]"},
    {"vision/squeeze", "y = mean(x, axis=(2, 3))", "x=f16[192,672,14,14]"},
    {"vision/excite", "y = x * sigmoid(s)", "x=f16[192,672,14,14] s=f16[192,672,1,1]"},
    {"vision/squeeze_nhwc", "y = mean(x, axis=(2, 3))", "x=f16[96,144,56,56]" NHWC},
    {"vision/max_pool", "y = max(x, axis=(3, 5))", "x=f16[48,64,56,2,56,2]"},
    {"vision/channel_variance", "y = var(x, axis=(0, 2, 3))", "x=f16[96,512,28,28]"},
    {"vision/channel_norm", "y = " NORMALIZED("1"), "x=f16[96,384,28,28] g=f16[384,1,1] b=f16[384,1,1]"},
    {"vision/to_nchw", "y = x", "x=f16[96,144,56,56]" NHWC},
    {"vision/pixel_shuffle", "y = x", "x=f16[8,48,180,2,180,2]:order=0,1,3,5,2,4"},
    {"vision/skip_connection", "y = concat([a, b], axis=1)", "a=f16[8,640,64,64] b=f16[8,320,64,64]"},
    {"vision/skip_connection_nhwc", "y = concat([a, b], axis=1)", "a=f16[48,96,60,60]" NHWC " b=f16[48,48,60,60]" NHWC " y=f16" NHWC},
    {"vision/group_norm", "y = silu(" NORMALIZED("(2, 3)") ")", "x=f16[8,32,30,4096] g=f16[32,30,1] b=f16[32,30,1]"},
    {"vision/label_pixels", "y = argmax(x, axis=1)", "x=f16[4,19,512,1024] y=u8"},
    {"vision/box_distributions", "y = softmax(x, axis=2)", "x=f16[48,4,16,8400]"},
    {"vision/best_class", "y = max(x, axis=2)", "x=f16[48,8400,91]"},
    {"vision/boxes", "y = concat([centre, size, score], axis=1)", "centre=f32[3000000,2] size=f32[3000000,2] score=f32[3000000,1]"},
    {"training/gradient_norm", "y = sum(x * x)", "x=bf16[58720256] y=f32"},
    {"training/bias_gradient", "y = sum(x, axis=0)", "x=bf16[12000,5120]"},
    /* clang-format on */
};

wk_status model_operators(wk_arena *arena, const char **out) {
    wk_text text = {arena};
    for (int i = 0; i < WK_COUNT(operators); i++)
        wk_text_printf(&text, "%s \"%s\" %s\n", operators[i].label, operators[i].program,
                       operators[i].tensors);
    return wk_text_finish(&text, out);
}
