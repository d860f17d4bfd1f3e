/* The types and shapes of terms: promotion, conversion and broadcasting. */
#include "program/checker.h"
#include "program/scalar.h"

wk_dtype wk_term_type(const wk_checker *checker, const wk_term *value) {
    if (value->kind == WK_TERM_NODE)
        return checker->nodes[value->node].type;
    const int64_t integer = value->literal.number.integer;
    switch (value->literal.type) {
    case WK_BOOL: return WK_BOOL;
    case WK_F64: return WK_F32;
    case WK_I64: return integer >= INT32_MIN && integer <= INT32_MAX ? WK_I32 : WK_I64;
    default: return WK_I64;
    }
}

const int64_t *wk_term_shape(const wk_checker *checker, const wk_term *value) {
    return value->kind == WK_TERM_NODE ? checker->nodes[value->node].shape : wk_scalar_shape;
}

wk_shape_text wk_term_shape_text(const wk_checker *checker, const wk_term *value) {
    return wk_format_shape(wk_term_shape(checker, value) + WK_MAX_RANK - value->rank, value->rank);
}

_Static_assert(WK_BOOL < WK_I32 && WK_I32 < WK_I64 && WK_I64 < WK_U64 && WK_U64 < WK_F32 && WK_F32 < WK_F64,
               "compute types are promoted in the order of their enumerators");

wk_dtype wk_common_type(const wk_checker *checker, wk_op op, const wk_term *values, int count) {
    const wk_typing typing = wk_operators[op].typing;
    if (typing == WK_TYPING_LOGICAL)
        return WK_BOOL;
    wk_dtype highest = typing == WK_TYPING_FLOAT                                     ? WK_F32
                       : typing == WK_TYPING_ACCUMULATE                              ? WK_I64
                       : typing == WK_TYPING_ARITHMETIC || typing == WK_TYPING_SHIFT ? WK_I32
                                                                                     : WK_BOOL;
    for (int i = typing == WK_TYPING_SELECT; i < count; i++) {
        const wk_dtype type = wk_term_type(checker, &values[i]);
        highest = type > highest ? type : highest;
    }
    return highest;
}

wk_status wk_term_as(wk_checker *checker, const wk_term *value, wk_dtype type, int *out) {
    wk_node node = {WK_OP_CONSTANT, type, .shape = wk_term_shape(checker, value)};
    if (value->kind == WK_TERM_LITERAL) {
        node.constant = wk_scalar_convert(value->literal.number, value->literal.type, type);
        return wk_node_intern(checker, node, out);
    }
    const int from = value->node;
    const wk_node *const source = &checker->nodes[from];
    if (source->type == type) {
        *out = from;
        return WK_OK;
    }
    node.formulas = source->formulas;
    if (source->op == WK_OP_CONSTANT)
        node.constant = wk_scalar_convert(source->constant, source->type, type);
    else
        node = (wk_node){WK_OP_CAST, type, type, 1, &from, source->shape};
    return wk_node_intern(checker, node, out);
}

wk_status wk_term_for_store(wk_checker *checker, const wk_term *value, wk_dtype stored, int *out) {
    wk_dtype type = wk_term_type(checker, value);
    if (value->kind == WK_TERM_LITERAL) {
        const wk_constant number = value->literal.number;
        if (wk_dtypes[stored].compute == stored)
            type = stored;
        else if (value->literal.type == WK_U64 ||
                 (value->literal.type == WK_F64 && (float)number.real != number.real))
            type = value->literal.type;
    }
    return wk_term_as(checker, value, type, out);
}

bool wk_term_broadcast(const wk_checker *checker, const wk_term *value, int skipped_axis, int64_t *shape) {
    const int64_t *const own = wk_term_shape(checker, value);
    for (int axis = WK_MAX_RANK - value->rank; axis < WK_MAX_RANK; axis++) {
        if (axis == skipped_axis || own[axis] == 1)
            continue;
        if (shape[axis] != 1 && shape[axis] != own[axis])
            return false;
        shape[axis] = own[axis];
    }
    return true;
}
