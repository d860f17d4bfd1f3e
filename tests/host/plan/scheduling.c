/* Schedules, planned with no device: no two steps race, memory is reused, and forks are where they pay. */
#include <stdio.h>

#include "no_compiler.h"
#include "plan/plan.h"
#include "reference.h"
#include "tensors.h"
#include "testing.h"

enum { RANDOM_PROGRAMS = 300, MOST_STEPS = 512 };

static int open_h100(void **state) {
    return (int)open_without_compiler("compile:sm_90", (wk_context **)state);
}

static int close_context(void **state) {
    wk_context_destroy(*state);
    return 0;
}

/* The steps that are over at some point of a stream, and whether the run's start is. */
typedef struct {
    bool started, steps[MOST_STEPS];
} history;

static void learn(history *own, const history *other) {
    own->started |= other->started;
    for (int step = 0; step < MOST_STEPS; step++)
        own->steps[step] |= other->steps[step];
}

typedef struct {
    int buffer;
    bool found;
} search;

static void find_write(void *context, const wk_stage *stage, const wk_operand *operand, bool written) {
    (void)stage;
    search *const wanted = context;
    wanted->found |= written && operand->buffer == wanted->buffer;
}

static bool writes(const wk_variant *variant, const wk_step *step, int buffer) {
    search wanted = {buffer, buffer >= variant->steps.first_scratch_buffer};
    wk_visit_memory(&variant->pipeline.stages[step->stage], find_write, &wanted);
    return wanted.found;
}

static int64_t end_of(const wk_variant *variant, int buffer) {
    const int scratch = buffer - variant->steps.first_scratch_buffer;
    const wk_buffer *const buffers = variant->pipeline.buffers;
    return variant->schedule.offsets[buffer] +
           (scratch >= 0 ? variant->steps.scratch[scratch].bytes
                         : buffers[buffer].high.value * wk_dtypes[buffers[buffer].dtype].size);
}

static bool share_memory(const wk_variant *variant, int a, int b) {
    if (a == b || wk_min(a, b) < variant->pipeline.tensor_count)
        return a == b;
    assert_true(end_of(variant, a) <= variant->schedule.workspace_bytes);
    return wk_max(variant->schedule.offsets[a], variant->schedule.offsets[b]) <
           wk_min(end_of(variant, a), end_of(variant, b));
}

static int last_stage_to_use(const wk_variant *variant, int buffer) {
    int last = -1;
    for (const wk_step *step = variant->steps.steps; step < variant->steps.steps + variant->steps.step_count;
         step++)
        for (int i = 0; i < step->word_count; i++)
            last = step->words[i].kind == WK_WORD_ADDRESS && step->words[i].buffer == buffer ? step->stage
                                                                                             : last;
    return last;
}

/* Returns how often the later step takes over memory from the earlier. */
static int check_pair(const wk_variant *variant, const wk_step *earlier, const wk_step *later,
                      bool is_ordered) {
    int reuses = 0;
    for (const wk_word *a = earlier->words; a < earlier->words + earlier->word_count; a++) {
        for (const wk_word *b = later->words; b < later->words + later->word_count; b++) {
            if (a->kind != WK_WORD_ADDRESS || b->kind != WK_WORD_ADDRESS ||
                !share_memory(variant, a->buffer, b->buffer))
                continue;
            const bool is_reuse = a->buffer != b->buffer;
            assert_true(is_ordered || !(is_reuse || writes(variant, earlier, a->buffer) ||
                                        writes(variant, later, b->buffer)));
            assert_true(!is_reuse ||
                        (last_stage_to_use(variant, a->buffer) < later->stage &&
                         variant->schedule.offsets[a->buffer] >= variant->schedule.zeroed_bytes));
            reuses += is_reuse;
        }
    }
    return reuses;
}

/* Plays the actions, with no more order than streams and events give. */
static int check_schedule(const wk_variant *variant) {
    const wk_schedule *const schedule = &variant->schedule;
    const wk_step *const steps = variant->steps.steps;
    assert_in_range(variant->steps.step_count, 0, MOST_STEPS);
    history streams[WK_MOST_STREAMS] = {{true}}, events[WK_MOST_EVENTS] = {0};
    int reuses = 0;
    for (const wk_action *action = schedule->actions; action < schedule->actions + schedule->action_count;
         action++) {
        history *const own = &streams[action->stream];
        if (action->kind == WK_ACTION_RECORD) {
            events[action->subject] = *own;
        } else if (action->kind == WK_ACTION_WAIT) {
            learn(own, &events[action->subject]);
        } else {
            assert_true(own->started);
            for (int earlier = 0; earlier < action->subject; earlier++)
                reuses += check_pair(variant, &steps[earlier], &steps[action->subject], own->steps[earlier]);
            own->steps[action->subject] = true;
        }
    }
    for (int step = 0; step < variant->steps.step_count; step++)
        assert_true(streams[0].steps[step]);
    return reuses;
}

/* Each value has the inputs' shape, and is made of a few earlier ones, reduced along any axes. */
static const char *random_program(wk_arena *arena, uint64_t seed) {
    static const char *const axes[] = {"0", "1", "2", "(0, 1)", "(1, 2)", "(0, 2)"};
    enum { INPUTS = 3, VALUES = 14 };
    wk_text text = {arena};
    wk_text_put(&text, "t0 = a; t1 = b; t2 = c\n");
    for (uint64_t value = INPUTS; value < VALUES; value++) {
        const int first = (int)(wk_random(&seed) % value), second = (int)(wk_random(&seed) % value);
        const char *const along = axes[wk_random(&seed) % WK_COUNT(axes)];
        wk_text_printf(&text, "t%d = t%d - max(t%d, %s)\n", (int)value, first, second, along);
    }
    wk_text_printf(&text, "x = t%d; y = t%d; z = sum(t%d, 0)", VALUES - 1, VALUES - 2, VALUES - 3);
    const char *program;
    assert_ok(wk_text_finish(&text, &program));
    return program;
}

static void random_schedules_have_no_race(void **state) {
    const wk_tensor tensors[] = {TENSOR("a", WK_F32, 4, 64, 512), TENSOR("b", WK_F32, 4, 64, 512),
                                 TENSOR("c", WK_F32, 4, 64, 512), TENSOR("x", WK_F32, 4, 64, 512),
                                 TENSOR("y", WK_F32, 4, 64, 512), TENSOR("z", WK_F32, 64, 512)};
    int forked = 0, reuses = 0;
    for (uint64_t seed = 0; seed < RANDOM_PROGRAMS; seed++) {
        wk_arena arena = {0};
        char options[64];
        snprintf(options, sizeof options, "streams=%d,split_always_from=64", (int)(seed % 5));
        wk_plan *plan;
        assert_ok(wk_plan_create(*state, random_program(&arena, seed), tensors, 6, options, &plan));
        reuses += check_schedule(plan->variants);
        forked += plan->variants->schedule.stream_count > 1;
        wk_plan_destroy(plan);
        wk_arena_release(&arena);
    }
    assert_true(forked > RANDOM_PROGRAMS / 2 && reuses > RANDOM_PROGRAMS);
}

static wk_schedule schedule_of(wk_context *context, const char *program, const wk_tensor *tensors,
                               size_t count, const char *options) {
    wk_plan *plan;
    assert_ok(wk_plan_create(context, program, tensors, count, options, &plan));
    check_schedule(plan->variants);
    const wk_schedule schedule = plan->variants->schedule;
    wk_plan_destroy(plan);
    return schedule;
}

/* Each concat is too long for a reduction to read in place, so it is a temporary as large as x. */
static void a_dead_temporary_gives_up_its_place(void **state) {
    enum { LINKS = 10, ROWS = 256, COLUMNS = 9 * 32 };
    wk_arena arena = {0};
    wk_text text = {&arena};
    wk_text_put(&text, "m0 = 0\n");
    for (int i = 0; i < LINKS; i++)
        wk_text_printf(&text, "p%d = x + m%d; m%d = max(concat([p%d, x, x, x, x, x, x, x, x], 1), 1)\n", i, i,
                       i + 1, i);
    wk_text_printf(&text, "y = m%d", LINKS);
    const wk_schedule schedule =
        schedule_of(*state, text.data,
                    TENSORS(TENSOR("x", WK_F32, ROWS, COLUMNS / 9), TENSOR("y", WK_F32, ROWS, 1)), NULL);
    assert_in_range(schedule.workspace_bytes, 4 * ROWS * COLUMNS, 2 * 4 * ROWS * COLUMNS - 1);
    wk_arena_release(&arena);
}

static wk_schedule four_chains(wk_context *context, int64_t rows, const char *options) {
    return schedule_of(context,
                       "a = w - mean(softmax(w, 1), 0); b = x - mean(softmax(x, 1), 0)\n"
                       "c = y - mean(softmax(y, 1), 0); d = z - mean(softmax(z, 1), 0)",
                       TENSORS(TENSOR("w", WK_F32, rows, 512), TENSOR("a", WK_F32, rows, 512),
                               TENSOR("x", WK_F32, rows + 1, 512), TENSOR("b", WK_F32, rows + 1, 512),
                               TENSOR("y", WK_F32, rows + 2, 512), TENSOR("c", WK_F32, rows + 2, 512),
                               TENSOR("z", WK_F32, rows + 3, 512), TENSOR("d", WK_F32, rows + 3, 512)),
                       options);
}

static void forks_are_where_they_pay(void **state) {
    const wk_schedule small = four_chains(*state, 32, NULL);
    assert_true(small.stream_count > 1 && small.forks_only_in_capture);
    assert_int_equal(four_chains(*state, 32, "streams=1").stream_count, 1);
    assert_int_equal(four_chains(*state, 1 << 16, NULL).stream_count, 1);
    assert_int_equal(four_chains(*state, 1 << 16, "streams=3").stream_count, 3);
    assert_in_range(four_chains(*state, 32, "streams=1000").stream_count, 4, WK_MOST_STREAMS);
    const wk_schedule tiny = schedule_of(*state, "a = -x; b = -y",
                                         TENSORS(TENSOR("x", WK_F32, 8), TENSOR("a", WK_F32, 8),
                                                 TENSOR("y", WK_F32, 9), TENSOR("b", WK_F32, 9)),
                                         NULL);
    assert_int_equal(tiny.stream_count, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_schedules_have_no_race),
        cmocka_unit_test(a_dead_temporary_gives_up_its_place),
        cmocka_unit_test(forks_are_where_they_pay),
    };
    return cmocka_run_group_tests(tests, open_h100, close_context);
}
