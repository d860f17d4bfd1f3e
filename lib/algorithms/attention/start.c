/* What the kernel does before its predecessor has ended (kernels/attention/start.hpp). */
#include "algorithms/attention/shape.h"

/* Most of a larger tensor is not needed at the start. Derived. */
enum { MOST_HINTED_BYTES = 256 << 10, MOST_HINTS = 4 };

/* Of the operands on which the addresses of the keys and the values depend. */
typedef struct {
    const wk_buffer *buffers;
    const wk_operand *cache;
    bool only_inputs;
    int hint_count, hinted[MOST_HINTS];
} survey;

static void hint(survey *found, const wk_operand *operand) {
    bool is_wanted = operand->kind == WK_OPERAND_MEMORY && found->buffers[operand->buffer].is_input;
    for (int i = 0; i < found->hint_count; i++)
        is_wanted &= found->hinted[i] != operand->buffer;
    if (is_wanted && found->hint_count < MOST_HINTS)
        found->hinted[found->hint_count++] = operand->buffer;
}

static void note_operand(void *context, const wk_index_map *map, const wk_operand *owner) {
    (void)map;
    survey *const found = context;
    if (!owner || owner == found->cache || owner->kind != WK_OPERAND_MEMORY)
        return;
    found->only_inputs &= found->buffers[owner->buffer].is_input;
    hint(found, owner);
}

static void write_hint(wk_writer *writer, int index) {
    const wk_buffer *const buffer = &writer->buffers[index];
    const int size = wk_dtypes[buffer->dtype].size;
    const wk_extent first = wk_scaled(buffer->low, size);
    const wk_extent bytes = wk_scaled(wk_minus(buffer->high, buffer->low), size);
    wk_write(writer, "    attention::prefetch_tensor(");
    wk_write_word(writer, (wk_word){WK_WORD_ADDRESS, index, first.value, first.formula});
    wk_write(writer, ", ");
    wk_write_number(writer, bytes.value <= MOST_HINTED_BYTES ? bytes : wk_fixed(0));
    wk_write(writer, ");\n");
}

/* If nothing in the run writes the lengths and the page tables, the cache itself can be on its way, even
 * while the kernel before adds to it. The first kernel of a run may not load those, and only asks for their
 * lines.
 */
void wk_write_attention_start(wk_writer *writer, const wk_problem *problem) {
    static const int addressing[] = {WK_LENGTH_BODY, WK_KEY_BODY, WK_VALUE_BODY};
    const wk_body *const terms = problem->stage->terms;
    survey found = {problem->buffers, .only_inputs = true};
    for (int i = 0; i < WK_COUNT(addressing); i++) {
        const wk_body *const body = &terms[addressing[i]];
        for (int input = 0; input < body->input_count; input++) {
            found.cache = addressing[i] == WK_LENGTH_BODY ? NULL : &body->inputs[input];
            wk_visit_maps(&body->inputs[input].map, &body->inputs[input], note_operand, &found);
        }
    }
    for (int i = 0; i < terms[WK_QUERY_BODY].input_count; i++)
        hint(&found, &terms[WK_QUERY_BODY].inputs[i]);

    writer->begins_later = problem->device->dependent_launch && found.only_inputs;
    if (!writer->begins_later)
        return;
    for (int i = 0; i < found.hint_count; i++)
        write_hint(writer, found.hinted[i]);
    wk_write(writer, "    given.begin_early();\n");
}
