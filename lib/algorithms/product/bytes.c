/* Codes that are functions of one byte. There are so few bytes that the host can try them all. */
#include <math.h>

#include "algorithms/product/codes.h"
#include "fuse/contraction.h"
#include "program/scalar.h"

enum { BYTES = 256, MOST_SLICES = 8, MOST_VALUES = 64 };

typedef struct {
    const wk_weight_study *study;
    const wk_operand *byte;
    bool fails;
} byte_search;

static void search_operand(byte_search *search, const wk_operand *operand) {
    const wk_weight_study *const study = search->study;
    const uint32_t in_a_byte = study->slice_axis < 0 ? 0 : 1u << study->slice_axis;
    const uint32_t own_axes = wk_operand_axes(study->axes, &(wk_operand){.map = {operand->map.affine}});
    if (operand->kind == WK_OPERAND_COMPUTED) {
        for (int i = 0; i < operand->body->input_count; i++)
            search_operand(search, &operand->body->inputs[i]);
    } else if (own_axes & ~in_a_byte) {
        search->fails |= operand->kind != WK_OPERAND_MEMORY ||
                         (operand->dtype != WK_U8 && operand->dtype != WK_I8) ||
                         wk_operand_axes(study->axes, operand) & in_a_byte ||
                         (search->byte && !wk_operands_equal(study->axes, search->byte, operand));
        search->byte = operand;
    } else {
        search->fails |= operand->map.guard_count > 0;
        for (int i = 0; i < operand->map.lookup_count; i++) {
            search->fails |= !operand->map.lookups[i].source;
            if (!search->fails)
                search_operand(search, operand->map.lookups[i].source);
        }
    }
}

const wk_operand *wk_byte_behind(const wk_weight_study *study, int value) {
    wk_body own;
    if (wk_extract_body(study->arena, &study->body, &value, 1, &own) != WK_OK)
        return NULL;
    byte_search search = {study};
    for (int i = 0; i < own.input_count; i++)
        search_operand(&search, &own.inputs[i]);
    return search.fails ? NULL : search.byte;
}

static double f4e2m1_value(int nibble) {
    static const double magnitudes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
    return nibble & 8 ? -magnitudes[nibble & 7] : magnitudes[nibble & 7];
}

static bool evaluate_part(wk_dtype type, wk_dtype whole_type, int64_t whole, int64_t which,
                          wk_constant *out) {
    const int bits = wk_dtype_bits(type);
    if (wk_dtypes[whole_type].is_float || bits > 8 || type == WK_BOOL ||
        (wk_dtypes[type].is_float && bits > 4))
        return false;
    const int field = (int)((uint64_t)whole >> (which * bits & 63) & ((1u << bits) - 1));
    const int sign = wk_dtypes[type].is_signed << (bits - 1);
    *out =
        type == WK_F4E2M1 ? (wk_constant){.real = f4e2m1_value(field)} : (wk_constant){(field ^ sign) - sign};
    return true;
}

static bool evaluate_operation(const wk_body *body, const wk_value *value, const wk_constant *known,
                               wk_constant *out) {
    const int arity = wk_operators[value->op].arity;
    wk_constant args[WK_MAX_POINTWISE_ARITY] = {0};
    for (int i = 0; i < arity; i++)
        args[i] = known[value->args[i]];
    const wk_dtype from = body->values[value->args[0]].type, type = body->values[value->args[arity - 1]].type;
    if (value->op == WK_OP_PART)
        return evaluate_part(value->type, from, args[0].integer, args[1].integer, out);
    if (value->op == WK_OP_CAST) {
        *out = wk_scalar_convert(args[0], wk_dtypes[from].compute, wk_dtypes[value->type].compute);
        return wk_dtypes[value->type].compute == value->type;
    }
    /* The device's transcendental functions round in their own way. */
    if (value->op == WK_OP_WITH_PART || wk_operators[value->op].header > WK_IN_DIVISION)
        return false;
    *out = wk_scalar_apply(value->op, wk_dtypes[type].compute, args);
    return true;
}

static bool evaluate(const wk_body *body, const wk_operand *byte_operand, const wk_weight_study *study,
                     int byte, int slice, double *out) {
    wk_constant known[MOST_VALUES];
    for (int i = 0; i < body->value_count; i++) {
        const wk_value *const value = &body->values[i];
        const wk_operand *const input = value->kind == WK_VALUE_INPUT ? &body->inputs[value->source] : NULL;
        known[i] = value->constant;
        if (input && input->kind == WK_OPERAND_COUNTER && wk_is_affine(&input->map))
            known[i].integer =
                input->map.affine.offset + (slice ? slice * input->map.affine.strides[study->slice_axis] : 0);
        else if (input && wk_operands_equal(study->axes, input, byte_operand))
            known[i].integer = input->dtype == WK_I8 ? (byte ^ 128) - 128 : byte;
        else if (input ||
                 (value->kind == WK_VALUE_OPERATION && !evaluate_operation(body, value, known, &known[i])))
            return false;
    }
    const wk_constant result = known[body->outputs->value];
    *out = wk_dtypes[body->outputs->dtype].is_float ? result.real
           : body->outputs->dtype == WK_U64         ? (double)(uint64_t)result.integer
                                                    : (double)result.integer;
    return true;
}

/* The bits of a byte that matter to one slice's values. */
static int bits_used(const double *values) {
    int used = 0;
    for (int byte = 0; byte < BYTES; byte++)
        for (int bit = 1; bit < BYTES; bit *= 2)
            used |= values[byte] != values[byte ^ bit] ? bit : 0;
    return used;
}

static bool is_field(const wk_weight_code *code, const double (*values)[BYTES], int slices) {
    for (int slice = 0; slice < slices; slice++) {
        const int first = code->first_bit + slice * code->step;
        if (first < 0 || first + code->bits > 8)
            return false;
        for (int byte = 0; byte < BYTES; byte++) {
            const int field = byte >> first & ((1 << code->bits) - 1);
            if (values[slice][byte] !=
                (code->kind == WK_CODE_FLOAT_FIELD ? f4e2m1_value(field) : (field ^ code->flip) - code->zero))
                return false;
        }
    }
    return true;
}

static void recognise_field(const double (*values)[BYTES], int slices, wk_weight_code *code) {
    const int used = bits_used(values[0]), used_next = bits_used(values[slices > 1]);
    if (!used || !used_next || wk_bf16_terms(code->precision) > 1 || !code->precision.fits_f16)
        return;
    wk_weight_code field = *code;
    field.first_bit = __builtin_ctz((unsigned)used);
    field.step = __builtin_ctz((unsigned)used_next) - field.first_bit;
    field.bits = __builtin_popcount((unsigned)used);
    field.kind = code->precision.is_whole ? WK_CODE_INTEGER_FIELD : WK_CODE_FLOAT_FIELD;
    if (code->precision.is_whole) {
        field.zero = (int)-code->precision.low;
        field.flip = (int)values[0][0] + field.zero;
    }
    if ((code->precision.is_whole ? field.flip < 1 << field.bits : field.bits == 4) &&
        is_field(&field, values, slices))
        *code = field;
}

void wk_try_every_byte(const wk_weight_study *study, wk_weight_code *code) {
    const int slices = study->slice_axis < 0 ? 1 : (int)study->axes->lengths[study->slice_axis];
    wk_body own;
    code->source = wk_byte_behind(study, code->value);
    if (!code->source || slices > MOST_SLICES ||
        wk_extract_body(study->arena, &study->body, &code->value, 1, &own) != WK_OK ||
        own.value_count > MOST_VALUES)
        return;
    double values[MOST_SLICES][BYTES] = {0};
    wk_precision precision = {0};
    for (int i = 0; i < slices * BYTES; i++) {
        double *const value = &values[i / BYTES][i % BYTES];
        if (!evaluate(&own, code->source, study, i % BYTES, i / BYTES, value))
            return;
        const wk_precision own_precision = wk_precision_of_number(*value);
        precision = i ? wk_either_precision(precision, own_precision) : own_precision;
    }
    code->precision = precision;
    recognise_field((const double(*)[BYTES])values, slices, code);
}

/* Copies all that lies between the operand and the byte. */
static wk_status replace_byte(const wk_weight_study *study, const wk_operand *byte, wk_operand *operand) {
    wk_arena *const arena = study->arena;
    if (wk_operands_equal(study->axes, operand, byte)) {
        *operand = (wk_operand){WK_OPERAND_COUNTER, byte->dtype, -1};
        operand->map.affine.strides[study->run_axis] = 1;
        return WK_OK;
    }
    if (operand->kind == WK_OPERAND_COMPUTED) {
        wk_body *const body = operand->body = wk_arena_copy(arena, operand->body, 1, sizeof *body);
        if (!body ||
            !(body->inputs = wk_arena_copy(arena, body->inputs, (size_t)body->input_count, sizeof *operand)))
            return wk_out_of_memory();
        for (int i = 0; i < body->input_count; i++)
            WK_TRY(replace_byte(study, byte, &body->inputs[i]));
    }
    wk_index_map *const map = &operand->map;
    if (map->lookup_count &&
        !(map->lookups = wk_arena_copy(arena, map->lookups, (size_t)map->lookup_count, sizeof(wk_lookup))))
        return wk_out_of_memory();
    for (wk_lookup *lookup = map->lookups; lookup && lookup < map->lookups + map->lookup_count; lookup++) {
        if (!(lookup->source = wk_arena_copy(arena, lookup->source, 1, sizeof *operand)))
            return wk_out_of_memory();
        WK_TRY(replace_byte(study, byte, lookup->source));
    }
    return WK_OK;
}

wk_status wk_table_body(const wk_weight_study *study, const wk_weight_code *code, wk_body *out) {
    WK_TRY(wk_extract_body(study->arena, &study->body, &code->value, 1, out));
    for (int i = 0; i < out->input_count; i++)
        WK_TRY(replace_byte(study, code->source, &out->inputs[i]));
    return WK_OK;
}
