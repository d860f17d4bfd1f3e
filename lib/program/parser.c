/* The grammar, by precedence climbing. Precedence and grouping are Python's.
 *
 *   program    = [statement] {separator [statement]}
 *   statement  = name "=" expression
 *   expression = unary {operator unary}
 *   unary      = ("-" | "+" | "~") unary | postfix ["**" unary]
 *   postfix    = primary {"." name | "[" subscripts "]"}
 *   subscript  = "..." | expression | [expression] ":" [expression] [":" [expression]]
 *   primary    = number | name | name "(" arguments ")" | "(" items ")" | "[" items "]" */
#include "program/checker.h"

typedef struct {
    wk_checker *checker;
    wk_lexer *lexer;
    const wk_token *token; /* the lexer's */
    int depth;
} parser;

enum { NOT_BINARY, COMPARISON, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT };

static const char precedences[WK_OP_COUNT] = {
    [WK_OP_LESS] = COMPARISON,    [WK_OP_LESS_EQUAL] = COMPARISON,
    [WK_OP_GREATER] = COMPARISON, [WK_OP_GREATER_EQUAL] = COMPARISON,
    [WK_OP_EQUAL] = COMPARISON,   [WK_OP_NOT_EQUAL] = COMPARISON,
    [WK_OP_BIT_OR] = BIT_OR,      [WK_OP_BIT_XOR] = BIT_XOR,
    [WK_OP_BIT_AND] = BIT_AND,    [WK_OP_SHIFT_LEFT] = SHIFT,
    [WK_OP_SHIFT_RIGHT] = SHIFT,  [WK_OP_ADD] = SUM,
    [WK_OP_SUBTRACT] = SUM,       [WK_OP_MULTIPLY] = PRODUCT,
    [WK_OP_DIVIDE] = PRODUCT,     [WK_OP_FLOOR_DIVIDE] = PRODUCT,
    [WK_OP_MOD] = PRODUCT,        [WK_OP_MATMUL] = PRODUCT,
};

static wk_status parse_binary(parser *p, int lowest, wk_term *out);

static wk_status parse_expression(parser *p, wk_term *out) { return parse_binary(p, COMPARISON, out); }
static wk_status advance(parser *p) { return wk_lexer_advance(p->lexer); }
static bool at_operator(const parser *p, wk_op op) {
    return p->token->kind == WK_TOKEN_OPERATOR && p->token->op == op;
}
static int precedence_here(const parser *p) {
    return p->token->kind == WK_TOKEN_OPERATOR ? precedences[p->token->op] : NOT_BINARY;
}

static wk_status expected(const parser *p, const char *what) {
    const wk_span found = p->token->text;
    if (p->token->kind == WK_TOKEN_END || *found.start == '\n' || *found.start == '\r')
        return wk_refuse(p->checker, found, "expected %s, but the %s ends", what,
                         *found.start ? "line" : "program");
    return wk_refuse(p->checker, found, "expected %s, not '%.*s'", what, WK_QUOTE(found));
}

/* Steps over a token that opens a level of nesting. Whoever enters lowers the depth again. */
static wk_status enter(parser *p) {
    if (++p->depth > WK_MAX_NESTING)
        return wk_refuse(p->checker, p->token->text, "the nesting is deeper than the limit of %d",
                         WK_MAX_NESTING);
    return advance(p);
}

/* Steps over the comma after an item, which the last may lack. */
static wk_status end_item(parser *p, wk_span opening, wk_token_kind closing) {
    if (p->token->kind == WK_TOKEN_END)
        return wk_refuse(p->checker, opening, "this '%c' is never closed", *opening.start);
    if (p->token->kind == WK_TOKEN_COMMA)
        return advance(p);
    return p->token->kind == closing ? WK_OK
                                     : expected(p, closing == WK_TOKEN_CLOSE ? "',' or ')'" : "',' or ']'");
}

/* A list, a tuple, or one expression in parentheses. */
static wk_status parse_brackets(parser *p, wk_term *out) {
    const wk_span opening = p->token->text;
    const wk_token_kind closing = p->token->kind == WK_TOKEN_OPEN ? WK_TOKEN_CLOSE : WK_TOKEN_CLOSE_LIST;
    *out = (wk_term){WK_TERM_LIST, 0, opening, .list = {NULL, 0}};
    WK_TRY(enter(p));
    while (p->token->kind != closing) {
        wk_term item;
        WK_TRY(parse_expression(p, &item));
        if (closing == WK_TOKEN_CLOSE && p->token->kind == closing && !out->list.count) {
            *out = item;
            break;
        }
        WK_APPEND(p->checker->arena, out->list.items, out->list.count, item);
        WK_TRY(end_item(p, opening, closing));
    }
    p->depth--;
    return advance(p);
}

/* ---- Calls ---- */

/* Ends the message of a failed call with the function's parameters. */
static wk_status with_signature(const wk_operator *row, wk_status status) {
    wk_append_signature("the form is", (int)(row - wk_operators));
    return status;
}

#define refuse_call(p, row, span, ...) with_signature(row, wk_refuse((p)->checker, span, __VA_ARGS__))

/* `*position` is that of the next argument without a keyword, or -1 after a keyword. */
static wk_status parse_argument(parser *p, const wk_operator *row, wk_term *args, int *position) {
    wk_term first;
    WK_TRY(parse_expression(p, &first));
    if (first.kind != WK_TERM_NAME || p->token->kind != WK_TOKEN_ASSIGN) {
        if (*position < 0)
            return refuse_call(p, row, first.text,
                               "an argument without a keyword follows one with a keyword");
        if (!row->parameters[*position])
            return refuse_call(p, row, first.text, "too many arguments for %s", row->name);
        args[(*position)++] = first;
        return WK_OK;
    }
    int i = 0;
    while (row->parameters[i] && !wk_span_is(first.text, row->parameters[i]))
        i++;
    if (!row->parameters[i])
        return refuse_call(p, row, first.text, "%s has no argument '%.*s'", row->name, WK_QUOTE(first.text));
    if (args[i].kind != WK_TERM_ABSENT)
        return refuse_call(p, row, first.text, "'%s' is given twice", row->parameters[i]);
    *position = -1;
    WK_TRY(advance(p));
    return parse_expression(p, &args[i]);
}

static wk_status parse_call(parser *p, wk_span name, wk_term *out) {
    const int op = wk_find_function(name.start, name.length);
    if (op < 0)
        return wk_refuse_function(p->checker->program, name);
    const wk_operator *const row = &wk_operators[op];
    const wk_span opening = p->token->text;
    wk_term args[WK_MAX_PARAMETERS] = {0};
    WK_TRY(enter(p));
    for (int position = 0; p->token->kind != WK_TOKEN_CLOSE;) {
        WK_TRY(parse_argument(p, row, args, &position));
        WK_TRY(end_item(p, opening, WK_TOKEN_CLOSE));
    }
    p->depth--;
    for (int i = 0; i < row->required; i++)
        if (args[i].kind == WK_TERM_ABSENT && strcmp(row->parameters[i], "axis") != 0)
            return refuse_call(p, row, name, "%s lacks its argument '%s'", row->name, row->parameters[i]);
    WK_TRY(wk_apply(p->checker, (wk_op)op, name, args, out));
    return advance(p);
}

/* ---- Subscripts and attributes ---- */

static wk_status parse_bound(parser *p, wk_term *out) {
    const wk_token_kind kind = p->token->kind;
    const bool is_left_out = kind == WK_TOKEN_COLON || kind == WK_TOKEN_COMMA ||
                             kind == WK_TOKEN_CLOSE_LIST || kind == WK_TOKEN_END;
    return is_left_out ? WK_OK : parse_expression(p, out);
}

static wk_status parse_subscript(parser *p, wk_subscript *out) {
    if (p->token->kind == WK_TOKEN_ELLIPSIS) {
        out->kind = WK_SUBSCRIPT_ELLIPSIS;
        return advance(p);
    }
    if (p->token->kind != WK_TOKEN_COLON)
        WK_TRY(parse_expression(p, &out->start));
    wk_term *const rest[] = {&out->stop, &out->step};
    for (int i = 0; i < 2 && p->token->kind == WK_TOKEN_COLON; i++) {
        out->kind = WK_SUBSCRIPT_SLICE;
        WK_TRY(advance(p));
        WK_TRY(parse_bound(p, rest[i]));
    }
    return WK_OK;
}

static wk_status parse_subscripts(parser *p, wk_term *x) {
    const wk_span opening = p->token->text;
    wk_subscript *items = NULL;
    int count = 0;
    WK_TRY(wk_names_resolve(p->checker, x));
    WK_TRY(enter(p));
    do {
        if (count == WK_MAX_SUBSCRIPTS)
            return wk_refuse(p->checker, p->token->text, "too many subscripts for a value of any rank");
        wk_subscript item = {WK_SUBSCRIPT_INDEX, p->token->text};
        WK_TRY(parse_subscript(p, &item));
        WK_APPEND(p->checker->arena, items, count, item);
        WK_TRY(end_item(p, opening, WK_TOKEN_CLOSE_LIST));
    } while (p->token->kind != WK_TOKEN_CLOSE_LIST);
    p->depth--;
    WK_TRY(wk_apply_subscripts(p->checker, opening, items, count, x));
    return advance(p);
}

static wk_status parse_attribute(parser *p, wk_term *x) {
    WK_TRY(advance(p));
    if (p->token->kind != WK_TOKEN_NAME)
        return expected(p, "T or mT after the dot");
    WK_TRY(wk_apply_attribute(p->checker, p->token->text, x));
    return advance(p);
}

/* ---- Expressions ---- */

static wk_status parse_primary(parser *p, wk_term *out) {
    const wk_span text = p->token->text;
    switch (p->token->kind) {
    case WK_TOKEN_NUMBER:
        *out = (wk_term){WK_TERM_LITERAL, 0, text, .literal = {p->token->number, p->token->type}};
        return advance(p);
    case WK_TOKEN_NAME:
        *out = (wk_term){WK_TERM_NAME, 0, text};
        WK_TRY(advance(p));
        return p->token->kind == WK_TOKEN_OPEN ? parse_call(p, text, out) : WK_OK;
    case WK_TOKEN_OPEN:
    case WK_TOKEN_OPEN_LIST: return parse_brackets(p, out);
    default: return expected(p, "a value");
    }
}

static wk_status parse_postfix(parser *p, wk_term *out) {
    WK_TRY(parse_primary(p, out));
    while (p->token->kind == WK_TOKEN_DOT || p->token->kind == WK_TOKEN_OPEN_LIST)
        WK_TRY(p->token->kind == WK_TOKEN_DOT ? parse_attribute(p, out) : parse_subscripts(p, out));
    return WK_OK;
}

static wk_status parse_unary(parser *p, wk_term *out) {
    wk_term operands[2];
    const bool has_prefix =
        at_operator(p, WK_OP_SUBTRACT) || at_operator(p, WK_OP_ADD) || at_operator(p, WK_OP_INVERT);
    if (!has_prefix) {
        WK_TRY(parse_postfix(p, out));
        if (!at_operator(p, WK_OP_POWER))
            return WK_OK;
        operands[0] = *out;
    }
    const wk_op op = p->token->op;
    const wk_span symbol = p->token->text;
    WK_TRY(enter(p));
    WK_TRY(parse_unary(p, &operands[!has_prefix]));
    p->depth--;
    if (op != WK_OP_ADD)
        return wk_apply(p->checker, op == WK_OP_SUBTRACT ? WK_OP_NEGATIVE : op, symbol, operands, out);
    *out = operands[0];
    return wk_names_resolve(p->checker, out);
}

/* Operators of one precedence are a loop, so a chain may be of any length. */
static wk_status parse_binary(parser *p, int lowest, wk_term *out) {
    WK_TRY(parse_unary(p, out));
    for (int precedence; (precedence = precedence_here(p)) >= lowest;) {
        const wk_op op = p->token->op;
        const wk_span symbol = p->token->text;
        wk_term operands[WK_MAX_PARAMETERS] = {*out};
        WK_TRY(wk_names_resolve(p->checker, &operands[0]));
        WK_TRY(advance(p));
        WK_TRY(parse_binary(p, precedence + 1, &operands[1]));
        if (precedence == COMPARISON && precedence_here(p) == COMPARISON)
            return wk_refuse(p->checker, p->token->text, "comparisons do not chain; write (a < b) & (b < c)");
        WK_TRY(wk_apply(p->checker, op, symbol, operands, out));
    }
    return WK_OK;
}

static wk_status parse_statement(parser *p) {
    const wk_span name = p->token->text;
    if (p->token->kind != WK_TOKEN_NAME)
        return expected(p, "a name to assign to");
    WK_TRY(advance(p));
    if (p->token->kind == WK_TOKEN_OPEN_LIST)
        return wk_refuse(p->checker, p->token->text,
                         "only a whole name is assigned; to write at indices, write y = put(v, i, axis)");
    if (p->token->kind != WK_TOKEN_ASSIGN)
        return expected(p, "'=' (every statement is an assignment, as in y = x + 1)");
    wk_term value;
    WK_TRY(advance(p));
    WK_TRY(parse_expression(p, &value));
    if (p->token->kind != WK_TOKEN_SEPARATOR && p->token->kind != WK_TOKEN_END)
        return expected(p, "an operator or the end of the statement");
    return wk_names_assign(p->checker, name, &value);
}

wk_status wk_parse(wk_checker *checker, wk_lexer *lexer) {
    parser p = {checker, lexer, &lexer->token};
    while (p.token->kind != WK_TOKEN_END)
        WK_TRY(p.token->kind == WK_TOKEN_SEPARATOR ? advance(&p) : parse_statement(&p));
    return checker->assigned_count ? WK_OK : wk_fail(WK_ERROR_PROGRAM, "the program is empty");
}
