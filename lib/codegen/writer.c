#include "codegen/writer.h"

#include <inttypes.h>

int wk_add_word(wk_writer *writer, wk_word word) {
    wk_word *const words =
        wk_arena_grow(writer->text.arena, writer->words, (size_t)writer->word_count, sizeof word);
    if (!words) {
        writer->text.failed = true;
        return 0;
    }
    writer->words = words;
    words[writer->word_count] = word;
    return writer->word_count++;
}

void wk_write_word(wk_writer *writer, wk_word word) { wk_write(writer, "a[%d]", wk_add_word(writer, word)); }

void wk_write_number(wk_writer *writer, int64_t number) { wk_write_word(writer, (wk_word){.value = number}); }

static bool is_dynamic(const wk_writer *writer) {
    return writer->dynamic && writer->word_count < writer->most_dynamic_words;
}

void wk_write_size(wk_writer *writer, int64_t size) {
    if (is_dynamic(writer))
        wk_write_number(writer, size);
    else
        wk_write(writer, "%" PRId64, size);
}

int64_t wk_divisor_word(int64_t length) {
    const uint64_t excess = (uint64_t)(wk_ceil_pow2(length) - length);
    return length ? (int64_t)(((excess << 32) / (uint64_t)length + 1) << 32 | (uint64_t)length) : 0;
}

static void write_dimensions(wk_writer *writer, const char *function, bool wide, int rank,
                             const int64_t *values, uint32_t run_time, bool divides) {
    wk_write(writer, "%s<%s", function, wide ? "i64" : "i32");
    for (int axis = 0; axis < rank; axis++) {
        if (run_time >> axis & 1)
            wk_text_put(&writer->text, ", dynamic");
        else
            wk_write(writer, ", %" PRId64, values[axis]);
    }
    wk_text_put(&writer->text, ">(");
    const char *separator = "";
    for (int axis = 0; axis < rank; axis++) {
        if (!(run_time >> axis & 1))
            continue;
        if (divides && !wide)
            wk_write(writer, "%sa.length(%d)", separator,
                     wk_add_word(writer, (wk_word){.value = wk_divisor_word(values[axis])}));
        else
            wk_write(writer, "%sa[%d]", separator, wk_add_word(writer, (wk_word){.value = values[axis]}));
        separator = ", ";
    }
    wk_text_put(&writer->text, ")");
}

void wk_write_lengths(wk_writer *writer, bool wide, int rank, const int64_t *lengths, uint32_t run_time,
                      uint32_t constant) {
    write_dimensions(writer, "lengths", wide, rank, lengths,
                     (is_dynamic(writer) ? ~0u : run_time) & ~constant, true);
}

void wk_write_strides(wk_writer *writer, const char *function, bool wide, int rank, const int64_t *strides) {
    /* Broadcasts and the contiguous axis shape the code, so they are constants in any case. */
    uint32_t run_time = 0;
    for (int axis = 0; is_dynamic(writer) && axis < rank; axis++)
        run_time |= (uint32_t)(strides[axis] != 0 && strides[axis] != 1) << axis;
    write_dimensions(writer, function, wide, rank, strides, run_time, false);
}

void wk_write_function(wk_writer *writer, const wk_operator *op) {
    writer->needs |= wk_needs_of_call(op);
    wk_write(writer, "math::%s", op->device_function);
}

const char *wk_type_name(wk_writer *writer, wk_dtype type) {
    writer->needs |= wk_needs_of_type(type);
    return wk_dtypes[type].name;
}

void wk_write_block_number(wk_writer *writer) {
    if (writer->wide)
        wk_write(writer, "    const i64 block = a[%d] + platform::block_id();\n",
                 wk_add_word(writer, (wk_word){WK_WORD_FIRST_BLOCK}));
    else
        wk_text_put(&writer->text, "    const i32 block = platform::block_id();\n");
}

wk_status wk_finish_kernel(wk_writer *writer, const char *header, const char *entry, int block,
                           const char **source) {
    const char *statements;
    WK_TRY(wk_text_finish(&writer->text, &statements));
    wk_text text = {writer->text.arena};
    wk_write_includes(&text, header, writer->needs);
    wk_text_printf(&text,
                   "using namespace wk;\n\n"
                   "WK_KERNEL(%d) %s(const WK_GRID_CONSTANT arguments<%d> given) {\n"
                   "    const argument_view a = given.begin<successor::%s>();\n",
                   block, entry, writer->word_count, writer->successor ? writer->successor : "at_once");
    wk_text_put(&text, statements);
    wk_text_put(&text, "}\n");
    return wk_text_finish(&text, source);
}
