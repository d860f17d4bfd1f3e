#include "codegen/operand.h"

static const char *const mode_names[] = {"aligned", "shifted", "repeated", "single"};

static void put(wk_writer *writer, const char *string) { wk_text_put(&writer->text, string); }

static void write_strides(wk_writer *writer, int rank, const wk_affine *affine) {
    wk_write_strides(writer, "by_strides", writer->wide, rank, affine->strides);
}

static void write_pair(wk_writer *writer, int64_t first, int64_t second) {
    wk_write_number(writer, first);
    put(writer, ", ");
    wk_write_number(writer, second);
    put(writer, ")");
}

static void write_nested_locator(wk_writer *writer, int rank, const wk_operand *operand, bool is_output) {
    if (operand->window)
        wk_write(writer, "windowed<%s>(", wk_index_type(writer));
    if (operand->indices)
        wk_write(writer, "looked_up<out_of_range::%s, %s>(", is_output ? "skip" : "clamp",
                 wk_index_type(writer));
    write_strides(writer, rank, &operand->map.affine);
    if (operand->indices) {
        put(writer, ", ");
        wk_write_operand(writer, rank, operand->indices, false, &(wk_access){WK_ACCESS_SINGLE});
        put(writer, ", ");
        write_pair(writer, operand->indexed_length, operand->indexed_stride);
    }
    if (operand->window) {
        put(writer, ", ");
        write_strides(writer, rank, operand->window);
        put(writer, ", ");
        write_pair(writer, -operand->window->offset, operand->window_width);
    }
}

void wk_write_locator(wk_writer *writer, int rank, const wk_operand *operand, bool is_output,
                      const wk_access *access) {
    if (access->packed) {
        put(writer, "packed{}");
    } else if (access->unfolded) {
        put(writer, "unfolded(fold, ");
        write_nested_locator(writer, access->unfolded_rank, access->unfolded, is_output);
        put(writer, ")");
    } else {
        write_nested_locator(writer, rank, operand, is_output);
    }
}

static void write_memory(wk_writer *writer, int rank, const wk_operand *operand, bool is_output,
                         const wk_access *access) {
    const wk_buffer *const buffer = &writer->buffers[operand->buffer];
    wk_write(writer, "%s<%s, access::%s>(", is_output ? "output" : "input", wk_dtypes[operand->dtype].name,
             mode_names[access->mode]);
    wk_write_word(writer, (wk_word){WK_WORD_ADDRESS, operand->buffer,
                                    operand->map.affine.offset * wk_operand_size(operand)});
    put(writer, ", ");
    wk_write_locator(writer, rank, operand, is_output, access);
    if (access->bounded) {
        wk_write(writer, ", within<%s>(", wk_index_type(writer));
        write_pair(writer, buffer->low - operand->map.affine.offset,
                   buffer->high - operand->map.affine.offset);
    }
    put(writer, ")");
}

static void write_staged(wk_writer *writer, int rank, const wk_operand *operand, bool is_output,
                         const wk_access *access) {
    const wk_staging *const staging = &access->staging;
    wk_write(writer, "staged<%#x, %s>(", staging->span_axes, staging->aligned ? "true" : "false");
    write_memory(writer, rank, operand, is_output, access);
    put(writer, ",\n            ");
    wk_write_strides(writer, "strides", false, rank, staging->strides);
    put(writer, ", ");
    wk_write_lengths(writer, false, rank + 1, staging->grid, 0, staging->span_axes);
    put(writer, ", ");
    (staging->moves ? wk_write_number : wk_write_size)(writer, staging->lds_offset);
    put(writer, ", ");
    if (staging->moves)
        put(writer, "0");
    else
        wk_write_size(writer, staging->buffer_bytes);
    put(writer, ")");
}

void wk_write_operand(wk_writer *writer, int rank, const wk_operand *operand, bool is_output,
                      const wk_access *access) {
    const char *const type = wk_dtypes[operand->dtype].name;
    if (operand->kind == WK_OPERAND_SCALAR) {
        wk_write(writer, "scalar<%s>(", type);
        wk_write_word(writer, (wk_word){WK_WORD_HOST_SCALAR, operand->buffer, wk_operand_size(operand)});
        put(writer, ")");
    } else if (operand->kind == WK_OPERAND_LITERAL) {
        wk_write(writer, "scalar<%s>(", type);
        wk_write_number(writer, operand->map.affine.offset);
        put(writer, ")");
    } else if (operand->kind == WK_OPERAND_COUNTER) {
        wk_write(writer, "counter<%s>(", type);
        if (operand->map.affine.offset)
            wk_write_number(writer, operand->map.affine.offset);
        else
            put(writer, "0");
        put(writer, ", ");
        wk_write_locator(writer, rank, operand, false, access);
        put(writer, ")");
    } else if (access->staging.span_axes) {
        write_staged(writer, rank, operand, is_output, access);
    } else {
        write_memory(writer, rank, operand, is_output, access);
    }
}

void wk_write_operands(wk_writer *writer, int rank, const wk_operand *operands, int count, bool are_outputs,
                       const wk_access *accesses) {
    put(writer, "pack(");
    for (int i = 0; i < count; i++) {
        put(writer, i ? ",\n             " : "");
        wk_write_operand(writer, rank, &operands[i], are_outputs, &accesses[i]);
    }
    put(writer, ")");
}
