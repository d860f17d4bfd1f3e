/* What the parts of the front end share. The parser hands each operator to the checker as it meets it, so
 * there is no syntax tree, and nothing recurses deeper than the program nests.
 *
 * The graph's rank is not known until the end. Until then a shape has WK_MAX_RANK lengths, padded with
 * leading 1s, and an axis is a position in such a shape. */
#pragma once

#include "program/lexer.h"
#include "program/table.h"

typedef enum {
    WK_TERM_ABSENT,  /* an argument that was left out */
    WK_TERM_NAME,    /* not looked up yet: it may turn out to be a type, or wanted only for its shape */
    WK_TERM_LITERAL, /* has no type until it meets a node */
    WK_TERM_NODE,
    WK_TERM_LIST /* or tuple */
} wk_term_kind;

/* The value of an expression, while the program is checked. */
typedef struct wk_term {
    wk_term_kind kind;
    int rank;     /* as the program sees it: equal nodes may differ in this */
    wk_span text; /* its first token, or its operator */
    union {
        int node;
        struct {
            wk_constant number;
            wk_dtype type; /* bool, i64, u64 or f64 */
        } literal;
        struct {
            struct wk_term *items;
            int count;
        } list;
    };
} wk_term;

typedef struct {
    wk_span name;
    int tensor;    /* -1 for a temporary */
    wk_term value; /* absent until it is assigned */
    bool is_named, is_read;
} wk_symbol;

typedef struct {
    wk_arena *arena;
    const char *program;

    const wk_tensor *given;
    wk_graph_tensor *tensors;
    int tensor_count;
    int rank; /* the highest so far */

    wk_symbol *symbols; /* the tensors, in their order, then the temporaries */
    int symbol_count;
    wk_table symbol_index;
    int *assigned; /* symbols, in the program's order */
    int assigned_count;

    wk_node *nodes;
    int node_count;
    wk_table node_index;
} wk_checker;

static inline bool wk_term_is_put(const wk_checker *checker, const wk_term *value) {
    return value->kind == WK_TERM_NODE && checker->nodes[value->node].op == WK_OP_PUT;
}

#define wk_refuse(checker, span, ...) wk_fail_at((checker)->program, (span).start, __VA_ARGS__)

/* ---- nodes.c ---- */

extern const int64_t wk_scalar_shape[WK_MAX_RANK];

/* Finds the node or adds it. Its arguments and shape may be on the caller's stack. */
wk_status wk_node_intern(wk_checker *checker, wk_node node, int *out);

/* The same, as a term of that rank, written at `text`. */
wk_status wk_node_term(wk_checker *checker, wk_node node, int rank, wk_span text, wk_term *out);

/* Drops the nodes that lead to no output, and cuts every shape to the graph's rank. */
wk_status wk_nodes_finish(wk_checker *checker, wk_graph *out);

/* ---- terms.c: all but wk_term_axes take literals and nodes ---- */

wk_dtype wk_term_type(const wk_checker *checker, const wk_term *value);
const int64_t *wk_term_shape(const wk_checker *checker, const wk_term *value);
wk_shape_text wk_term_shape_text(const wk_checker *checker, const wk_term *value);

/* The type that the operator computes in. */
wk_dtype wk_common_type(const wk_checker *checker, wk_op op, const wk_term *values, int count);

/* The value as a node of a compute type. */
wk_status wk_term_as(wk_checker *checker, const wk_term *value, wk_dtype type, int *out);

/* The value as a node that loses nothing before it is rounded to `stored`. */
wk_status wk_term_for_store(wk_checker *checker, const wk_term *value, wk_dtype stored, int *out);

/* Widens `shape` to take the value in, on every axis but `skipped_axis` (-1: none). False if it cannot. */
bool wk_term_broadcast(const wk_checker *checker, const wk_term *value, int skipped_axis, int64_t *shape);

/* An `axis` argument, for an operand of that rank, as bits. */
wk_status wk_term_axes(wk_checker *checker, wk_term *axis, int rank, uint32_t *out);

/* ---- names.c ---- */

wk_status wk_names_declare(wk_checker *checker, const wk_tensor *tensors, size_t count);
wk_symbol *wk_names_find(const wk_checker *checker, wk_span name);

/* Makes an operand of the value: a literal or a node. */
wk_status wk_names_resolve(wk_checker *checker, wk_term *value);

/* A load of the input that `name` names, or the like for WK_OP_HOST. */
wk_status wk_names_read(wk_checker *checker, wk_symbol *symbol, wk_op op, wk_term *name);
wk_status wk_names_assign(wk_checker *checker, wk_span name, wk_term *value);

/* ---- outputs.c ---- */

/* Makes the tensor at that index an output that stores the value. */
wk_status wk_output_bind(wk_checker *checker, int index, wk_span name, wk_term *value);

/* ---- typing.c and structure.c ---- */

/* Applies an operator, written at `text`, to one argument for each of its parameters or operands. */
wk_status wk_apply(wk_checker *checker, wk_op op, wk_span text, wk_term *args, wk_term *out);
wk_status wk_apply_structural(wk_checker *checker, wk_op op, wk_span text, wk_term *args, wk_term *out);

/* ---- parser.c ---- */

wk_status wk_parse(wk_checker *checker, wk_lexer *lexer);
