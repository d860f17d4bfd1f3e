/* Reads the text files that a user names: programs, and lists of problems. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "problem.h"

/* Every line then ends in LF, so that no comment runs on past its line. */
static void replace_lone_returns(wk_text *text) {
    for (size_t i = 0; i < text->length; i++)
        if (text->data[i] == '\r' && text->data[i + 1] != '\n')
            text->data[i] = '\n';
}

wk_status read_text(wk_arena *arena, const char *path, const char **out) {
    enum { LONGEST_TEXT = 16 << 20 };
    FILE *const file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    if (!file)
        return wk_fail(WK_ERROR_ARGUMENT, "%s: %s", path, strerror(errno));
    wk_text text = {arena};
    char chunk[4096];
    for (size_t got;
         !text.failed && text.length <= LONGEST_TEXT && (got = fread(chunk, 1, sizeof chunk, file));)
        wk_text_append(&text, chunk, got);
    const int error = ferror(file) ? errno : 0;
    if (file != stdin)
        fclose(file);
    replace_lone_returns(&text);
    WK_TRY(wk_text_finish(&text, out));
    if (error)
        return wk_fail(WK_ERROR_ARGUMENT, "%s: %s", path, strerror(error));
    if (strlen(*out) < text.length)
        return wk_fail(WK_ERROR_ARGUMENT, "%s: it has zero bytes, so it is not UTF-8 text", path);
    return text.length <= LONGEST_TEXT
               ? WK_OK
               : wk_fail(WK_ERROR_ARGUMENT, "%s: it is longer than %d bytes", path, LONGEST_TEXT);
}
