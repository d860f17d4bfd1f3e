#include "algorithms/parts.h"

#include <string.h>

wk_status wk_problem_of_part(const wk_problem *whole, const wk_steps *steps, const wk_stage *part,
                             wk_problem *out) {
    wk_buffer *buffers;
    WK_NEW(whole->arena, buffers, (size_t)steps->first_scratch_buffer + (size_t)steps->scratch_count);
    memcpy(buffers, whole->buffers, (size_t)steps->first_scratch_buffer * sizeof *buffers);
    for (int i = 0; i < steps->scratch_count; i++)
        buffers[steps->first_scratch_buffer + i] =
            (wk_buffer){WK_U8, WK_VECTOR_BYTES, .high = wk_fixed(steps->scratch[i].bytes)};
    *out = *whole;
    out->stage = part;
    out->buffers = buffers;
    return WK_OK;
}

wk_status wk_lower_part(const wk_problem *whole, const wk_stage *part, wk_steps *steps) {
    wk_problem problem;
    const wk_config *configs;
    int count;
    WK_TRY(wk_problem_of_part(whole, steps, part, &problem));
    WK_TRY(wk_list_candidates(&problem, &configs, &count));
    return wk_lower(&problem, configs, steps);
}

wk_status wk_place_in_scratch(wk_arena *arena, wk_steps *steps, int64_t elements, wk_operand *operand) {
    wk_word address;
    WK_TRY(wk_add_scratch(arena, steps, (wk_scratch){wk_saturating_mul(elements, wk_operand_size(operand))},
                          &address));
    operand->buffer = address.buffer;
    return WK_OK;
}
