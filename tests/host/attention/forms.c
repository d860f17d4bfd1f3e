/* A job's inputs are whole numbers from -2 to 8, so the programs scale their lengths up and scores down. */
#include "forms.h"

#define Q(type) TENSOR("q", type, 2, 2, 3, 32)
#define CACHE(type) TENSOR("k", type, 2, 2, 75, 32), TENSOR("v", type, 2, 2, 75, 32)
#define N TENSOR("n", WK_I32, 2, 1, 1, 1)
#define O TENSOR("o", WK_F32, 2, 2, 3, 32)
#define USUAL Q(WK_BF16), CACHE(WK_BF16), O

#define SCORES "s = q @ k.mT / 64; "
#define ATTEND(score) "seen = n * 7 + 23; o = matmul(softmax(" score ", -1, length=seen), v, length=seen)"

const form attention_forms[] = {
    {"plain", SCORES ATTEND("s"), {USUAL, N}},
    {"empty rows", SCORES "o = matmul(softmax(s, -1, length=n * 0), v, length=n * 0)", {USUAL, N}},
    {"window, cap and bias",
     SCORES "t = arange(75); " ATTEND("where(t > n, 5 * tanh(s / 5) + bias + (t - n) * slope / 64, -inf)"),
     {USUAL, N, TENSOR("bias", WK_F16, 2, 1, 1, 75), TENSOR("slope", WK_F32, 2, 3, 1)}},
    {"sink, divided last",
     SCORES "m = maximum(max(s, -1), sink); e = exp(s - m); o = (e @ v) / (sum(e, -1) + exp(sink - m))",
     {USUAL, TENSOR("sink", WK_F32, 2, 3, 1)}},
    {"log_softmax and dropout",
     SCORES "o = (exp(log_softmax(s, -1)) * (keep > 1)) @ v + q",
     {USUAL, TENSOR("keep", WK_U8, 2, 2, 3, 75)}},
    {"a length on the softmax alone", SCORES "o = softmax(s, -1, length=n * 9) @ v", {USUAL, N}},
    {"as sums",
     "o = sum(v * softmax(sum(k * (q / 64), -1), -2), -2)",
     {TENSOR("q", WK_F32, 3, 1, 20), TENSOR("k", WK_F32, 3, 70, 20), TENSOR("v", WK_F32, 3, 70, 9),
      TENSOR("o", WK_F32, 3, 9)}},
    {"repeated heads",
     "shape = (2, 6, 75, 32); wide = (2, 2, 3, 75, 32)\n"
     "o = softmax(q @ reshape(broadcast_to(k[:, :, None], wide), shape).mT / 64, -1) @ "
     "reshape(broadcast_to(v[:, :, None], wide), shape)",
     {TENSOR("q", WK_F16, 2, 6, 1, 32), CACHE(WK_F16), TENSOR("o", WK_F16, 2, 6, 1, 32)}},
    {"causal tokens",
     "seen = n * 3 + 21 + arange(5)[:, None]\n"
     "o = matmul(softmax(q @ k[:, :, None].mT / 64, -1, length=seen), v[:, :, None], length=seen)",
     {TENSOR("q", WK_BF16, 2, 2, 4, 5, 32), CACHE(WK_BF16), TENSOR("n", WK_I64, 2, 1, 1, 1, 1),
      TENSOR("o", WK_F32, 2, 2, 4, 5, 32)}},
    {"pages of 7, in fp8 with scales",
     "k = transpose(reshape((kp * ks)[table], (2, -1, 2, 32)), (0, 2, 1, 3))\n"
     "v = transpose(reshape((vp * ks)[table], (2, -1, 2, 32)), (0, 2, 1, 3))\n" ATTEND("q @ k.mT / 512"),
     {Q(WK_BF16), TENSOR("kp", WK_F8E4M3, 9, 7, 2, 32), TENSOR("vp", WK_F8E5M2, 9, 7, 2, 32),
      TENSOR("ks", WK_F32, 9, 7, 2, 1), TENSOR("table", WK_I32, 2, 11), N, O}},
    {"four bits",
     "scale = cast(step / 3, bf16); k = reshape((bitcast(kq, u4) - 8) * scale + zero, (2, 2, 75, 32))\n"
     "v = reshape(bitcast(vq, i4) * scale, (2, 2, 75, 32))\n" ATTEND("q @ k.mT / 2048"),
     {Q(WK_F16), TENSOR("kq", WK_I8, 2, 2, 75, 2, 8), TENSOR("vq", WK_I8, 2, 2, 75, 2, 8),
      TENSOR("step", WK_BF16, 2, 2, 75, 2, 1), TENSOR("zero", WK_BF16, 2, 2, 75, 2, 1), N, O}},
    {"mxfp4 keys, 8-bit values",
     "k = reshape(bitcast(kq, f4e2m1) * bitcast(cast(ks + 120, u8), f8e8m0), (2, 2, 75, 32)); v = vq * "
     "vs\n" ATTEND("q @ k.mT"),
     {Q(WK_BF16), TENSOR("kq", WK_I8, 2, 2, 75, 2, 8), TENSOR("ks", WK_I8, 2, 2, 75, 2, 1),
      TENSOR("vq", WK_I8, 2, 2, 75, 32), TENSOR("vs", WK_F32, 2, 2, 75, 1), N, O}},
    {"turned queries, transposed keys, wide values",
     "o = softmax(concat([q[..., 8:], -q[..., :8]], -1) @ k / 64, -1) @ v",
     {TENSOR("q", WK_F32, 2, 16), TENSOR("k", WK_F16, 16, 40), TENSOR("v", WK_F16, 40, 300),
      TENSOR("o", WK_F32, 2, 300)}},
    {"the sum of exponentials too",
     SCORES "o = softmax(s, -1) @ v; lse = logsumexp(s, -1)",
     {USUAL, TENSOR("lse", WK_F32, 2, 2, 3)}},
    {0},
};

const form other_forms[] = {
    {"rounded weights", SCORES "o = cast(softmax(s, -1), bf16) @ v", {USUAL}},
    {"softmax over the queries", "o = softmax(q @ k[:, :, :3].mT / 64, -2) @ v[:, :, :3]", {USUAL}},
    {"two lengths", SCORES "o = matmul(softmax(s, -1, length=n * 9), v, length=n * 5)", {USUAL, N}},
    {"a length on the product alone", SCORES "o = matmul(softmax(s, -1), v, length=n * 5)", {USUAL, N}},
    {"the maximum of another score", SCORES "o = exp(s - max(s * 2, -1)) @ v", {USUAL}},
    {"weights that are no exponentials", SCORES "o = (softmax(s, -1) + 1) @ v", {USUAL}},
    {"squared weights", SCORES "o = softmax(s, -1) ** 2 @ v", {USUAL}},
    {"f64", SCORES "o = softmax(s, -1) @ v", {Q(WK_F64), CACHE(WK_F64), O}},
    {0},
};

const form *form_named(const char *name) {
    const form *found = attention_forms;
    while (found->name && strcmp(found->name, name) != 0)
        found++;
    assert_non_null(found->name);
    return found;
}

size_t tensor_count(const form *of) {
    size_t count = 0;
    while (of->tensors[count].name)
        count++;
    return count;
}

void check_form(wk_context *context, const form *of, const char *options, int shift) {
    job j;
    wk_plan *plan;
    job_start(&j, context, of->program, of->tensors, tensor_count(of), shift);
    assert_ok(wk_plan_create(context, of->program, j.tensors, tensor_count(of), options, &plan));
    for (int run = 0; run < 2; run++) {
        job_reset(&j);
        if (wk_plan_run(plan, j.data, NULL) != WK_OK || !job_is_right(&j, NULL))
            fail_msg("%s, with '%s': %s", of->name, options, wk_last_error());
    }
    wk_plan_destroy(plan);
    job_end(&j);
}
