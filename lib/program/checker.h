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

/* Whether a value has the bits of a stored type, as bitcast needs. Equal nodes may differ in this. */
typedef struct {
    bool are_stored;
    wk_dtype type;
} wk_bits;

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
    wk_bits bits;
} wk_term;

static inline wk_term wk_integer_term(int64_t value, wk_span text) {
    return (wk_term){WK_TERM_LITERAL, 0, text, .literal = {{.integer = value}, WK_I64}};
}

static inline bool wk_term_is_none(const wk_term *value) {
    return value->kind == WK_TERM_ABSENT || (value->kind == WK_TERM_NAME && wk_span_is(value->text, "None"));
}

/* One item between the brackets of x[...]. An index, which may be None, is in `start`. */
typedef struct {
    enum { WK_SUBSCRIPT_INDEX, WK_SUBSCRIPT_SLICE, WK_SUBSCRIPT_ELLIPSIS } kind;
    wk_span text;
    wk_term start, stop, step;
} wk_subscript;

/* One for each axis of x, a None for each of the result's, and an ellipsis. */
enum { WK_MAX_SUBSCRIPTS = 2 * WK_MAX_RANK + 1 };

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
    wk_statement *statements; /* one for each of those */
    const char *counted_to;   /* where the latest starts */

    wk_node *nodes;
    int node_count;
    wk_table node_index;

    wk_formulas *formulas;        /* or NULL if no length can change */
    int64_t most_fused_positions; /* of a conv1x1 that becomes a sum */
} wk_checker;

static inline bool wk_term_is_put(const wk_checker *checker, const wk_term *value) {
    return value->kind == WK_TERM_NODE && checker->nodes[value->node].op == WK_OP_PUT;
}

#define wk_refuse(checker, span, ...) wk_fail_at((checker)->program, (span).start, __VA_ARGS__)

/* ---- statements.c ---- */

/* Before it counts as assigned. */
wk_status wk_keep_statement(wk_checker *checker, wk_span name, const wk_term *value);

/* ---- nodes.c ---- */

extern const int64_t wk_scalar_shape[WK_MAX_RANK];

bool wk_same_shape(const int64_t *a, const int64_t *b);
bool wk_same_view(const wk_view *a, const wk_view *b);
int64_t wk_shape_elements(const int64_t *shape);

/* The first axis from `axis` on whose length is not 1, or WK_MAX_RANK. */
int wk_next_long_axis(const int64_t *shape, int axis);

/* Finds the node or adds it. Its arguments, lengths and view may be on the caller's stack. */
wk_status wk_node_intern(wk_checker *checker, wk_node node, int *out);

/* The same, as a term of that rank, written at `text`. */
wk_status wk_node_term(wk_checker *checker, wk_node node, int rank, wk_span text, wk_term *out);

/* Drops the nodes that lead to no output, and cuts every shape to the graph's rank. */
wk_status wk_nodes_finish(wk_checker *checker, wk_graph *out);

/* ---- formulas.c ---- */

/* A shape with its formulas, as a rule works it out. */
typedef struct {
    int64_t shape[WK_MAX_RANK];
    const wk_formula *formulas[WK_MAX_RANK];
} wk_lengths;

/* Members of a wk_node. One that has only a `shape` takes the formulas of its arguments. */
#define WK_SHAPED(lengths) .shape = (lengths).shape, .formulas = (lengths).formulas

static inline wk_extent wk_length_at(const wk_lengths *lengths, int axis) {
    return (wk_extent){lengths->shape[axis], lengths->formulas[axis]};
}

void wk_put_length(wk_lengths *lengths, int axis, wk_extent length);
wk_lengths wk_lengths_of(const int64_t *shape, const wk_formula *const *formulas);
wk_lengths wk_term_lengths(const wk_checker *checker, const wk_term *value);

/* Only for a checker that has formulas. */
wk_status wk_give_formulas(wk_checker *checker, int index);
wk_lengths wk_infer_lengths(const wk_checker *checker, const wk_node *node);
void wk_settle_lengths(wk_checker *checker);

/* ---- terms.c: the types and shapes of literals and nodes ---- */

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

/* ---- constants.c: arguments that are constant, as the parser gives them ---- */

/* `what` names it in a message: "a length". One too large for an i64 gives the largest. */
wk_status wk_term_integer(wk_checker *checker, wk_term *value, const char *what, int64_t *out);
wk_status wk_term_at_least(wk_checker *checker, wk_term *value, const char *what, int64_t least,
                           int64_t *out);

/* The items of a list, or of a name for one, and their count. Anything else is its own one item. */
int wk_term_items(const wk_checker *checker, wk_term *value, wk_term **items);

/* An axis of an operand of that rank, which joins the bits in `seen` and may not be among them yet. */
wk_status wk_term_new_axis(wk_checker *checker, wk_term *value, int rank, uint32_t *seen, int *out);

/* An `axis` argument: as bits, or where the operator, written at `text`, needs exactly one. */
wk_status wk_term_axes(wk_checker *checker, wk_term *axis, int rank, uint32_t *out);
wk_status wk_term_single_axis(wk_checker *checker, wk_op op, wk_span text, wk_term *axis, int rank, int *out);

/* ---- ranges.c ---- */

bool wk_may_be_negative(const wk_checker *checker, int node);

/* ---- names.c ---- */

wk_status wk_names_declare(wk_checker *checker, const wk_tensor *tensors, size_t count);
wk_symbol *wk_names_find(const wk_checker *checker, wk_span name);

/* The tensor that the value names, if it has not been assigned; or NULL. */
wk_symbol *wk_names_unassigned_tensor(const wk_checker *checker, const wk_term *value);

/* Makes an operand of the value: a literal or a node. */
wk_status wk_names_resolve(wk_checker *checker, wk_term *value);

/* A load of the input that `name` names, or the like for WK_OP_HOST. */
wk_status wk_names_read(wk_checker *checker, wk_symbol *symbol, wk_op op, wk_term *name);
wk_status wk_names_assign(wk_checker *checker, wk_span name, wk_term *value);

/* ---- outputs.c ---- */

/* Makes the tensor at that index an output that stores the value. */
wk_status wk_output_bind(wk_checker *checker, int index, wk_span name, wk_term *value);

/* A packed output whose value is a reshape is given the shape from before it, and stores that value instead.
 */
wk_status wk_outputs_take_reshapes(wk_checker *checker);

/* ---- typing.c, and the files of the operators with rules of their own ---- */

/* Applies an operator, written at `text`, to one argument for each of its parameters or operands. */
wk_status wk_apply(wk_checker *checker, wk_op op, wk_span text, wk_term *args, wk_term *out);
wk_status wk_apply_to_two(wk_checker *checker, wk_op op, wk_span text, wk_term a, wk_term b, wk_term *out);
wk_status wk_apply_structural(wk_checker *checker, wk_op op, wk_span text, wk_term *args, wk_term *out);
wk_status wk_apply_to_lines(wk_checker *checker, wk_op op, wk_span text, wk_term *args, wk_term *out);

typedef wk_status wk_rule(wk_checker *checker, wk_span text, wk_term *args, wk_term *out);
wk_rule wk_apply_cast, wk_apply_bitcast;
wk_rule wk_apply_size, wk_apply_index, wk_apply_arange;
wk_rule wk_apply_transpose, wk_apply_reshape, wk_apply_broadcast_to, wk_apply_window;
wk_rule wk_apply_random;
wk_rule wk_apply_matmul;

/* A length as an integer value, which is a literal unless the length may change. */
wk_status wk_length_term(wk_checker *checker, wk_extent length, wk_span text, wk_term *out);

/* These replace x by x.name and by x[items]. */
wk_status wk_apply_attribute(wk_checker *checker, wk_span name, wk_term *x);
wk_status wk_apply_subscripts(wk_checker *checker, wk_span text, wk_subscript *items, int count, wk_term *x);

/* ---- lengths.c ---- */

/* Broadcasts x to as many rows as the length has, and clamps the length. */
wk_status wk_check_length(wk_checker *checker, wk_span text, uint32_t axes, wk_term *x, wk_term *length);

/* After that: whether each element of x counts; and the two arguments of a reduction's node. */
wk_status wk_term_within(wk_checker *checker, wk_span text, wk_term x, uint32_t axes, wk_term length,
                         wk_term *out);
wk_status wk_limited_arguments(wk_checker *checker, wk_span text, wk_term x, uint32_t axes, wk_term length,
                               int args[2]);

/* ---- parser.c ---- */

wk_status wk_parse(wk_checker *checker, wk_lexer *lexer);

/* ---- convolution.c, for arguments whose shapes fit ---- */

bool wk_convolution_is_a_sum(const wk_checker *checker, const wk_term *x, const wk_term *w);
wk_status wk_convolution_as_sum(wk_checker *checker, wk_span text, wk_term x, wk_term w, wk_term *out);
