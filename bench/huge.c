/* Checks tensors whose indices or byte offsets pass BITS bits. For the default, 32, it needs 17 GiB.
 * Element i of x is i % 251. The device compares every element, and the host some. */
#include <inttypes.h>
#include <math.h>

#include "serving.h"

enum { PERIOD = 251 };

typedef struct {
    wk_context *context;
    wk_dtype dtype;
    int64_t count;
    char *x, *y, *p;
    int64_t *result;
} huge;

static void evaluate(const huge *h, const char *program, const wk_tensor *tensors, size_t count) {
    MUST(wk_evaluate(h->context, program, tensors, count, NULL, NULL));
}

static int64_t result_of(const huge *h) {
    int64_t result;
    MUST(wk_download(h->context, &result, h->result, sizeof result));
    return result;
}

static void expect(const huge *h, const char *what, int64_t got, int64_t wanted) {
    MUST(got == wanted ? WK_OK
                       : wk_fail(WK_ERROR_DEVICE, "%s of %" PRId64 " %s gave %" PRId64 ", not %" PRId64, what,
                                 h->count, wk_dtype_name(h->dtype), got, wanted));
}

static int64_t element_at(const huge *h, const char *data, int64_t at) {
    union {
        uint8_t narrow;
        int32_t wide;
    } element;
    MUST(wk_download(h->context, &element, data + at * (int64_t)wk_dtype_size(h->dtype),
                     wk_dtype_size(h->dtype)));
    return h->dtype == WK_U8 ? element.narrow : element.wide;
}

/* Element i is (i + turn) % count % PERIOD + more. */
static void expect_pattern(const huge *h, const char *what, char *data, int64_t turn, int64_t more) {
    evaluate(
        h,
        "t = index(y, 0) + host(turn); r = sum(y != where(t < host(n), t, t - host(n)) % 251 + host(more))",
        TENSORS(TENSOR_AT("y", data, h->dtype, h->count), TENSOR_AT("turn", &turn, WK_I64, 1),
                TENSOR_AT("n", (void *)&h->count, WK_I64, 1), TENSOR_AT("more", &more, WK_I64, 1),
                TENSOR_AT("r", h->result, WK_I64, 1)));
    expect(h, what, result_of(h), 0);
    for (int64_t edge = 1; edge / 2 < h->count; edge *= 2)
        for (int64_t at = wk_min(edge, h->count - 1) - 1, end = at + 2; at < end; at++)
            expect(h, what, element_at(h, data, at), (at + turn) % h->count % PERIOD + more);
}

static int64_t times_met(const huge *h, int value) { return (h->count + PERIOD - 1 - value) / PERIOD; }

static void check_softmax(const huge *h, wk_tensor x, wk_tensor r) {
    const wk_tensor p = TENSOR_AT("p", h->p, WK_BF16, h->count);
    double total = 0;
    for (int value = 0; value < PERIOD; value++)
        total += (double)times_met(h, value) * exp(value / 64.0);
    MUST(wk_device_zero(h->context->device, h->p, 2 * (size_t)h->count));
    evaluate(h, "p = softmax(x / 64)", TENSORS(x, p));
    evaluate(h, "r = sum(abs(p * host(total) / exp(x / 64) - 1) < 0.01)",
             TENSORS(x, p, TENSOR_AT("total", &(float){(float)total}, WK_F32, 1), r));
    expect(h, "the count of right elements in softmax", result_of(h), h->count);
}

static void check(const huge *h) {
    const wk_tensor x = TENSOR_AT("x", h->x, h->dtype, h->count),
                    y = TENSOR_AT("y", h->y, h->dtype, h->count);
    const wk_tensor r = TENSOR_AT("r", h->result, WK_I64, 1);
    const int64_t size = (int64_t)wk_dtype_size(h->dtype), cut = h->count / 3;
    evaluate(h, "x = index(x, 0) % 251", TENSORS(x));
    evaluate(h, "y = x + 3", TENSORS(x, y));
    expect_pattern(h, "pointwise", h->y, 0, 3);

    evaluate(h, "y = concat([tail, head], 0)",
             TENSORS(TENSOR_AT("head", h->x, h->dtype, cut),
                     TENSOR_AT("tail", h->x + cut * size, h->dtype, h->count - cut), y));
    expect_pattern(h, "concat", h->y, cut, 0);

    int64_t sum = 0;
    for (int value = 0; value < PERIOD; value++)
        sum += value * times_met(h, value);
    evaluate(h, "r = sum(x)", TENSORS(x, r));
    expect(h, "sum", result_of(h), sum);
    check_softmax(h, x, r);

    MUST(wk_upload(h->context, h->x + (h->count - 1) * size, &(uint8_t){255}, 1));
    evaluate(h, "r = argmax(x)", TENSORS(x, r));
    expect(h, "argmax", result_of(h), h->count - 1);
    printf("%11" PRId64 " %-3s: pointwise, concat, sum, softmax and argmax are right\n", h->count,
           wk_dtype_name(h->dtype));
    fflush(stdout);
}

int main(int argc, char **argv) {
    check_usage(argc, argv, 2, "huge [DEVICE [BITS]]");
    const int64_t limit = (int64_t)1 << (argc > 2 ? parse_number(argv[2], "BITS", 10, 34) : 32);
    huge h;
    MUST(wk_context_create(argc > 1 ? argv[1] : NULL, &h.context));
    const size_t bytes = (size_t)limit + 1024;
    h.x = zeros(h.context, bytes);
    h.y = zeros(h.context, bytes);
    h.p = zeros(h.context, 2 * bytes);
    h.result = zeros(h.context, sizeof *h.result);
    /* In the last case the indices are small, and only the bytes pass the limit. */
    const int64_t counts[] = {limit / 2 - 1, limit / 2, limit + 1, limit / 4 + 100};
    for (int i = 0; i < WK_COUNT(counts); i++) {
        h.count = counts[i];
        h.dtype = i + 1 < WK_COUNT(counts) ? WK_U8 : WK_I32;
        check(&h);
    }
    void *const owned[] = {h.x, h.y, h.p, h.result};
    for (int i = 0; i < WK_COUNT(owned); i++)
        wk_free(h.context, owned[i]);
    wk_context_destroy(h.context);
    return EXIT_SUCCESS;
}
