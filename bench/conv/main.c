/* Times a lone conv1x1 beside a direct cuBLAS call and cuDNN, and cuDNN's 3x3 convolutions in both layouts,
 * which is the evidence for wk_advise_conv_layout. It prints Markdown tables, in microseconds. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "elements.h"
#include "plan/context.h"
#include "problem.h"
#include "reference.h"

static const conv_shape shapes_1x1[] = {
    {"board", 64, 19, 128, 128},     {"board", 64, 19, 256, 256},      {"board", 64, 19, 384, 192},
    {"board", 64, 19, 512, 512},     {"board", 64, 19, 768, 768},      {"board", 1, 19, 384, 384},
    {"ResNet-50", 32, 56, 256, 64},  {"ResNet-50", 32, 56, 64, 256},   {"ResNet-50", 32, 28, 512, 128},
    {"ResNet-50", 32, 28, 128, 512}, {"ResNet-50", 32, 14, 1024, 256}, {"ResNet-50", 32, 14, 256, 1024},
    {"ResNet-50", 32, 7, 2048, 512}, {"ResNet-50", 32, 7, 512, 2048},
};
static const conv_shape shapes_3x3[] = {
    {"board", 64, 19, 256, 256}, {"ResNet-50", 32, 56, 64, 64}, {"ResNet-50", 32, 14, 256, 256}};

typedef struct {
    wk_context *context;
    vendor_libraries libraries;
    int failures;
} bench;

/* Values of -1, 0 and 1 add up exactly in any order, so results can be compared bit for bit. */
static wk_status fill_inputs(const conv_problem *p) {
    const size_t size = wk_dtype_size(p->dtype);
    char values[3][sizeof(float)];
    for (int i = 0; i < 3; i++)
        wk_element_store(values[i], p->dtype, (wk_constant){.real = i - 1}, WK_F32);
    char *const inputs = malloc(p->y_at);
    if (!inputs)
        return wk_out_of_memory();
    uint64_t seed = 1;
    for (size_t at = 0; at < p->y_at; at += size)
        memcpy(inputs + at, values[wk_random(&seed) % 3], size);
    const wk_status status = wk_device_upload(p->rotation.device, p->rotation.memory, inputs, p->y_at);
    free(inputs);
    return status == WK_OK ? wk_rotation_spread(&p->rotation) : status;
}

static wk_status create_problem(const bench *b, conv_shape s, int window, wk_dtype dtype, conv_problem *out) {
    const int64_t size = (int64_t)wk_dtype_size(dtype), positions = (int64_t)s.batch * s.side * s.side;
    *out = (conv_problem){s, window, dtype};
    out->w_at = (size_t)wk_round_up(size * positions * s.channels, WK_BUFFER_ALIGNMENT);
    out->y_at =
        out->w_at + (size_t)wk_round_up(size * s.filters * s.channels * window * window, WK_BUFFER_ALIGNMENT);
    out->y_bytes = (size_t)(size * positions * s.filters);
    const size_t bytes = out->y_at + out->y_bytes;
    WK_TRY(wk_rotation_create(b->context->device, bytes, bytes, &out->rotation));
    return fill_inputs(out);
}

typedef struct {
    const conv_problem *problem;
    wk_plan *plan;
} wavekit_call;

static wk_status run_wavekit(void *argument, char *set, void *stream) {
    const wavekit_call *const call = argument;
    return wk_plan_run(call->plan, (void *[]){set, set + call->problem->w_at, set + call->problem->y_at},
                       stream);
}

static wk_status time_wavekit(wk_context *context, const conv_problem *p, double *out) {
    const int64_t n = p->shape.batch, side = p->shape.side, c = p->shape.channels, k = p->shape.filters;
    const int64_t x_strides[] = {side * side * c, 1, side * c, c},
                  y_strides[] = {side * side * k, 1, side * k, k};
    const wk_tensor tensors[] = {
        {"x", NULL, p->dtype, 4, (int64_t[]){n, c, side, side}, p->nhwc ? x_strides : NULL},
        {"w", NULL, p->dtype, 2, (int64_t[]){k, c}},
        {"y", NULL, p->dtype, 4, (int64_t[]){n, k, side, side}, p->nhwc ? y_strides : NULL},
    };
    wavekit_call call = {p};
    WK_TRY(wk_plan_create(context, "y = conv1x1(x, w)", tensors, WK_COUNT(tensors), NULL, &call.plan));
    const wk_status status = wk_measure(&p->rotation, run_wavekit, &call, out);
    wk_plan_destroy(call.plan);
    return status;
}

/* Takes the first set's result, and clears it for the next library. */
static wk_status take_result(const conv_problem *p, char *to) {
    WK_TRY(wk_device_download(p->rotation.device, to, p->rotation.memory + p->y_at, p->y_bytes));
    return wk_device_zero(p->rotation.device, p->rotation.memory + p->y_at, p->y_bytes);
}

static wk_status race(const bench *b, const conv_problem *p, char *results, double *ours, double *theirs) {
    WK_TRY(time_wavekit(b->context, p, ours));
    WK_TRY(take_result(p, results));
    WK_TRY(time_cublas(&b->libraries, p, theirs));
    WK_TRY(take_result(p, results + p->y_bytes));
    if (memcmp(results, results + p->y_bytes, p->y_bytes) != 0)
        return wk_fail(WK_ERROR_DEVICE, "wavekit's result is not cuBLAS's");
    return WK_OK;
}

/* A failure leaves its times at NaN, and the other rows are still measured. */
static bool succeeded(bench *b, wk_status status) {
    if (status != WK_OK)
        fprintf(stderr, "conv: %s\n", wk_last_error());
    b->failures += status != WK_OK;
    return status == WK_OK;
}

static void print_shape(conv_shape s) {
    printf("| %s | %d x %d x %d | %d to %d |", s.name, s.batch, s.side, s.side, s.channels, s.filters);
}

static void print_1x1(bench *b, conv_shape shape) {
    conv_problem p;
    const bool created = succeeded(b, create_problem(b, shape, 1, WK_F16, &p));
    char *const results = created ? malloc(2 * p.y_bytes) : NULL;
    if (created && !results)
        succeeded(b, wk_out_of_memory());
    for (int nhwc = 1; results && nhwc >= 0; nhwc--) {
        double wavekit = NAN, cublas = NAN, cudnn = NAN;
        p.nhwc = nhwc;
        succeeded(b, race(b, &p, results, &wavekit, &cublas));
        succeeded(b, time_cudnn(&b->libraries, &p, &cudnn));
        print_shape(shape);
        printf(" %s | %.1f | %.1f | %.3f | %.1f |\n", nhwc ? "NHWC" : "NCHW", 1e6 * wavekit, 1e6 * cublas,
               wavekit / cublas, 1e6 * cudnn);
    }
    free(results);
    wk_rotation_destroy(&p.rotation);
}

static void print_3x3(bench *b, conv_shape shape, wk_dtype dtype) {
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

static void print_tables(bench *b) {
    static const wk_dtype types[] = {WK_F16, WK_BF16, WK_F32};
    printf("%s\n\n", wk_device_props_of(b->context->device)->name);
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
    bench b = {0};
    if (succeeded(&b, wk_context_create("cuda:0", &b.context))) {
        if (succeeded(&b, open_vendor_libraries(&b.libraries)))
            print_tables(&b);
        close_vendor_libraries(&b.libraries);
    }
    wk_context_destroy(b.context);
    return b.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
