/* What calls cost, as ratios within one run. The emulator only shows that it works. */
#include <math.h>

#include "device/backend.h"
#include "device/gpu/gpu.h"
#include "serving.h"
#include "tune/measure.h"

enum { MOST_ROUNDS = 101, ELEMENTS = 1024 };

typedef struct {
    wk_context *context;
    void *stream;
    int rounds, calls; /* a round's calls are few enough never to fill the driver's queue */
} bench;

typedef struct {
    const bench *b;
    wk_plan *plan, *resizable;
    wk_tensor tensors[3];
    void *data[3];
    uint64_t words[16];
} launches;

static wk_status launch_bare(launches *l) {
    wk_device *const device = l->b->context->device;
    const wk_step *const step = l->plan->variants->steps.steps;
    wk_function *const function = l->plan->variants->kernels[0]->function;
    if (!is_gpu(l->b->context))
        return wk_device_launch(device, function, &(wk_launch){(uint32_t)step->grid, (uint32_t)step->block},
                                l->words, sizeof *l->words * (size_t)(step->word_count + 1), l->b->stream);
    const wk_gpu *const gpu = device->state;
    const int error = gpu->api.launch(function, (unsigned)step->grid, 1, 1, (unsigned)step->block, 1, 1, 0,
                                      l->b->stream, (void *[]){l->words}, NULL);
    return error ? wk_gpu_check(gpu, error, "launch") : WK_OK;
}

static wk_status launch_plan(launches *l) { return wk_plan_run(l->plan, l->data, l->b->stream); }

static wk_status launch_one_call(launches *l) {
    return wk_pointwise(l->b->context, WK_FN_ADD, l->tensors, 2, &l->tensors[2], l->b->stream);
}

static wk_status launch_resized(launches *l) {
    return wk_plan_run_resized(l->resizable, l->tensors, NULL, 0, l->b->stream);
}

/* It runs with the device current, as a runtime's thread has it. */
static wk_status time_launches(void *argument) {
    launches *const l = argument;
    const struct {
        const char *name;
        wk_status (*call)(launches *);
    } ways[] = {{"bare launch", launch_bare},
                {"wk_plan_run", launch_plan},
                {"wk_pointwise", launch_one_call},
                {"wk_plan_run_resized", launch_resized}};
    double times[WK_COUNT(ways)][MOST_ROUNDS];
    for (int round = 0; round < l->b->rounds; round++) {
        for (int way = 0; way < WK_COUNT(ways); way++) {
            const double start = now();
            for (int call = 0; call < l->b->calls; call++)
                WK_TRY(ways[way].call(l));
            times[way][round] = (now() - start) / l->b->calls;
            WK_TRY(wk_synchronize(l->b->context, l->b->stream));
        }
    }
    for (int way = 0; way < WK_COUNT(ways); way++)
        printf("%-20s %7.2f us on the host  %.2fx\n", ways[way].name, 1e6 * median(times[way], l->b->rounds),
               median(times[way], l->b->rounds) / median(times[0], l->b->rounds));
    return WK_OK;
}

static void launch(const bench *b) {
    launches l = {b, .tensors = {TENSOR("a", WK_I32, ELEMENTS), TENSOR("b", WK_I32, ELEMENTS),
                                 TENSOR("y", WK_I32, ELEMENTS)}};
    int32_t numbers[ELEMENTS];
    for (int i = 0; i < ELEMENTS; i++)
        numbers[i] = i;
    for (int i = 0; i < 3; i++) {
        l.tensors[i].data = l.data[i] = zeros(b->context, sizeof numbers);
        MUST(wk_upload(b->context, l.data[i], numbers, sizeof numbers));
    }
    MUST(wk_plan_create(b->context, "y = a + b", l.tensors, 3, NULL, &l.plan));
    MUST(wk_plan_create(b->context, "y = a + b", l.tensors, 3, "dynamic=1", &l.resizable));
    const wk_step *const step = l.plan->variants->steps.steps;
    for (int i = 0; i < wk_min(step->word_count, WK_COUNT(l.words)); i++)
        l.words[i] = (uint64_t)step->words[i].value +
                     (step->words[i].kind == WK_WORD_ADDRESS ? (uintptr_t)l.data[step->words[i].buffer] : 0);
    MUST(wk_device_call(b->context->device, time_launches, &l));
    MUST(wk_download(b->context, numbers, l.data[2], sizeof numbers));
    for (int i = 0; i < ELEMENTS; i++)
        MUST(numbers[i] == 2 * i ? WK_OK : wk_fail(WK_ERROR_DEVICE, "element %d of the sum is wrong", i));
    wk_plan_destroy(l.plan);
    wk_plan_destroy(l.resizable);
    for (int i = 0; i < 3; i++)
        wk_free(b->context, l.data[i]);
}

static double time_norm_plan(wk_context *context, int64_t batch, int *compiled) {
    wk_plan *plan;
    const double start = now();
    MUST(wk_plan_create(context, "y = x * rsqrt(mean(x * x, axis=-1) + 1e-6) * w",
                        TENSORS(TENSOR("x", WK_F16, batch, 4096), TENSOR("w", WK_F16, 4096),
                                TENSOR("y", WK_F16, batch, 4096)),
                        NULL, &plan));
    const double time = now() - start;
    *compiled += plan->variants->compiled;
    wk_plan_destroy(plan);
    return time;
}

static void planning(const bench *b) {
    enum { BATCH = 3000, CONTEXTS = 5 };
    double times[MOST_ROUNDS];
    int compiled = 0;
    time_norm_plan(b->context, BATCH, &compiled);
    compiled = 0;
    for (int i = 0; i < MOST_ROUNDS; i++)
        times[i] = time_norm_plan(b->context, BATCH + 1 + i, &compiled);
    printf("planning a new batch %7.1f us\n", 1e6 * median(times, MOST_ROUNDS));
    for (int i = 0; i < CONTEXTS; i++) {
        wk_context *fresh;
        MUST(wk_context_create(wk_device_spec(b->context->device), &fresh));
        times[i] = time_norm_plan(fresh, BATCH, &compiled);
        wk_context_destroy(fresh);
    }
    printf("planning from disk   %7.2f ms\n", 1e3 * median(times, CONTEXTS));
    MUST(compiled ? wk_fail(WK_ERROR_COMPILE, "%d of these plans missed the cache", compiled) : WK_OK);
}

/* Each branch has tensors of its own, and a length of its own, so that no two fuse. */
typedef struct {
    const char *title, *statement; /* with # for the branch's number */
    int branches;
    int64_t rows, columns;
} branching;

enum { MOST_BRANCHES = 4 };

static wk_plan *plan_branches(const bench *b, const branching *shape, const char *options) {
    static const char *const names[] = {"x0", "y0", "x1", "y1", "x2", "y2", "x3", "y3"};
    char program[1024] = "", *end = program;
    wk_tensor tensors[2 * MOST_BRANCHES];
    int64_t lengths[MOST_BRANCHES][2];
    for (int i = 0; i < 2 * shape->branches; i++) {
        lengths[i / 2][0] = (is_gpu(b->context) ? shape->rows : 8) + i / 2;
        lengths[i / 2][1] = is_gpu(b->context) ? shape->columns : 8;
        tensors[i] = (wk_tensor){names[i], NULL, WK_F32, 2, lengths[i / 2]};
        for (const char *at = shape->statement; i % 2 && *at; at++)
            *end++ = (char)(*at == '#' ? '0' + i / 2 : *at);
    }
    wk_plan *plan;
    MUST(wk_plan_create(b->context, program, tensors, 2 * (size_t)shape->branches, options, &plan));
    return plan;
}

static double time_runs(const bench *b, wk_plan *plan, void *const *data, bool captured) {
    wk_device *const device = b->context->device;
    const int runs = b->calls / 10 + 1, rounds = b->rounds / 5 + 1;
    wk_recording *recording = NULL;
    if (captured) {
        MUST(wk_device_capture_begin(device, b->stream));
        for (int run = 0; run < runs; run++)
            MUST(wk_plan_run(plan, data, b->stream));
        MUST(wk_device_capture_end(device, b->stream, &recording));
    }
    double times[MOST_ROUNDS];
    for (int round = 0; round < rounds; round++) {
        const double start = now();
        for (int run = 0; run < (captured ? 1 : runs); run++)
            MUST(captured ? wk_device_recording_launch(device, recording, b->stream)
                          : wk_plan_run(plan, data, b->stream));
        MUST(wk_synchronize(b->context, b->stream));
        times[round] = (now() - start) / runs;
    }
    wk_device_recording_destroy(device, recording);
    return median(times, rounds);
}

static void streams(const bench *b) {
    static const char chain[] = "y# = x# - mean(softmax(x#, 1), 0);", single[] = "y# = softmax(x#, 1);";
    const branching shapes[] = {{"4 small chains", chain, 4, 64, 1024},
                                {"4 small kernels", single, 4, 64, 1024},
                                {"2 tiny kernels", single, 2, 4, 1024},
                                {"4 medium chains", chain, 4, 512, 1024},
                                {"2 large kernels", single, 2, 16384, 1024}};
    const char *const options[] = {"streams=1", "streams=0", "streams=4"};
    void *data[2 * MOST_BRANCHES];
    for (int i = 0; i < WK_COUNT(data); i++)
        data[i] = zeros(b->context, is_gpu(b->context) ? (size_t)(16384 + MOST_BRANCHES) * 1024 * 4 : 4096);
    for (const branching *shape = shapes; shape < shapes + WK_COUNT(shapes); shape++) {
        for (int captured = 0; captured <= is_gpu(b->context); captured++) {
            double times[WK_COUNT(options)];
            int chosen = 0;
            for (int i = 0; i < WK_COUNT(options); i++) {
                wk_plan *const plan = plan_branches(b, shape, options[i]);
                const wk_schedule *const schedule = &plan->variants->schedule;
                if (i == 1)
                    chosen = captured || !schedule->forks_only_in_capture ? schedule->stream_count : 1;
                times[i] = time_runs(b, plan, data, captured);
                wk_plan_destroy(plan);
            }
            printf("%-16s %-8s %7.1f us on one stream; speed by default (%d) %.2fx, with streams=4 %.2fx\n",
                   shape->title, captured ? "captured" : "eager", 1e6 * times[0], chosen, times[0] / times[1],
                   times[0] / times[2]);
        }
    }
    for (int i = 0; i < WK_COUNT(data); i++)
        wk_free(b->context, data[i]);
}

typedef struct {
    wk_plan *plan;
    size_t bytes; /* of each tensor */
} softmax;

static wk_status run_softmax(void *argument, char *set, void *stream) {
    const softmax *const s = argument;
    return wk_plan_run(s->plan, (void *[]){set, set + s->bytes}, stream);
}

static void dynamic(const bench *b) {
    const int64_t lengths[] = {3, 8, 21, 49, 77, 128, 197, 320, 577, 768, 1000, 1500, 2049, 3001, 4096};
    const int count = is_gpu(b->context) ? WK_COUNT(lengths) : 1;
    softmax s = {.bytes = is_gpu(b->context) ? 32 << 20 : 256};
    wk_rotation rotation;
    MUST(wk_rotation_create(b->context->device, 2 * s.bytes, is_gpu(b->context) ? 2 * s.bytes : SIZE_MAX / 8,
                            &rotation));
    MUST(wk_device_zero(b->context->device, rotation.memory, rotation.set_bytes * (size_t)rotation.sets));
    double logarithms = 0;
    printf("speed of softmax with dynamic=1, by row length:");
    for (int i = 0; i < count; i++) {
        const int64_t rows = (int64_t)s.bytes / 2 / lengths[i];
        double times[2];
        for (int is_dynamic = 0; is_dynamic < 2; is_dynamic++) {
            MUST(wk_plan_create(
                b->context, "y = softmax(x, -1)",
                TENSORS(TENSOR("x", WK_F16, rows, lengths[i]), TENSOR("y", WK_F16, rows, lengths[i])),
                is_dynamic ? "dynamic=1" : NULL, &s.plan));
            MUST(wk_measure(&rotation, run_softmax, &s, &times[is_dynamic]));
            wk_plan_destroy(s.plan);
        }
        printf(" %d:%.2f", (int)lengths[i], times[0] / times[1]);
        logarithms += log(times[0] / times[1]);
    }
    printf("\n  geometric mean %.3fx\n", exp(logarithms / count));
    wk_rotation_destroy(&rotation);
}

int main(int argc, char **argv) {
    check_usage(argc, argv, 2, "calls [DEVICE [launch|planning|streams|dynamic]]");
    setvbuf(stdout, NULL, _IOLBF, 0);
    const struct {
        const char *name;
        void (*run)(const bench *);
    } parts[] = {{"launch", launch}, {"planning", planning}, {"streams", streams}, {"dynamic", dynamic}};
    bench b;
    MUST(wk_context_create(argc > 1 ? argv[1] : NULL, &b.context));
    MUST(wk_device_stream_create(b.context->device, &b.stream));
    b.rounds = is_gpu(b.context) ? MOST_ROUNDS : 3;
    b.calls = is_gpu(b.context) ? 200 : 2;
    int ran = 0;
    for (int i = 0; i < WK_COUNT(parts); i++) {
        if (argc > 2 && strcmp(argv[2], parts[i].name) != 0)
            continue;
        parts[i].run(&b);
        ran++;
    }
    MUST(ran ? WK_OK : wk_fail(WK_ERROR_ARGUMENT, "the parts are launch, planning, streams and dynamic"));
    wk_device_stream_destroy(b.context->device, b.stream);
    wk_context_destroy(b.context);
    return EXIT_SUCCESS;
}
