/* The operators that name a type: cast, which keeps the value, and bitcast, which keeps the bits. */
#include <inttypes.h>

#include "program/views.h"

static wk_status named_dtype(const wk_checker *checker, wk_span call, const wk_term *name, wk_dtype *out) {
    if (name->kind != WK_TERM_NAME)
        return wk_refuse(checker, name->text, "%.*s needs the name of a type, such as f16", WK_QUOTE(call));
    for (*out = WK_BOOL; (int)*out < WK_VALUE_TYPE_COUNT; ++*out)
        if (wk_span_is(name->text, wk_dtypes[*out].name))
            return WK_OK;
    wk_set_error_at(checker->program, name->text.start, "unknown type '%.*s'; the types are",
                    WK_QUOTE(name->text));
    for (int type = 0; type < WK_VALUE_TYPE_COUNT; type++)
        wk_set_error("%s %s", wk_last_error(), wk_dtypes[type].name);
    return WK_ERROR_PROGRAM;
}

wk_status wk_apply_cast(wk_checker *checker, wk_span text, wk_term *args, wk_term *out) {
    wk_dtype stored;
    int operand;
    WK_TRY(wk_names_resolve(checker, &args[0]));
    WK_TRY(named_dtype(checker, text, &args[1], &stored));
    WK_TRY(wk_term_for_store(checker, &args[0], stored, &operand));
    const wk_node node = {WK_OP_CAST, wk_dtypes[stored].compute,       stored, 1,
                          &operand,   wk_term_shape(checker, &args[0])};
    WK_TRY(wk_node_term(checker, node, args[0].rank, text, out));
    out->bits = (wk_bits){true, stored};
    return WK_OK;
}

/* The last axis keeps its bits, so its length scales by the widths. */
static wk_status scale_last_axis(const wk_checker *checker, wk_span text, wk_dtype from, wk_dtype to,
                                 wk_extent *length) {
    const int from_bits = wk_dtype_bits(from), to_bits = wk_dtype_bits(to);
    if (from_bits >= to_bits) {
        *length = wk_scaled(*length, from_bits / to_bits);
        return WK_OK;
    }
    if (length->value % (to_bits / from_bits))
        return wk_refuse(checker, text,
                         "bitcast makes one %s of every %d %s, but the last axis has length %" PRId64,
                         wk_dtypes[to].name, to_bits / from_bits, wk_dtypes[from].name, length->value);
    wk_require(*length, WK_MULTIPLE, wk_fixed(to_bits / from_bits),
               "for a bitcast to make whole elements of it");
    *length = wk_covered(*length, to_bits / from_bits);
    return WK_OK;
}

wk_status wk_apply_bitcast(wk_checker *checker, wk_span text, wk_term *args, wk_term *out) {
    wk_term x = args[0];
    wk_dtype to;
    WK_TRY(wk_names_resolve(checker, &x));
    WK_TRY(named_dtype(checker, text, &args[1], &to));
    if (!x.bits.are_stored)
        return wk_refuse(
            checker, text,
            "bitcast needs stored bits, which a computed value lacks; give it a type first, as in "
            "bitcast(cast(x, %s), %s)",
            wk_dtypes[wk_term_type(checker, &x)].name, wk_dtypes[to].name);
    wk_lengths lengths = wk_term_lengths(checker, &x);
    wk_extent last = wk_length_at(&lengths, WK_MAX_RANK - 1);
    WK_TRY(scale_last_axis(checker, text, x.bits.type, to, &last));
    wk_put_length(&lengths, WK_MAX_RANK - 1, last);
    const int rank = (int)wk_max(x.rank, last.value != 1);

    wk_node node = {WK_OP_BITCAST,      wk_dtypes[to].compute, to, 1, &x.node,
                    WK_SHAPED(lengths), .from = x.bits.type};
    const wk_node *const inner = &checker->nodes[x.node];
    if (inner->op == WK_OP_BITCAST && inner->stored != WK_BOOL) { /* A bool keeps one bit of its byte. */
        node.from = inner->from;
        x.node = inner->args[0];
    }
    x.bits.type = to;
    if (node.from != to)
        return wk_term_moved(checker, x, node, rank, text, out);
    *out = x;
    return WK_OK;
}
