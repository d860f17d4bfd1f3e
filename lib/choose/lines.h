/* The text files of tuning: a line "wavekit KIND VERSION", then a record a line. That first line may come
 * again, so files can be joined end to end. Blank lines and those that start with # are skipped. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *kind;
    int version;
    wk_status (*parse)(wk_arena *arena, char *line, void *records); /* the line is the arena's */
    bool skips_damage; /* with a warning, so long as some line is whole */
} wk_line_format;

void wk_write_heading(wk_text *text, const wk_line_format *format);

/* A failure names the file and the line. */
wk_status wk_read_lines(wk_arena *arena, const char *path, const wk_line_format *format, void *records);
