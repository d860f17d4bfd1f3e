/* Positions, spelling suggestions and shapes, for messages. None of it runs unless a program is wrong. */
#include "program/diagnostics.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/numbers.h"

void wk_set_error_at(const char *program, const char *at, const char *format, ...) {
    int line = 1, column = 1;
    for (const char *c = program; c < at; c++, column++)
        if (*c == '\n' || (*c == '\r' && c[1] != '\n')) {
            line++;
            column = 0;
        }
    char message[1536];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    wk_set_error("line %d, column %d: %s", line, column, message);
}

static bool same_letter(char a, char b) { return (a | 0x20) == (b | 0x20); }

/* How many letters are left out, added or swapped with the next, blind to case. A wrong letter counts as two,
 * since in a short word it more often makes another word. */
static int edit_distance(wk_span a, wk_span b) {
    unsigned char cost[WK_LONGEST_QUOTE + 1][WK_LONGEST_QUOTE + 1];
    for (int i = 0; i <= a.length; i++)
        for (int j = 0; j <= b.length; j++) {
            int64_t least = i && j ? wk_min(cost[i - 1][j], cost[i][j - 1]) + 1 : i + j;
            if (i && j && same_letter(a.start[i - 1], b.start[j - 1]))
                least = wk_min(least, cost[i - 1][j - 1]);
            if (i > 1 && j > 1 && same_letter(a.start[i - 1], b.start[j - 2]) &&
                same_letter(a.start[i - 2], b.start[j - 1]))
                least = wk_min(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)least;
        }
    return cost[a.length][b.length];
}

void wk_suggestion_offer(wk_suggestion *suggestion, const char *known, size_t length) {
    if (length > WK_LONGEST_QUOTE || suggestion->word.length > WK_LONGEST_QUOTE)
        return;
    const wk_span candidate = {known, (int)length};
    const int distance = edit_distance(suggestion->word, candidate);
    const bool near = distance <= (suggestion->word.length + 1) / 3;
    if (near && (!suggestion->best.start || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

void wk_set_unknown_word_error(const char *program, const char *what, const wk_suggestion *suggestion) {
    wk_set_error_at(program, suggestion->word.start, "unknown %s '%.*s'", what, WK_QUOTE(suggestion->word));
    if (suggestion->best.start)
        wk_set_error("%s; did you mean '%.*s'?", wk_last_error(), WK_QUOTE(suggestion->best));
}

wk_shape_text wk_format_shape(const int64_t *lengths, int rank) {
    wk_shape_text shape = {"("};
    size_t used = 1;
    for (int i = 0; i < rank; i++)
        used += (size_t)snprintf(shape.text + used, sizeof shape.text - used, "%s%" PRId64, i ? ", " : "",
                                 lengths[i]);
    snprintf(shape.text + used, sizeof shape.text - used, "%s", rank == 1 ? ",)" : ")");
    return shape;
}
