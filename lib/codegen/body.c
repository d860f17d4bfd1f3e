#include "codegen/body.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "codegen/pairs.h"
#include "codegen/reductions.h"

static void write_real(wk_writer *writer, wk_dtype type, double real) {
    if (!isfinite(real)) {
        wk_write(writer, "%s%s<%s>()", real < 0 ? "-" : "", isnan(real) ? "quiet_nan" : "infinity",
                 wk_type_name(writer, type));
        return;
    }
    /* The caller's locale chooses printf's decimal point, so that is replaced. */
    char digits[64];
    snprintf(digits, sizeof digits, "%.*g", type == WK_F32 ? 9 : 17, real);
    const int whole = (int)strspn(digits, "-0123456789");
    const char *const rest = digits + whole + strcspn(digits + whole, "0123456789e");
    wk_write(writer, "%.*s.%s%s", whole, digits, *rest ? rest : "0", type == WK_F32 ? "f" : "");
}

static void write_result(wk_writer *writer, const wk_value *value) {
    static const char *const members[] = {"", ".top", ".total", ".others", ".mean", ".var"};
    if (value->member < WK_MEMBER_FIRST_ITEM)
        wk_write(writer, "r%d%s", value->source, members[value->member]);
    else
        wk_write(writer, "r%d.items[%d]", value->source, value->member - WK_MEMBER_FIRST_ITEM);
}

void wk_write_constant(wk_writer *writer, wk_dtype type, wk_constant constant) {
    if (wk_dtypes[type].is_float)
        write_real(writer, type, constant.real);
    else if (constant.integer == INT64_MIN)
        wk_write(writer, "%s(lowest<i64>())", wk_type_name(writer, type));
    else
        wk_write(writer, "%s(%" PRId64 ")", wk_type_name(writer, type), constant.integer);
}

void wk_write_value(wk_writer *writer, const wk_body *body, int index) {
    const wk_value *const value = &body->values[index];
    switch (value->kind) {
    case WK_VALUE_INPUT: wk_write(writer, "x%d", value->source); break;
    case WK_VALUE_OPERATION: wk_write(writer, "v%d", index); break;
    case WK_VALUE_RESULT: write_result(writer, value); break;
    case WK_VALUE_CONSTANT: wk_write_constant(writer, value->type, value->constant); break;
    }
}

/* Only an inlined lambda captures what its random numbers are drawn through. In a paired one, every value is
 * a pair of f16, so the casts are left out. */
typedef enum { OUTLINED, INLINED, PAIRED } lambda_form;

static const char *type_in(wk_writer *writer, lambda_form form, wk_dtype type) {
    return form == PAIRED ? "f16x2" : wk_type_name(writer, type);
}

static void write_value_in(wk_writer *writer, lambda_form form, const wk_body *body, int index) {
    while (form == PAIRED && body->values[index].kind == WK_VALUE_OPERATION &&
           body->values[index].op == WK_OP_CAST)
        index = body->values[index].args[0];
    const bool is_doubled = form == PAIRED && body->values[index].kind == WK_VALUE_CONSTANT;
    wk_text_put(&writer->text, is_doubled ? "f16x2::both(" : "");
    wk_write_value(writer, body, index);
    wk_text_put(&writer->text, is_doubled ? ")" : "");
}

static void write_operation(wk_writer *writer, lambda_form form, const wk_body *body, int index) {
    const wk_value *const value = &body->values[index];
    const wk_operator *const op = &wk_operators[value->op];
    wk_write(writer, "            const %s v%d = ", type_in(writer, form, value->type), index);
    if (form == PAIRED)
        wk_write(writer, "math::pairs::%s", op->device_function);
    else if (value->op == WK_OP_CAST)
        wk_text_put(&writer->text, "convert");
    else
        wk_write_function(writer, op);
    if (value->op == WK_OP_DIVIDE && value->type == WK_F32 &&
        body->values[value->args[1]].kind == WK_VALUE_CONSTANT)
        wk_text_put(&writer->text, "<true>");
    if (value->op == WK_OP_CAST || value->op == WK_OP_PART)
        wk_write(writer, "<%s>", wk_type_name(writer, value->type));
    wk_text_put(&writer->text, "(");
    for (int arg = 0; arg < op->arity; arg++) {
        wk_text_put(&writer->text, arg ? ", " : "");
        write_value_in(writer, form, body, value->args[arg]);
    }
    if (form == INLINED && value->op == WK_OP_RANDOM)
        wk_write(writer, ", drawn%d", index);
    wk_text_put(&writer->text, ");\n");
}

void wk_write_operation(wk_writer *writer, const wk_body *body, int index) {
    write_operation(writer, OUTLINED, body, index);
}

static void write_captures(wk_writer *writer, const wk_body *body, const bool *needed) {
    const char *separator = "";
    for (int i = 0; i < body->value_count; i++) {
        if (needed[i] && body->values[i].kind == WK_VALUE_OPERATION && body->values[i].op == WK_OP_RANDOM) {
            wk_write(writer, "%sdrawn%d = math::last_block{}", separator, i);
            separator = ", ";
        }
    }
}

static bool *new_flags(wk_writer *writer, const wk_body *body) {
    bool *const flags = wk_arena_alloc(writer->text.arena, (size_t)body->value_count, sizeof *flags);
    writer->text.failed |= !flags;
    return flags;
}

/* In instructions of code, roughly. An operator's cost counts those that usually run, and leaves out a sine's
 * way with large angles and what the library does in f64. */
static int code_size(const wk_value *value) {
    const wk_operator *const op = &wk_operators[value->op];
    const bool is_longer =
        op->header == WK_IN_TRIGONOMETRIC || (value->type == WK_F64 && op->header != WK_IN_ARITHMETIC);
    return op->cost * (is_longer ? 4 : 1);
}

/* Four sines. In the usual 32 copies they take NVRTC over a second, and gfx942 all its registers. Measured.
 */
static bool is_too_heavy_to_unroll(const wk_body *body, const bool *needed) {
    enum { MOST_UNROLLED_SIZE = 320 };
    int64_t size = 0;
    for (int i = 0; i < body->value_count; i++)
        size += needed[i] && body->values[i].kind == WK_VALUE_OPERATION ? code_size(&body->values[i]) : 0;
    return size > MOST_UNROLLED_SIZE;
}

/* Up to the returned pack's first member. The lambda takes the results of the phases before `phase`. */
static lambda_form open_lambda(wk_writer *writer, const wk_stage *stage, const wk_body *body, int phase,
                               bool *needed) {
    static const char *const openings[] = {
        [OUTLINED] = "outline([", [INLINED] = "[", [PAIRED] = "in_pairs(["};
    wk_mark_needed(body, needed);
    const lambda_form form = stage->kind == WK_STAGE_POINTWISE && wk_is_exact_in_pairs(body) ? PAIRED
                             : is_too_heavy_to_unroll(body, needed)                          ? OUTLINED
                                                                                             : INLINED;
    writer->needs |= form == PAIRED ? WK_NEEDS_PAIRS : form == OUTLINED ? WK_NEEDS_OUTLINE : 0;
    wk_text_put(&writer->text, openings[form]);
    if (form == INLINED)
        write_captures(writer, body, needed);
    wk_text_put(&writer->text, "](");
    const char *separator = "";
    for (int i = 0; i < body->input_count; i++, separator = ", ")
        wk_write(writer, "%s%s x%d", separator, type_in(writer, form, body->inputs[i].dtype), i);
    for (int i = 0; i < stage->reduction_count && stage->reductions[i].phase < phase; i++) {
        if (stage->reductions[i].reducer == WK_REDUCER_SHARED)
            continue;
        wk_text_put(&writer->text, separator);
        wk_declare_result(writer, stage, i);
        separator = ", ";
    }
    wk_text_put(&writer->text, ") {\n");
    for (int i = 0; i < body->value_count; i++)
        if (needed[i] && body->values[i].kind == WK_VALUE_OPERATION &&
            (form != PAIRED || body->values[i].op != WK_OP_CAST))
            write_operation(writer, form, body, i);
    wk_text_put(&writer->text, "            return pack(");
    return form;
}

static const char *closing_of(lambda_form form) {
    return form == INLINED ? ");\n        }" : ");\n        })";
}

void wk_write_outputs_lambda(wk_writer *writer, const wk_stage *stage, const wk_body *body) {
    bool *const needed = new_flags(writer, body);
    if (!needed)
        return;
    for (int i = 0; i < body->output_count; i++)
        needed[body->outputs[i].value] = true;
    const lambda_form form = open_lambda(writer, stage, body, stage->phase_count, needed);
    for (int i = 0; i < body->output_count; i++) {
        wk_text_put(&writer->text, i ? ", " : "");
        write_value_in(writer, form, body, body->outputs[i].value);
    }
    wk_text_put(&writer->text, closing_of(form));
}

void wk_write_mapping(wk_writer *writer, const wk_stage *stage, const wk_body *body,
                      const wk_access *accesses) {
    wk_text_put(&writer->text, ",\n        ");
    wk_write_operands(writer, stage->axes.rank, body->inputs, body->input_count, false, accesses);
    wk_text_put(&writer->text, ",\n        ");
    wk_write_operands(writer, stage->axes.rank, body->outputs, body->output_count, true,
                      accesses + body->input_count);
    wk_text_put(&writer->text, ",\n        ");
    wk_write_outputs_lambda(writer, stage, body);
}

void wk_write_phase(wk_writer *writer, const wk_stage *stage, int phase, bool forwards) {
    bool *const needed = new_flags(writer, &stage->elements);
    if (!needed)
        return;
    wk_mark_feeds(stage, phase, needed);
    wk_text_put(&writer->text, "phase<");
    wk_write_reducers(writer, stage, phase, forwards);
    wk_text_put(&writer->text, ">(");
    const lambda_form form = open_lambda(writer, stage, &stage->elements, phase, needed);
    wk_write_feeds(writer, stage, phase);
    wk_write(writer, "%s)", closing_of(form));
}
