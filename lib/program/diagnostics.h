/* Messages about a program: where it is wrong, and what was probably meant. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/error.h"

/* A stretch of the program's text. */
typedef struct {
    const char *start;
    int length;
} wk_span;

static inline bool wk_span_is(wk_span span, const char *word) {
    return *span.start == *word && strncmp(span.start, word, (size_t)span.length) == 0 && !word[span.length];
}

/* The arguments of "%.*s", cut short so that a huge name leaves room for the rest of the message. */
enum { WK_LONGEST_QUOTE = 64 };
#define WK_QUOTE(span) ((span).length < WK_LONGEST_QUOTE ? (span).length : WK_LONGEST_QUOTE), (span).start

/* Sets "line L, column C: " and the message. `at` points into `program`. */
void wk_set_error_at(const char *program, const char *at, const char *format, ...) WK_PRINTF(3, 4);
#define wk_fail_at(program, at, ...) (wk_set_error_at(program, at, __VA_ARGS__), WK_ERROR_PROGRAM)

/* Finds the nearest of the known words to a misspelt one. Start with `{word}`. */
typedef struct {
    wk_span word, best;
    int distance;
} wk_suggestion;

void wk_suggestion_offer(wk_suggestion *suggestion, const char *known, size_t length);

/* Fails with "unknown <what> 'word'", and the suggestion if one was near enough. */
void wk_set_unknown_word_error(const char *program, const char *what, const wk_suggestion *suggestion);

/* For a call or an attribute that does not exist. They say how it is spelled here, where they can. */
wk_status wk_refuse_function(const char *program, wk_span name);
wk_status wk_refuse_attribute(const char *program, wk_span name);

/* Ends the last message with "; <lead> sum(x, axis)". */
void wk_append_signature(const char *lead, int op);

/* "(4, 6)". The result is a temporary, to be passed straight to a message. */
typedef struct {
    char text[WK_MAX_RANK * 22 + 4];
} wk_shape_text;

wk_shape_text wk_format_shape(const int64_t *lengths, int rank);
