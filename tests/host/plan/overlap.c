/* Plans between another library's kernels, which use all the freedom that a dependent launch gives them.
 * Only a GPU with such launches can get the results wrong; any device shows what each kernel is told. */
#include <stdio.h>

#include "device/backend.h"
#include "job.h"

enum { ROWS = 8, COLUMNS = 16, ELEMENTS = ROWS * COLUMNS, ROUNDS = 20 };

/* The writer lets its successor start, and dawdles. The reader looks at the plan's input before it waits. */
static const char strangers[] = "#include <kernels/platform.hpp>\n"
                                "using namespace wk;\n"
                                "struct given { volatile f32 *x, *y, *seen; f32 value; };\n"
                                "WK_KERNEL(128) writer(const WK_GRID_CONSTANT given g) {\n"
                                "    platform::begin_kernel<successor::at_once>();\n"
                                "    const u32 i = platform::thread_id();\n"
                                "    for (int turn = 0; turn < 1000; turn++)\n"
                                "        g.x[i] = g.x[i] * 0 - 1;\n"
                                "    g.x[i] = g.value;\n"
                                "}\n"
                                "WK_KERNEL(128) reader(const WK_GRID_CONSTANT given g) {\n"
                                "    const u32 i = platform::thread_id();\n"
                                "    const f32 early = g.x[i];\n"
                                "    platform::begin_kernel<successor::at_once>();\n"
                                "    g.seen[i] = early;\n"
                                "    g.seen[128 + i] = g.y[i];\n"
                                "}\n";

typedef struct {
    void *x, *y, *seen;
    float value;
} stranger_arguments;

/* Each gives 3 x where all of x is equal. */
static const char one_kernel[] = "y = 3 * x",
                  three_kernels[] = "y = x + max(x + min(2 * x - max(x, 0), 1), 0)";

/* A plan that may be split has no nests, which would make those three one. */
#define APART "split_always_from=4096"

static wk_plan *plan_on(wk_context *context, const char *program, const char *options) {
    wk_plan *plan;
    assert_ok(wk_plan_create(context, program,
                             TENSORS(TENSOR("x", WK_F32, ROWS, COLUMNS), TENSOR("y", WK_F32, ROWS, COLUMNS)),
                             options, &plan));
    return plan;
}

static void launch_stranger(wk_context *context, const wk_kernel *kernel, const stranger_arguments *given,
                            void *stream) {
    assert_ok(wk_device_launch(context->device, kernel->function,
                               &(wk_launch){1, ELEMENTS, .dependent = true}, given, sizeof *given, stream));
}

/* writer: x; one plan: between = 3 x; the other: y = 3 between; reader: between, then y. */
static void feed(wk_context *context, wk_plan *const plans[2], bool in_graph) {
    const wk_kernel *writer, *reader;
    bool compiled;
    assert_ok(wk_kernel_acquire(context->kernels, strangers, "writer", &writer, &compiled));
    assert_ok(wk_kernel_acquire(context->kernels, strangers, "reader", &reader, &compiled));
    float host[5 * ELEMENTS] = {0};
    void *memory, *stream;
    assert_ok(wk_alloc(context, sizeof host, &memory));
    assert_ok(wk_upload(context, memory, host, sizeof host));
    assert_ok(wk_device_stream_create(context->device, &stream));
    float *const x = memory, *const between = x + ELEMENTS, *const y = between + ELEMENTS,
                 *const seen = y + ELEMENTS;

    for (int round = 1; round <= ROUNDS; round++) {
        wk_recording *recording = NULL;
        if (in_graph)
            assert_ok(wk_device_capture_begin(context->device, stream));
        launch_stranger(context, writer, &(stranger_arguments){x, .value = (float)round}, stream);
        assert_ok(wk_plan_run(plans[0], (void *[]){x, between}, stream));
        assert_ok(wk_plan_run(plans[1], (void *[]){between, y}, stream));
        launch_stranger(context, reader, &(stranger_arguments){between, y, seen}, stream);
        if (in_graph) {
            assert_ok(wk_device_capture_end(context->device, stream, &recording));
            assert_ok(wk_device_recording_launch(context->device, recording, stream));
        }
        assert_ok(wk_synchronize(context, stream));
        wk_device_recording_destroy(context->device, recording);
        assert_ok(wk_download(context, host, seen, sizeof *host * 2 * ELEMENTS));
        for (int i = 0; i < ELEMENTS; i++) {
            assert_int_equal((int)host[i], 3 * round);
            assert_int_equal((int)host[ELEMENTS + i], 9 * round);
        }
    }
    wk_device_stream_destroy(context->device, stream);
    wk_free(context, memory);
    wk_kernel_release(context->kernels, writer);
    wk_kernel_release(context->kernels, reader);
}

static void plans_feed_each_other_between_strangers(void **state) {
    wk_context *const context = *state;
    wk_plan *const plans[] = {plan_on(context, one_kernel, NULL), plan_on(context, three_kernels, APART)};
    for (int in_graph = 0; in_graph <= (wk_device_kind_of(context->device) == WK_DEVICE_GPU); in_graph++)
        for (int pair = 0; pair < 4; pair++)
            feed(context, (wk_plan *[]){plans[pair / 2], plans[pair % 2]}, in_graph);
    wk_plan_destroy(plans[0]);
    wk_plan_destroy(plans[1]);
}

/* ---- Weights that are loaded early, in plans whose weights are each other's results. ---- */

enum { FILTERS = 64, DEPTH = 512 };

/* The first plan sets all of w to one more than y's elements, and the second sets those to w's. */
typedef struct {
    wk_plan *plans[2];
    void *data[2];
} relay;

static wk_plan *plan_of_weights(wk_context *context, const char *program) {
    wk_plan *plan;
    assert_ok(wk_plan_create(context, program,
                             TENSORS(TENSOR("w", WK_F16, FILTERS, DEPTH), TENSOR("y", WK_F32, 1, FILTERS)),
                             strchr(program, '@') ? "config=few_rows" : NULL, &plan));
    return plan;
}

static wk_status queue_relay(void *user, void *stream) {
    const relay *const r = user;
    for (int i = 0; i < 4; i++)
        WK_TRY(wk_plan_run(r->plans[i % 2], r->data, stream));
    return WK_OK;
}

static void check_relay(wk_context *context, wk_plan *writer, wk_plan *reader) {
    const int rounds = wk_device_kind_of(context->device) == WK_DEVICE_GPU ? 200 : 1;
    float y[FILTERS] = {0};
    relay r = {{writer, reader}};
    wk_replay *replay;
    assert_ok(wk_alloc(context, (size_t)FILTERS * DEPTH * 2, &r.data[0]));
    assert_ok(wk_alloc(context, sizeof y, &r.data[1]));
    assert_ok(wk_upload(context, r.data[1], y, sizeof y));
    assert_ok(wk_replay_create(context, queue_relay, &r, &replay));
    for (int round = 0; round < rounds; round++) {
        assert_ok(queue_relay(&r, NULL));
        assert_ok(wk_replay_run(replay, NULL));
    }
    assert_ok(wk_download(context, y, r.data[1], sizeof y));
    for (int i = 0; i < FILTERS; i++)
        assert_true(y[i] == (float)(4 * rounds));
    wk_replay_destroy(replay);
    wk_free(context, r.data[0]);
    wk_free(context, r.data[1]);
}

static bool loads_early(const wk_plan *plan, int step) {
    return strstr(plan->variants->steps.steps[step].source, "few_rows<tiling, true>");
}

#define MEAN_OF_W "(cast(arange(512) >= 0, f16)[None] / 512) @ w.T"

static void early_loads_see_what_the_plan_before_wrote(void **state) {
    wk_plan *const writer = plan_of_weights(*state, "w = broadcast_to(y.T + 1, (64, 512))");
    wk_plan *const first = plan_of_weights(*state, "y = " MEAN_OF_W);
    wk_plan *const later = plan_of_weights(*state, "one = max(w[0] > 0); y = " MEAN_OF_W " * one");
    assert_true(loads_early(first, 0));
    assert_true(loads_early(later, 1));
    check_relay(*state, writer, first);
    check_relay(*state, writer, later);
    wk_plan_destroy(writer);
    wk_plan_destroy(first);
    wk_plan_destroy(later);
}

static void weights_that_the_run_writes_are_not_loaded_early(void **state) {
    wk_plan *const plan =
        plan_of_weights(*state, "w = put(arange(512)[None], arange(1)[None], 0); y = " MEAN_OF_W);
    assert_non_null(strstr(plan->variants->steps.steps[1].source, "few_rows<"));
    assert_false(loads_early(plan, 1));
    wk_plan_destroy(plan);
}

/* ---- What each launch is told: '<' if it follows a kernel of the run, '>' if it precedes one. ---- */

static char told[256];

static wk_status note_launch(wk_device *device, wk_function *function, const wk_launch *launch,
                             const void *arguments, size_t bytes, void *stream) {
    (void)device, (void)function, (void)launch, (void)stream;
    uint32_t flags[2];
    memcpy(flags, (const char *)arguments + bytes - sizeof flags, sizeof flags);
    const size_t used = strlen(told);
    snprintf(told + used, sizeof told - used, "%s%sk%s", used ? " " : "", flags[0] ? "<" : "",
             flags[1] ? ">" : "");
    return WK_OK;
}

static wk_status note_call(const wk_library_call *call, wk_device *device, const uint64_t *words,
                           void *stream) {
    (void)call, (void)device, (void)words, (void)stream;
    const size_t used = strlen(told);
    snprintf(told + used, sizeof told - used, " call");
    return WK_OK;
}

/* Nothing is launched, so any distinct addresses will do. */
static _Alignas(256) float places[2][ELEMENTS];

static const char *launches_of(wk_plan *plan, const wk_tensor *resized) {
    wk_device *const device = plan->context->device;
    const wk_backend *const real = device->backend;
    wk_backend noting = *real;
    noting.launch = note_launch;
    device->backend = &noting;
    told[0] = '\0';
    const wk_status status = resized ? wk_plan_run_resized(plan, resized, NULL, 0, NULL)
                                     : wk_plan_run(plan, (void *[]){places[0], places[1]}, NULL);
    device->backend = real;
    assert_ok(status);
    return told;
}

static void a_kernel_is_told_which_neighbours_are_of_its_run(void **state) {
    wk_plan *const lone = plan_on(*state, one_kernel, NULL), *const chain = plan_on(*state, three_kernels,
                                                                                    APART ",dynamic=1");
    assert_string_equal(launches_of(lone, NULL), "k");
    assert_string_equal(launches_of(chain, NULL), "k> <k> <k");

    /* A resizable stage has two kernels, of which one gets an empty grid. */
    for (int64_t columns = COLUMNS - 1; columns <= COLUMNS; columns++) {
        const wk_tensor resized[] = {TENSOR_AT("x", places[0], WK_F32, ROWS, columns),
                                     TENSOR_AT("y", places[1], WK_F32, ROWS, columns)};
        assert_string_equal(launches_of(chain, resized), "k> <k> <k");
    }

    chain->variants->steps.steps[1].call = &(wk_library_call){.run = note_call};
    assert_string_equal(launches_of(chain, NULL), "k call k");
    chain->variants->steps.steps[1].call = NULL;
    wk_plan_destroy(lone);
    wk_plan_destroy(chain);
}

static void a_kernel_on_another_stream_is_no_neighbour(void **state) {
    wk_plan *const plan = plan_on(*state, "y = x - max(x, 0) - min(x, 1) - sum(x)", APART ",streams=2");
    assert_int_equal(plan->variants->schedule.stream_count, 2);
    assert_string_equal(launches_of(plan, NULL), "k k k");
    wk_plan_destroy(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_feed_each_other_between_strangers),
        cmocka_unit_test(early_loads_see_what_the_plan_before_wrote),
        cmocka_unit_test(weights_that_the_run_writes_are_not_loaded_early),
        cmocka_unit_test(a_kernel_is_told_which_neighbours_are_of_its_run),
        cmocka_unit_test(a_kernel_on_another_stream_is_no_neighbour),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
