#include "jit/headers.h"

#include <string.h>

static const char *skip_blanks(const char *text) { return text + strspn(text, " \t"); }

/* The embedded header that this line includes, or NULL. */
static const wk_header *included_by(const char *line) {
    line = skip_blanks(line);
    if (*line != '#')
        return NULL;
    line = skip_blanks(line + 1);
    if (strncmp(line, "include", 7) != 0)
        return NULL;
    line = skip_blanks(line + 7);
    if (*line++ != '<')
        return NULL;
    const size_t length = strcspn(line, ">\n");
    for (int i = 0; i < wk_header_count; i++)
        if (strncmp(wk_headers[i].name, line, length) == 0 && !wk_headers[i].name[length])
            return &wk_headers[i];
    return NULL;
}

int wk_headers_reached(const char *source, const wk_header **out) {
    for (int i = 0; i < wk_header_count; i++)
        out[i] = NULL;
    for (const char *line = source; *line; line += *line == '\n') {
        const wk_header *const header = included_by(line);
        for (const int *index = header ? header->reach : NULL; index && *index >= 0; index++)
            out[*index] = &wk_headers[*index];
        line += strcspn(line, "\n");
    }
    int count = 0;
    for (int i = 0; i < wk_header_count; i++)
        if (out[i])
            out[count++] = out[i];
    return count;
}
