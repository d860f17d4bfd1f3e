/* Times a lone conv1x1 beside a direct cuBLAS call and cuDNN, and cuDNN's 3x3 convolutions in both layouts,
 * which is the evidence for wk_advise_conv_layout. It prints Markdown tables, in microseconds. */
#include <math.h>
#include <stdio.h>

#include "base/numbers.h"
#include "problem.h"

static const conv_shape shapes_1x1[] = {
    {"board", 64, 19, 128, 128},     {"board", 64, 19, 256, 256},      {"board", 64, 19, 384, 192},
    {"board", 64, 19, 512, 512},     {"board", 64, 19, 768, 768},      {"board", 1, 19, 384, 384},
    {"ResNet-50", 32, 56, 256, 64},  {"ResNet-50", 32, 56, 64, 256},   {"ResNet-50", 32, 28, 512, 128},
    {"ResNet-50", 32, 28, 128, 512}, {"ResNet-50", 32, 14, 1024, 256}, {"ResNet-50", 32, 14, 256, 1024},
    {"ResNet-50", 32, 7, 2048, 512}, {"ResNet-50", 32, 7, 512, 2048},
};
static const conv_shape shapes_3x3[] = {
    {"board", 64, 19, 256, 256}, {"ResNet-50", 32, 56, 64, 64}, {"ResNet-50", 32, 14, 256, 256}};

static wk_status race(const conv_bench *b, const conv_problem *p, double *ours, double *theirs) {
    const int64_t n = p->shape.batch, side = p->shape.side, c = p->shape.channels, k = p->shape.filters;
    const int64_t x_strides[] = {side * side * c, 1, side * c, c},
                  y_strides[] = {side * side * k, 1, side * k, k};
    const wk_tensor tensors[] = {
        {"x", NULL, p->dtype, 4, (int64_t[]){n, c, side, side}, p->nhwc ? x_strides : NULL},
        {"w", NULL, p->dtype, 2, (int64_t[]){k, c}},
        {"y", NULL, p->dtype, 4, (int64_t[]){n, k, side, side}, p->nhwc ? y_strides : NULL},
    };
    wk_plan *plan;
    WK_TRY(wk_plan_create(b->context, "y = conv1x1(x, w)", tensors, WK_COUNT(tensors), NULL, &plan));
    const wk_status status = race_cublas(b, p, plan, ours, theirs);
    wk_plan_destroy(plan);
    return status;
}

static void print_shape(conv_shape s) {
    printf("| %s | %d x %d x %d | %d to %d |", s.name, s.batch, s.side, s.side, s.channels, s.filters);
}

static void print_1x1(conv_bench *b, conv_shape shape) {
    conv_problem p;
    const bool created = succeeded(b, create_problem(b, shape, 1, WK_F16, &p));
    for (int nhwc = 1; created && nhwc >= 0; nhwc--) {
        double wavekit = NAN, cublas = NAN, cudnn = NAN;
        p.nhwc = nhwc;
        succeeded(b, race(b, &p, &wavekit, &cublas));
        succeeded(b, time_cudnn(&b->libraries, &p, &cudnn));
        print_shape(shape);
        printf(" %s | %.1f | %.1f | %.3f | %.1f |\n", nhwc ? "NHWC" : "NCHW", 1e6 * wavekit, 1e6 * cublas,
               wavekit / cublas, 1e6 * cudnn);
    }
    wk_rotation_destroy(&p.rotation);
}

static void print_3x3(conv_bench *b, conv_shape shape, wk_dtype dtype) {
    conv_problem p;
    double seconds[] = {NAN, NAN};
    const bool created = succeeded(b, create_problem(b, shape, 3, dtype, &p));
    for (int nhwc = 0; created && nhwc < 2; nhwc++) {
        p.nhwc = nhwc;
        succeeded(b, time_cudnn(&b->libraries, &p, &seconds[nhwc]));
    }
    print_shape(shape);
    printf(" %s | %.1f | %.1f | %.2f |\n", wk_dtype_name(dtype), 1e6 * seconds[1], 1e6 * seconds[0],
           seconds[0] / seconds[1]);
    wk_rotation_destroy(&p.rotation);
}

static void print_tables(conv_bench *b) {
    static const wk_dtype types[] = {WK_F16, WK_BF16, WK_F32};
    printf("| 1x1, f16 | Positions | Channels | Layout | wavekit | cuBLAS | wavekit / cuBLAS | cuDNN |\n"
           "|---|---|---|---|---|---|---|---|\n");
    for (int i = 0; i < WK_COUNT(shapes_1x1); i++)
        print_1x1(b, shapes_1x1[i]);
    printf("\n| 3x3, cuDNN | Positions | Channels | Type | NHWC | NCHW | NCHW / NHWC "
           "|\n|---|---|---|---|---|---|---|\n");
    for (int type = 0; type < WK_COUNT(types); type++)
        for (int i = 0; i < WK_COUNT(shapes_3x3); i++)
            print_3x3(b, shapes_3x3[i], types[type]);
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    conv_bench b;
    if (open_bench(&b))
        print_tables(&b);
    return close_bench(&b);
}
