/* Whether the kernel may start before its predecessor has ended (kernels/attention/start.hpp). */
#include "algorithms/attention/shape.h"

typedef struct {
    const wk_buffer *buffers;
    const wk_operand *prefetched;
    bool only_inputs;
} survey;

static void note_operand(void *context, const wk_index_map *map, const wk_operand *owner) {
    (void)map;
    survey *const found = context;
    if (owner && owner != found->prefetched && owner->kind == WK_OPERAND_MEMORY)
        found->only_inputs &= found->buffers[owner->buffer].is_input;
}

bool wk_attention_starts_early(const wk_problem *problem) {
    static const int addressing[] = {WK_LENGTH_BODY, WK_KEY_BODY, WK_VALUE_BODY};
    survey found = {problem->buffers, .only_inputs = problem->device->dependent_launch};
    for (int i = 0; i < WK_COUNT(addressing); i++) {
        const wk_body *const body = &problem->stage->terms[addressing[i]];
        for (int input = 0; input < body->input_count; input++) {
            found.prefetched = addressing[i] == WK_LENGTH_BODY ? NULL : &body->inputs[input];
            wk_visit_maps(&body->inputs[input].map, &body->inputs[input], note_operand, &found);
        }
    }
    return found.only_inputs;
}
