/* A small problem for every algorithm, and for each of their ways that has instructions or fences of its own.
 * The sizes are odd, so that edges are met too. */
#include "base/numbers.h"
#include "survey.h"

#define SOFTMAX "\"y = softmax(x, axis=1)\" "
#define LINEAR "\"y = x @ w.T\" "
#define ATTENTION "\"y = matmul(softmax(q @ k.mT * 0.125, -1, length=n), v, length=n)\" "
#define NORM_THEN_PRODUCTS                                                                 \
    "\"n = cast(x * rsqrt(mean(x * x, axis=1) + 1e-5), bf16); y = n @ w.T; z = n @ u.T\" " \
    "x=bf16[2,512] w=bf16[64,512] u=bf16[48,512]"
#define CHANNELS_LAST ":order=0,2,3,1"

const check checks[] = {
    /* clang-format off */
    {"pointwise:*", "\"y = gelu(x + b)\" x=bf16[33,1001] b=bf16[1001]"},
    {"pointwise:*", "\"y = prelu(x, s)\" x=f16[5,9,64] s=f16[9,1]"},
    {"pointwise:*", "\"y = x * 300; z = x * 200\" x=f32[4096] y=f8e4m3 z=f8e4m3fnuz"},
    {"transpose:*", "\"y = x * 2\" x=f16[129,257]:order=1,0"},
    {"planes:*", "\"y = x[:, arange(32) // 2][..., arange(32) // 2]\" x=f16[67,16,16]"},
    {"block_tile:*", "\"y = concat([a, b], axis=1)\" a=u8[5001,3] b=u8[5001,8]"},
    {"simple:*", "\"y = concat([a, relu(b)], axis=1)\" a=f16[19,512] b=f16[19,264]"},
    {"subwave:*", SOFTMAX "x=f16[300,96]"},
    {"block:*", "\"y = (x - mean(x, axis=1)) * rsqrt(var(x, axis=1) + 1e-5)\" x=bf16[7,4104]"},
    {"large_block:*", "\"y = argmax(x, axis=1)\" x=f32[3,20001]"},
    {"columns:*", "\"y = var(x, axis=0)\" x=f32[99,520]"},
    {"staged:*", SOFTMAX "x=f16[301,37]"},
    {"cluster:*", SOFTMAX "x=f32[2,40000]"},
    {"split:*last_block*", SOFTMAX "x=f32[2,70001]"},
    {"split:*two_launches*", "\"y = argmin(x, axis=1)\" x=f16[2,70001]"},
    {"split:*atomic*", "\"y = sum(x, axis=1)\" x=f32[2,70001] --options=deterministic=0"},
    {"split:*folded*", "\"y = max(x, axis=0)\" x=f32[20001,3]"},
    {"one_pass:*", "\"y = sum(softmax(x, axis=1) * v, axis=1)\" x=f32[3,70000] v=f32[3,70000]"},
    {"nest:*", "\"y = max(x, axis=1); z = max(x, axis=0)\" x=f32[300,256]"},
    {"windows:*", "\"y = max(window(pad(x, 2, 1, 1, -inf), 2, 3), -1)\" x=f16[2,16,33,5]" CHANNELS_LAST},
    {"few_rows:*", LINEAR "x=bf16[3,512] w=bf16[70,512]"},
    {"few_rows:*", LINEAR "x=f16[16,256] w=f8e4m3[48,256] y=f16"},
    {"few_rows:*", "\"y = x @ reshape((bitcast(w, u4) - 8) * s, (40, -1)).T\" x=bf16[2,512] w=u8[40,4,64] s=bf16[40,4,1] y=bf16"},
    {"bundle:*", NORM_THEN_PRODUCTS},
    {"unbundled*", NORM_THEN_PRODUCTS},
    {"many_rows:tiled_product*", LINEAR "x=bf16[100,256] w=bf16[72,256]"},
    {"attention:*", ATTENTION "q=bf16[2,4,64] k=bf16[2,300,64] v=bf16[2,300,64] n=i32[2,1,1]:range=200,300"},
    {"attention:*", ATTENTION "q=f16[1,8,128] k=f8e4m3[1,130,128] v=f8e4m3[1,130,128] n=i32[1,1,1]:range=100,130 y=f16"},
    {"dot:*", "\"y = conv1x1(x, w)\" x=f16[1,512] w=f16[100,512]"},
    {"tiled_product:*", "\"y = conv1x1(x, w)\" x=f16[2,24,9,9]" CHANNELS_LAST " w=f16[40,24]"},
    {"blas*", "\"y = conv1x1(x, w)\" x=f16[2,64,16,16]" CHANNELS_LAST " w=f16[128,64] y=f16" CHANNELS_LAST},
    {"held:*sort*", "\"y = argsort(x, 1)\" x=f32[9,200]"},
    {"held:*pick*", "\"y = argtopk(x, 8, 1)\" x=f32[37,128]"},
    {"chain:*", "\"y = softmax(topk(x, 8, 1), 1)\" x=f32[37,128]"},
    {"select:*", "\"y = argtopk(x, 20, 1)\" x=f32[3,9001]"},
    {"radix_sort:*", "\"y = argsort(x, 1)\" x=f16[2,20001]"},
    {"threshold:*", "\"y = kth_largest(x, 900, 1)\" x=f32[2,20001]"},
    {"scan:*", "\"y = cumsum(x, 1)\" x=i32[2,50001]"},
    {"scatter:*", "\"y = scatter_sum(x, ids, 1, 50)\" x=f32[2,5001] ids=i32[2,5001]:range=0,49"},
    /* clang-format on */
};
const int check_count = WK_COUNT(checks);
