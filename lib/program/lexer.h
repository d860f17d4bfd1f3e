/* A program's text as tokens, one at a time. */
#pragma once

#include "program/diagnostics.h"
#include "program/graph.h"

typedef enum {
    WK_TOKEN_END,
    WK_TOKEN_SEPARATOR, /* ';', or a line end outside brackets */
    WK_TOKEN_NAME,
    WK_TOKEN_NUMBER,
    WK_TOKEN_OPERATOR,
    WK_TOKEN_ELLIPSIS,
    WK_TOKEN_DOT = '.',
    WK_TOKEN_COLON = ':',
    WK_TOKEN_ASSIGN = '=',
    WK_TOKEN_COMMA = ',',
    WK_TOKEN_OPEN = '(',
    WK_TOKEN_CLOSE = ')',
    WK_TOKEN_OPEN_LIST = '[',
    WK_TOKEN_CLOSE_LIST = ']'
} wk_token_kind;

typedef struct {
    wk_token_kind kind;
    wk_span text;
    wk_op op;      /* of an operator; '-' is WK_OP_SUBTRACT */
    wk_dtype type; /* of a number: i64, u64 if it needs that, or f64 */
    wk_constant number;
} wk_token;

typedef struct {
    wk_arena *arena;
    const char *program, *next;
    int open_brackets;
    wk_token token;
} wk_lexer;

/* Checks the program's length, and reads its first token. */
wk_status wk_lexer_start(wk_lexer *lexer, wk_arena *arena, const char *program);
wk_status wk_lexer_advance(wk_lexer *lexer);
