/* How planning's time and memory grow with the program. It fails if ten times the program costs over twenty
 * times as much. With no argument nothing is compiled; with a device, cold_plans.c times its compiler. */
#include "../tests/host/plan/no_compiler.h"
#include "cold_plans.h"
#include "serving.h"

enum { GROWTH = 10, TRIES = 5 };

typedef struct {
    wk_arena arena;
    wk_text program;
    size_t count;
    wk_tensor tensors[WK_MAX_TENSORS];
} problem;

static void add_tensor(problem *p, char letter, int number, int64_t rows, int64_t columns) {
    wk_text name = {&p->arena};
    wk_text_printf(&name, "%c%d", letter, number);
    wk_tensor *const tensor = &p->tensors[p->count++];
    *tensor =
        (wk_tensor){NULL, NULL, WK_F32, 2, wk_arena_copy(&p->arena, LENGTHS(rows, columns), 2, sizeof rows)};
    MUST(wk_text_finish(&name, &tensor->name));
}

static void chain(problem *p, int size, const char *function, const char *axis, const char *other_axis) {
    add_tensor(p, 't', 0, 64, 256);
    for (int i = 0; i < size; i++)
        wk_text_printf(&p->program, "t%d = t%d - %s(t%d%s)\n", i + 1, i, function, i,
                       i % 2 ? axis : other_axis);
    add_tensor(p, 't', size, 64, 256);
}

static void pointwise_chain(problem *p, int size) { chain(p, size, "tanh", "", ""); }
static void reduction_chain(problem *p, int size) { chain(p, size, "mean", ", 0", ", 1"); }

static void branches(problem *p, int size) {
    for (int i = 0; i < size; i++) {
        wk_text_printf(&p->program, "y%d = softmax(x%d, 1)\n", i, i);
        add_tensor(p, 'x', i, 8 + i, 256);
        add_tensor(p, 'y', i, 8 + i, 256);
    }
}

static void concat(problem *p, int size) {
    wk_text_put(&p->program, "y0 = concat([");
    for (int i = 0; i < size; i++) {
        wk_text_printf(&p->program, "%sx%d", i ? ", " : "", i);
        add_tensor(p, 'x', i, 64, 96);
    }
    wk_text_put(&p->program, "], 1)");
    add_tensor(p, 'y', 0, 64, 96 * (int64_t)size);
}

typedef struct {
    double seconds, bytes;
} cost;

/* The processor's time, which other processes do not add to. */
static double seconds_used(void) { return (double)clock() / CLOCKS_PER_SEC; }

static cost measure(wk_context *context, void (*write)(problem *, int), int size) {
    static problem p;
    p = (problem){.program = {&p.arena}};
    write(&p, size);
    const char *program;
    MUST(wk_text_finish(&p.program, &program));
    cost least = {1e9};
    for (int i = 0; i < TRIES; i++) {
        const cost before = {seconds_used(), heap_bytes()};
        wk_plan *plan;
        MUST(wk_plan_create(context, program, p.tensors, p.count, NULL, &plan));
        const double seconds = seconds_used() - before.seconds;
        least = (cost){seconds < least.seconds ? seconds : least.seconds, heap_bytes() - before.bytes};
        wk_plan_destroy(plan);
    }
    wk_arena_release(&p.arena);
    return least;
}

int main(int argc, char **argv) {
    check_usage(argc, argv, 1, "planning [DEVICE]");
    if (argc > 1)
        return time_cold_plans(argv[1]) ? EXIT_SUCCESS : EXIT_FAILURE;
    const struct {
        const char *name;
        void (*write)(problem *, int);
        int size;
    } kinds[] = {{"pointwise statements", pointwise_chain, 2000},
                 {"chained reductions", reduction_chain, 200},
                 {"independent softmaxes", branches, 200},
                 {"pieces of a concat", concat, 400}};
    /* Else the larger plans alone would be given back to the system, and pay for fresh pages each time. */
    mallopt(M_TRIM_THRESHOLD, INT32_MAX);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    wk_context *context;
    MUST(open_without_compiler("compile:sm_90", &context));
    bool is_linear = true;
    for (int i = 0; i < WK_COUNT(kinds); i++) {
        const cost small = measure(context, kinds[i].write, kinds[i].size);
        const cost large = measure(context, kinds[i].write, GROWTH * kinds[i].size);
        printf("%5d %-22s %6.2f ms %5.1f MiB; ten times as many: %4.1fx the time, %4.1fx the memory\n",
               kinds[i].size, kinds[i].name, 1e3 * small.seconds, small.bytes / (1 << 20),
               large.seconds / small.seconds, large.bytes / small.bytes);
        is_linear &= large.seconds < 2 * GROWTH * small.seconds && large.bytes < 2 * GROWTH * small.bytes;
    }
    wk_context_destroy(context);
    return is_linear ? EXIT_SUCCESS : EXIT_FAILURE;
}
