/* Pieces of a concat share their code if it is the same to the letter. So where a literal differs among many
 * pieces, it is passed with the launch rather than compiled in. */
#include <string.h>

#include "fuse/fuser.h"

/* A kernel holds the code of several pieces, so this many cost only a compile or two. Derived. */
enum { MOST_COMPILED_VARIANTS = 16 };

/* The literals that the pieces have at one place among their values. */
typedef struct {
    const wk_value *first;
    int others; /* that are not equal to it */
} literals;

static int64_t bits_of(const wk_value *literal) {
    if (literal->type != WK_F32)
        return literal->constant.integer;
    const float single = (float)literal->constant.real;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    return bits;
}

static void count_literals(const wk_body *body, literals *places) {
    for (int i = 0; i < body->value_count; i++) {
        const wk_value *const value = &body->values[i];
        if (value->kind != WK_VALUE_CONSTANT)
            continue;
        places[i].first = places[i].first ? places[i].first : value;
        places[i].others += value->constant.integer != places[i].first->constant.integer;
    }
}

static wk_status pass_literals(wk_arena *arena, wk_body *body, const literals *places) {
    for (int i = 0; i < body->value_count && body->input_count < WK_MOST_INPUTS; i++) {
        wk_value *const value = &body->values[i];
        if (value->kind != WK_VALUE_CONSTANT || places[i].others < MOST_COMPILED_VARIANTS)
            continue;
        WK_APPEND(arena, body->inputs, body->input_count,
                  (wk_operand){WK_OPERAND_LITERAL, value->type, -1, {{bits_of(value)}}});
        *value = (wk_value){WK_VALUE_INPUT, value->type, body->input_count - 1};
    }
    return WK_OK;
}

wk_status wk_pass_varying_literals(wk_arena *arena, wk_stage *concat) {
    int64_t most_values = 0;
    for (int i = 0; i < concat->piece_count; i++)
        most_values = wk_max(most_values, concat->pieces[i].elements.value_count);
    literals *places;
    WK_NEW(arena, places, (size_t)most_values);
    for (int i = 0; i < concat->piece_count; i++)
        count_literals(&concat->pieces[i].elements, places);
    for (int i = 0; i < concat->piece_count; i++)
        WK_TRY(pass_literals(arena, &concat->pieces[i].elements, places));
    return WK_OK;
}
