/* Seeded chains of reductions along random axes, each of which is run if a nest takes part of it.
 * WAVEKIT_TEST_COUNT and WAVEKIT_TEST_SEED ask for more and for others. */
#include <stdio.h>
#include <stdlib.h>

#include "../plan/job.h"
#include "planned.h"

enum { MOST_RANK = 4, MOST_STEPS = 4, MOST_ELEMENTS = 60000 };

typedef struct {
    uint64_t seed;
    int rank;
    wk_text program;
    size_t count;
    wk_tensor tensors[MOST_STEPS + 3];
    int64_t shapes[MOST_STEPS + 3][MOST_RANK], strides[MOST_RANK];
} chain;

static int below(chain *c, int count) { return (int)(wk_random(&c->seed) % (uint64_t)count); }
#define PICK(c, items) (items)[below((c), WK_COUNT(items))]

/* With the input's lengths, but for the `collapsed` axes. */
static wk_tensor *add_tensor(chain *c, const char *name, wk_dtype dtype, int collapsed) {
    for (int axis = 0; axis < c->rank; axis++)
        c->shapes[c->count][axis] = collapsed >> axis & 1 ? 1 : c->shapes[0][axis];
    c->tensors[c->count] = (wk_tensor){name, NULL, dtype, c->rank, c->shapes[c->count]};
    return &c->tensors[c->count++];
}

/* Some axes but not all, as bits and as the tuple `name`. */
static int name_axes(chain *c, const char *name, int step) {
    const int axes = 1 << below(c, c->rank) | (c->rank > 2 && !below(c, 3)) << below(c, c->rank);
    wk_text_printf(&c->program, "%s%d = (", name, step);
    for (int axis = 0; axis < c->rank; axis++)
        if (axes >> axis & 1)
            wk_text_printf(&c->program, "%d,", axis);
    wk_text_put(&c->program, ")\n");
    return axes;
}

/* In a form, $ is the value so far, and A and B are axes. */
static void add_form(chain *c, const char *form, int value, int step) {
    for (; *form; form++) {
        if (*form == '$')
            wk_text_printf(&c->program, "t%d", value);
        else
            wk_text_printf(&c->program, *form == 'A' || *form == 'B' ? "%c%d" : "%c", *form, step);
    }
    wk_text_put(&c->program, "\n");
}

static void make_chain(chain *c) {
    static const int lengths[] = {2, 3, 4, 6, 8, 12, 16, 20, 33, 64}, batches[] = {1, 5, 40, 130, 512};
    static const wk_dtype types[] = {WK_F32, WK_F32, WK_F16, WK_BF16, WK_F64, WK_I16};
    static const char *const values[] = {"softmax($, A)",         "log_softmax($, A)",
                                         "$ - min($, A)",         "($ - mean($, A)) * rsqrt(var($, A) + 1)",
                                         "$ - logsumexp($, A)",   "$ + max(mean($, A), B)",
                                         "$ * (argmax(x, A) % 3)"};
    static const char *const results[] = {"sum($, A)", "var($, A) + 1", "argmin(x, A)", "mean($ * x, A)"};
    static const char *const names[] = {"r0", "r1", "r2", "r3"};
    c->rank = 2 + below(c, MOST_RANK - 1);
    for (int axis = 0; axis < c->rank; axis++)
        c->shapes[0][axis] = PICK(c, lengths);
    c->shapes[0][below(c, 4) ? 0 : c->rank - 1] = PICK(c, batches);
    const int turn = below(c, 4) ? 0 : below(c, c->rank);
    for (int64_t i = c->rank - 1, step = 1; i >= 0; step *= c->shapes[0][(i-- + turn) % c->rank])
        c->strides[(i + turn) % c->rank] = step;
    add_tensor(c, "x", PICK(c, types), 0)->strides = c->strides;
    add_tensor(c, "w", WK_F32, below(c, 1 << c->rank));

    int value = 0;
    wk_text_put(&c->program, "t0 = x * w\n");
    for (int step = 0, steps = 2 + below(c, MOST_STEPS - 1); step < steps; step++) {
        const int axes = name_axes(c, "A", step);
        const bool is_result = !below(c, 3);
        const char *const form = is_result ? PICK(c, results) : PICK(c, values);
        if (strchr(form, 'B'))
            name_axes(c, "B", step);
        wk_text_printf(&c->program, is_result ? "r%d = " : "t%d = ", is_result ? step : value + 1);
        add_form(c, form, is_result ? value : value++, step);
        if (is_result)
            add_tensor(c, names[step], WK_F32, axes);
    }
    wk_text_printf(&c->program, "y = t%d", value);
    add_tensor(c, "y", below(c, 2) ? WK_F32 : WK_F16, 0)->strides = c->strides;
}

static bool has_nest(wk_context *context, const chain *c, const char *program, const char *options) {
    wk_device_properties device;
    assert_ok(wk_context_properties(context, &device, sizeof device));
    planned p;
    planned_start(&p, device.arch, program, c->tensors, c->count, options);
    bool found = false;
    for (int stage = 0; stage < p.pipeline.stage_count; stage++)
        found |= p.pipeline.stages[stage].kind == WK_STAGE_NEST &&
                 wk_element_count(&p.pipeline.stages[stage].axes) <= MOST_ELEMENTS;
    planned_end(&p);
    return found;
}

static int number_from(const char *variable, int usual) {
    const char *const given = getenv(variable);
    return given ? (int)strtol(given, NULL, 10) : usual;
}

static void random_nests_are_right(void **state) {
    const int wanted = number_from("WAVEKIT_TEST_COUNT", 4), first = number_from("WAVEKIT_TEST_SEED", 0);
    int ran = 0;
    for (int seed = first; ran < wanted && seed < first + 20 * wanted; seed++) {
        wk_arena arena = {0};
        chain c = {(uint64_t)seed, .program = {&arena}};
        const char *program;
        make_chain(&c);
        assert_ok(wk_text_finish(&c.program, &program));
        char options[64];
        snprintf(options, sizeof options, "search=wide,candidate=%d,dynamic=%d", below(&c, 16),
                 seed % 4 == 0);
        if (has_nest(*state, &c, program, options)) {
            print_message("seed %d\n", seed);
            check_job(*state, program, c.tensors, c.count, options);
            ran++;
        }
        wk_arena_release(&arena);
    }
    assert_int_equal(ran, wanted);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_nests_are_right)};
    return cmocka_run_group_tests(tests, open_context, close_context);
}
