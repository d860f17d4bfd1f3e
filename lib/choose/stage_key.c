#include "choose/stage_key.h"

#include "jit/digest.h"

#define ADD_NUMBERS(digest, ...) \
    wk_digest_add((digest), (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}))

static wk_digest add_body(wk_digest key, const wk_problem *problem, const wk_axes *axes,
                          const wk_body *body) {
    for (int i = 0; i < wk_operand_count(body); i++) {
        const wk_operand *const operand = wk_operand_at(body, i);
        if (operand->kind != WK_OPERAND_MEMORY)
            continue;
        key = ADD_NUMBERS(key, i < body->input_count, operand->dtype,
                          problem->buffers[operand->buffer].alignment, operand->map.affine.offset,
                          operand->map.guard_count ? operand->map.guards->width.value : 0,
                          operand->map.lookup_count ? operand->map.lookups->length.value : 0);
        key = wk_digest_add(key, operand->map.affine.strides, (size_t)axes->rank * sizeof(int64_t));
    }
    for (int i = 0; i < body->value_count; i++)
        if (body->values[i].kind == WK_VALUE_OPERATION)
            key = wk_digest_add_string(
                key,
                wk_operators[body->values[i].written ? body->values[i].written : body->values[i].op].name);
    return key;
}

static wk_digest add_stage(wk_digest key, const wk_problem *problem, const wk_stage *stage) {
    const wk_axes *const axes = &stage->axes;
    key = ADD_NUMBERS(key, stage->kind, axes->reduced);
    key = wk_digest_add(key, axes->lengths, (size_t)axes->rank * sizeof(int64_t));
    key = add_body(add_body(key, problem, axes, &stage->elements), problem, axes, &stage->rows);
    for (int i = 0; i < stage->reduction_count; i++)
        key = wk_digest_add_string(key, wk_operators[stage->reductions[i].op].name);
    for (int i = 0; i < stage->term_count; i++)
        key = add_body(key, problem, axes, &stage->terms[i]);
    for (int i = 0; stage->kind == WK_STAGE_NEST && i < stage->reduction_count; i++)
        key = ADD_NUMBERS(key, stage->reductions[i].axes);
    if (stage->line.op)
        key = wk_digest_add_string(key, wk_operators[stage->line.op].name);
    for (int i = 0; i < stage->piece_count; i++)
        key = add_stage(key, problem, &stage->pieces[i]);
    return key;
}

uint64_t wk_stage_key(const wk_problem *problem) {
    const wk_digest options =
        ADD_NUMBERS((wk_digest){0}, problem->options->dynamic, problem->options->allow_atomics);
    return add_stage(options, problem, problem->stage).low;
}
