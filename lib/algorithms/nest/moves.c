/* Cuts a nest's body into moves. A value that only one move needs is computed there, an element at a time.
 * One that several need has a move of its own, and is held in registers between them. */
#include "algorithms/nest/nest.h"

static uint32_t axes_fed(const wk_nest *nest, int phase) {
    const wk_stage *const stage = nest->problem->stage;
    uint32_t axes = 0;
    for (const wk_reduction *at = stage->reductions; at < stage->reductions + stage->reduction_count; at++) {
        axes |= at->phase == phase ? at->axes | nest->values[at->value].axes : 0;
        for (int i = 0; at->phase == phase && i < at->extra_count; i++)
            axes |= nest->values[at->extras[i]].axes;
    }
    return axes;
}

/* Widening an input again costs less than the registers that would hold the wide values. */
static bool is_free(const wk_body *body, const wk_value *value) {
    return value->kind == WK_VALUE_CONSTANT ||
           (value->kind == WK_VALUE_OPERATION && value->op == WK_OP_CAST &&
            body->values[value->args[0]].kind == WK_VALUE_INPUT);
}

enum { NO_USER = 0, MANY_USERS = -1 };

static void add_user(int *user, int by) { *user = *user == NO_USER || *user == by ? by : MANY_USERS; }

static wk_status choose_held(wk_nest *nest) {
    const wk_stage *const stage = nest->problem->stage;
    const wk_body *const body = &stage->elements;
    int *users, last_user = stage->phase_count;
    WK_NEW(nest->problem->arena, users, (size_t)body->value_count);
    for (const wk_reduction *at = stage->reductions; at < stage->reductions + stage->reduction_count; at++) {
        add_user(&users[at->value], at->phase + 1);
        for (int i = 0; i < at->extra_count; i++)
            add_user(&users[at->extras[i]], at->phase + 1);
    }
    for (int i = 0; i < body->output_count; i++)
        add_user(&users[body->outputs[i].value], ++last_user);
    for (int i = body->value_count - 1; i >= 0; i--) {
        const wk_value *const value = &body->values[i];
        const bool is_shared =
            users[i] == MANY_USERS && value->kind == WK_VALUE_OPERATION && !is_free(body, value);
        nest->values[i].is_held =
            is_shared || value->kind == WK_VALUE_INPUT || value->kind == WK_VALUE_RESULT;
        nest->values[i].move = nest->values[i].last_use = -1;
        const int by = is_shared ? ++last_user : users[i];
        for (int arg = 0; by && value->kind == WK_VALUE_OPERATION && arg < wk_operators[value->op].arity;
             arg++)
            add_user(&users[value->args[arg]], by);
    }
    return WK_OK;
}

static void mark_subject(const wk_stage *stage, const wk_move *move, bool *needed) {
    for (int i = 0; i < stage->elements.value_count; i++)
        needed[i] = false;
    if (move->kind == WK_MOVE_HOLD || move->kind == WK_MOVE_STORE)
        needed[move->kind == WK_MOVE_HOLD ? move->subject : stage->elements.outputs[move->subject].value] =
            true;
    else
        wk_mark_feeds(stage, move->subject, needed);
}

static bool computes(const wk_nest *nest, const wk_move *move, int value) {
    return !nest->values[value].is_held || (move->kind == WK_MOVE_HOLD && move->subject == value);
}

static void mark(const wk_nest *nest, const wk_move *move, bool *needed) {
    const wk_body *const body = &nest->problem->stage->elements;
    mark_subject(nest->problem->stage, move, needed);
    for (int i = body->value_count - 1; i >= 0; i--) {
        const wk_value *const value = &body->values[i];
        if (needed[i] && value->kind == WK_VALUE_OPERATION && computes(nest, move, i))
            for (int arg = 0; arg < wk_operators[value->op].arity; arg++)
                needed[value->args[arg]] = true;
    }
}

void wk_mark_move(const wk_nest *nest, int move, bool *needed) { mark(nest, &nest->moves[move], needed); }

/* After the moves that hold what it needs. */
static wk_status add_move(wk_nest *nest, wk_move move) {
    const wk_body *const body = &nest->problem->stage->elements;
    bool *needed;
    WK_NEW(nest->problem->arena, needed, (size_t)body->value_count);
    mark(nest, &move, needed);
    for (int i = 0; i < body->value_count; i++)
        if (needed[i] && body->values[i].kind == WK_VALUE_OPERATION && !computes(nest, &move, i) &&
            nest->values[i].move < 0)
            WK_TRY(add_move(nest, (wk_move){WK_MOVE_HOLD, i, nest->values[i].axes}));

    for (int i = 0; i < body->value_count; i++) {
        const wk_value *const value = &body->values[i];
        if (needed[i] && !computes(nest, &move, i))
            nest->values[i].last_use = nest->move_count;
        else if (needed[i] && value->kind == WK_VALUE_OPERATION && nest->values[i].axes == move.axes)
            move.work += wk_operators[value->op].cost * (wk_dtypes[value->type].size == 8 ? 4 : 1);
        const bool is_result = move.kind == WK_MOVE_REDUCE && value->kind == WK_VALUE_RESULT &&
                               nest->problem->stage->reductions[value->source].phase == move.subject;
        if (is_result || (needed[i] && computes(nest, &move, i)))
            nest->values[i].move = nest->move_count;
    }
    WK_APPEND(nest->problem->arena, nest->moves, nest->move_count, move);
    return WK_OK;
}

static wk_status add_phase(wk_nest *nest, int phase) {
    const wk_stage *const stage = nest->problem->stage;
    const bool spans = stage->spanning && phase == stage->phase_count - 1;
    wk_move move = {spans ? WK_MOVE_SPAN : WK_MOVE_REDUCE, phase, axes_fed(nest, phase)};
    for (const wk_reduction *at = stage->reductions; at < stage->reductions + stage->reduction_count; at++) {
        if (at->phase != phase)
            continue;
        const wk_op like = wk_reducer_of(at)->costs_as;
        move.reduced = at->axes;
        move.work += wk_operators[like ? like : at->op].cost;
        move.state_words += wk_state_words(stage, at);
    }
    if (spans) {
        nest->spanned = move.reduced & ~stage->axes.reduced;
        move.axes |= wk_operand_axes(&stage->axes, &(wk_operand){.map.affine = stage->spanning->states});
    }
    return add_move(nest, move);
}

/* Each output is stored as soon as it can be, which frees what it needs. */
static wk_status add_moves(wk_nest *nest) {
    const wk_stage *const stage = nest->problem->stage;
    const wk_body *const body = &stage->elements;
    int *ready; /* after how many phases */
    WK_NEW(nest->problem->arena, ready, (size_t)body->value_count);
    for (int i = 0; i < body->value_count; i++) {
        const wk_value *const value = &body->values[i];
        if (value->kind == WK_VALUE_INPUT)
            nest->values[i].axes = wk_operand_axes(&stage->axes, &body->inputs[value->source]);
        if (value->kind == WK_VALUE_RESULT) {
            const wk_reduction *const reduction = &stage->reductions[value->source];
            nest->values[i].axes = axes_fed(nest, reduction->phase) & ~reduction->axes;
            ready[i] = reduction->phase + 1;
        }
        for (int arg = 0; value->kind == WK_VALUE_OPERATION && arg < wk_operators[value->op].arity; arg++) {
            nest->values[i].axes |= nest->values[value->args[arg]].axes;
            ready[i] = (int)wk_max(ready[i], ready[value->args[arg]]);
        }
    }
    for (int phase = 0; phase <= stage->phase_count; phase++) {
        for (int i = 0; i < body->output_count; i++)
            if (ready[body->outputs[i].value] == phase)
                WK_TRY(
                    add_move(nest, (wk_move){WK_MOVE_STORE, i,
                                             wk_operand_axes(&stage->axes, &body->outputs[i]), .work = 1}));
        if (phase < stage->phase_count)
            WK_TRY(add_phase(nest, phase));
    }
    return WK_OK;
}

/* The widest run that the large operands take in one aligned access; 0 if one is not contiguous. */
static void choose_run(wk_nest *nest) {
    const wk_stage *const stage = nest->problem->stage;
    const int last = stage->axes.rank - 1, widest = wk_widest_run(stage, &stage->elements);
    nest->element_size = WK_VECTOR_BYTES / widest;
    nest->width = (int)wk_pow2_factor(stage->axes.lengths[last], widest);
    for (int i = 0; i < wk_operand_count(&stage->elements); i++) {
        const wk_operand *const operand = wk_operand_at(&stage->elements, i);
        if (!wk_is_large(stage, operand))
            continue;
        nest->loaded_size += i < stage->elements.input_count ? wk_operand_size(operand) : 0;
        if (operand->map.affine.strides[last] != 1)
            nest->width = 0;
        while (nest->width > 1 && !wk_rows_are_aligned(nest->problem, &stage->axes, operand, nest->width))
            nest->width /= 2;
    }
    nest->loaded_size = nest->loaded_size ? nest->loaded_size : nest->element_size;
}

wk_status wk_study_nest(const wk_problem *problem, wk_nest *out) {
    *out = (wk_nest){problem, problem->stage->axes};
    for (int axis = 0; problem->options->dynamic && axis < out->axes.rank; axis++)
        out->axes.lengths[axis] = wk_ceil_pow2(out->axes.lengths[axis]);
    choose_run(out);
    WK_NEW(problem->arena, out->values, (size_t)problem->stage->elements.value_count);
    WK_TRY(choose_held(out));
    return add_moves(out);
}
