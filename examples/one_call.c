/* The three one-call operators: join two matrices, apply ReLU in place, and sum each row.
 * With no GPU, run it with WAVEKIT_DEVICE=cpu. */
#include <stdio.h>
#include <wavekit.h>

int main(void) {
    float values[] = {1, -2, 3, 4, /* b: */ 10, -20}, sums[2];
    wk_context *context = NULL;
    void *memory = NULL;
    int failed = wk_context_create(NULL, &context) || wk_alloc(context, 14 * sizeof(float), &memory);
    if (!failed) {
        float *const base = memory;
        const wk_tensor parts[] = {{"a", base, WK_F32, 2, (int64_t[]){2, 2}},
                                   {"b", base + 4, WK_F32, 2, (int64_t[]){2, 1}}};
        const wk_tensor joined = {"joined", base + 6, WK_F32, 2, (int64_t[]){2, 3}};
        const wk_tensor totals = {"totals", base + 12, WK_F32, 1, (int64_t[]){2}};
        failed = wk_upload(context, base, values, sizeof values) ||
                 wk_concat(context, parts, 2, 1, &joined, NULL) ||
                 wk_pointwise(context, WK_FN_RELU, &joined, 1, &joined, NULL) ||
                 wk_reduce(context, WK_REDUCE_SUM, &joined, (int32_t[]){1}, 1, &totals, NULL) ||
                 wk_download(context, sums, totals.data, sizeof sums);
    }
    if (failed)
        fprintf(stderr, "%s\n", wk_last_error());
    else
        printf("%g %g\n", sums[0], sums[1]);
    wk_free(context, memory);
    wk_context_destroy(context);
    return failed || sums[0] != 11 || sums[1] != 7;
}
