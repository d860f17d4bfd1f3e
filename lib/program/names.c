/* The names of tensors and temporaries: declaring, reading and assigning them. */
#include <math.h>

#include "program/checker.h"
#include "program/tensors.h"

static uint32_t hash_of(wk_span name) { return wk_table_hash(name.start, (size_t)name.length, 0); }

wk_symbol *wk_names_find(const wk_checker *checker, wk_span name) {
    const uint32_t hash = hash_of(name);
    uint32_t probes = 0;
    for (int i; (i = wk_table_next(&checker->symbol_index, hash, &probes)) >= 0;) {
        const wk_span known = checker->symbols[i].name;
        if (known.length == name.length && memcmp(known.start, name.start, (size_t)name.length) == 0)
            return &checker->symbols[i];
    }
    return NULL;
}

wk_symbol *wk_names_unassigned_tensor(const wk_checker *checker, const wk_term *value) {
    wk_symbol *const symbol = value->kind == WK_TERM_NAME ? wk_names_find(checker, value->text) : NULL;
    return symbol && symbol->value.kind == WK_TERM_ABSENT ? symbol : NULL;
}

static wk_status add_symbol(wk_checker *checker, wk_span name, int tensor) {
    WK_APPEND(checker->arena, checker->symbols, checker->symbol_count, (wk_symbol){name, tensor});
    return wk_table_insert(checker->arena, &checker->symbol_index, hash_of(name), checker->symbol_count - 1);
}

static wk_status declare(wk_checker *checker, int index) {
    const wk_tensor *const given = &checker->given[index];
    if (!given->name || !*given->name)
        return wk_fail(WK_ERROR_ARGUMENT, "tensor %d has no name", index);
    const wk_span name = {given->name, (int)strnlen(given->name, WK_MAX_PROGRAM_BYTES)};
    if (wk_names_find(checker, name))
        return wk_fail(WK_ERROR_ARGUMENT, "two tensors are named '%.*s'", WK_QUOTE(name));
    WK_TRY(wk_tensor_check(given, given->name));

    const char *const own_name = wk_arena_string(checker->arena, name.start, (size_t)name.length);
    int64_t *const shape = wk_arena_copy(checker->arena, wk_scalar_shape, WK_MAX_RANK, sizeof *shape);
    int64_t *const strides = wk_arena_alloc(checker->arena, WK_MAX_RANK, sizeof *strides);
    if (!own_name || !shape || !strides)
        return wk_out_of_memory();
    const int padding = WK_MAX_RANK - given->rank;
    for (int i = 0; i < given->rank; i++)
        shape[padding + i] = given->shape[i];
    wk_tensor_strides(given, strides + padding);
    checker->tensors[index] =
        (wk_graph_tensor){own_name, given->dtype, shape, strides, .value = -1, .given_rank = given->rank};
    if (checker->formulas)
        WK_TRY(wk_give_formulas(checker, index));
    return add_symbol(checker, name, index);
}

wk_status wk_names_declare(wk_checker *checker, const wk_tensor *tensors, size_t count) {
    if (count > WK_MAX_TENSORS)
        return wk_fail(WK_ERROR_ARGUMENT, "%zu tensors are past the limit of %d", count, WK_MAX_TENSORS);
    if (count && !tensors)
        return wk_fail(WK_ERROR_ARGUMENT, "the array of tensors is NULL");
    checker->given = tensors;
    checker->tensor_count = (int)count;
    WK_NEW(checker->arena, checker->tensors, count);
    for (int i = 0; i < checker->tensor_count; i++)
        WK_TRY(declare(checker, i));
    return WK_OK;
}

wk_status wk_names_read(wk_checker *checker, wk_symbol *symbol, wk_op op, wk_term *name) {
    wk_graph_tensor *const tensor = &checker->tensors[symbol->tensor];
    if (symbol->is_read && tensor->on_host != (op == WK_OP_HOST))
        return wk_refuse(checker, name->text,
                         "'%.*s' is read both with host() and without, but can be in only one memory",
                         WK_QUOTE(name->text));
    symbol->is_named = symbol->is_read = true;
    tensor->on_host = op == WK_OP_HOST;
    const wk_node node = {op,
                          wk_dtypes[tensor->dtype].compute,
                          tensor->dtype,
                          .shape = tensor->shape,
                          .tensor = symbol->tensor,
                          .formulas = tensor->length_formulas};
    WK_TRY(wk_node_term(checker, node, checker->given[symbol->tensor].rank, name->text, name));
    name->bits = (wk_bits){true, tensor->dtype};
    return WK_OK;
}

static wk_status resolve_undeclared(const wk_checker *checker, wk_term *value) {
    const wk_span name = value->text;
    if (wk_span_is(name, "inf") || wk_span_is(name, "nan")) {
        const wk_constant number = {.real = *name.start == 'i' ? INFINITY : NAN};
        *value = (wk_term){WK_TERM_LITERAL, 0, name, .literal = {number, WK_F64}};
        return WK_OK;
    }
    wk_suggestion suggestion = {name};
    for (int i = 0; i < checker->symbol_count; i++)
        wk_suggestion_offer(&suggestion, checker->symbols[i].name.start,
                            (size_t)checker->symbols[i].name.length);
    wk_suggestion_offer(&suggestion, "inf", 3);
    wk_suggestion_offer(&suggestion, "nan", 3);
    wk_set_unknown_word_error(checker->program, "name", &suggestion);
    return WK_ERROR_PROGRAM;
}

static wk_status refuse_list(const wk_checker *checker, wk_span text) {
    return wk_refuse(checker, text,
                     "a list is not a value; it can be a shape, axes or the parts of a concat");
}

wk_status wk_names_resolve(wk_checker *checker, wk_term *value) {
    const wk_span text = value->text;
    if (value->kind == WK_TERM_LIST)
        return refuse_list(checker, text);
    if (wk_term_is_put(checker, value))
        return wk_refuse(checker, text, "put must be the whole value of an output");
    if (value->kind != WK_TERM_NAME)
        return WK_OK;

    wk_symbol *const symbol = wk_names_find(checker, text);
    if (!symbol)
        return resolve_undeclared(checker, value);
    if (symbol->value.kind == WK_TERM_ABSENT)
        return wk_names_read(checker, symbol, WK_OP_LOAD, value);
    if (symbol->value.kind == WK_TERM_LIST)
        return refuse_list(checker, text);
    if (wk_term_is_put(checker, &symbol->value))
        return wk_names_read(checker, symbol, WK_OP_LOAD, value);
    symbol->is_read = true;
    *value = symbol->value;
    value->text = text;
    return WK_OK;
}

/* A temporary may name a list of constants, for use as a shape or as axes. */
static wk_status resolve_constants(wk_checker *checker, wk_term *list) {
    for (int i = 0; i < list->list.count; i++) {
        wk_term *const item = &list->list.items[i];
        WK_TRY(wk_names_resolve(checker, item));
        if (item->kind != WK_TERM_LITERAL)
            return refuse_list(checker, list->text);
    }
    return WK_OK;
}

wk_status wk_names_assign(wk_checker *checker, wk_span name, wk_term *value) {
    wk_symbol *symbol = wk_names_find(checker, name);
    if (value->kind == WK_TERM_LIST && !symbol)
        WK_TRY(resolve_constants(checker, value));
    else if (!wk_term_is_put(checker, value))
        WK_TRY(wk_names_resolve(checker, value));
    if (!symbol) {
        WK_TRY(add_symbol(checker, name, -1));
        symbol = &checker->symbols[checker->symbol_count - 1];
    }
    if (symbol->value.kind != WK_TERM_ABSENT)
        return wk_refuse(checker, name, "'%.*s' is assigned twice", WK_QUOTE(name));
    if (symbol->is_read)
        return wk_refuse(checker, name,
                         "'%.*s' is read before it is assigned; to work in place, pass the same memory as an "
                         "input under another name",
                         WK_QUOTE(name));
    if (symbol->tensor >= 0)
        WK_TRY(wk_output_bind(checker, symbol->tensor, name, value));
    else if (wk_term_is_put(checker, value))
        return wk_refuse(checker, name,
                         "put must be the whole value of an output, and no tensor is named '%.*s'",
                         WK_QUOTE(name));
    symbol->is_named = true;
    symbol->value = *value;
    if (symbol->tensor >= 0)
        checker->tensors[symbol->tensor].statement = checker->assigned_count;
    WK_TRY(wk_keep_statement(checker, name, value));
    WK_APPEND(checker->arena, checker->assigned, checker->assigned_count, (int)(symbol - checker->symbols));
    return WK_OK;
}
