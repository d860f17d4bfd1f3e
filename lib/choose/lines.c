#include "choose/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

enum { MOST_FILE_BYTES = 1 << 28 };

static wk_status read_open_file(wk_arena *arena, int file, char **out) {
    struct stat about;
    if (fstat(file, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size > MOST_FILE_BYTES)
        return wk_fail(WK_ERROR_ARGUMENT, "it is not a plain file of at most %d MiB", MOST_FILE_BYTES >> 20);
    WK_NEW(arena, *out, (size_t)about.st_size + 1);
    if (!wk_read_all(file, *out, (size_t)about.st_size))
        return wk_fail(WK_ERROR_ARGUMENT, "%s", strerror(errno));
    if (strlen(*out) < (size_t)about.st_size)
        return wk_fail(WK_ERROR_ARGUMENT, "it has zero bytes, so it is not UTF-8 text");
    return WK_OK;
}

/* The version that the line gives, or 0 if it is no heading. */
static long version_in(const char *line, const wk_line_format *format) {
    char kind[16], *end;
    int length = 0;
    if (sscanf(line, "wavekit %15s%n", kind, &length) != 1 || strcmp(kind, format->kind) != 0)
        return 0;
    const long version = strtol(line + length, &end, 10);
    return *end || version < 1 ? 0 : version;
}

static char *trimmed(char *line) {
    static const char blanks[] = " \t\r", byte_order_mark[] = "\xEF\xBB\xBF";
    line += strncmp(line, byte_order_mark, 3) == 0 ? 3 : 0;
    line += strspn(line, blanks);
    for (char *end = line + strlen(line); end > line && strchr(blanks, end[-1]);)
        *--end = '\0';
    return line;
}

static wk_status take_line(wk_arena *arena, char *line, const wk_line_format *format, bool *has_heading,
                           void *records) {
    if (strchr(line, '\r'))
        return wk_fail(WK_ERROR_ARGUMENT, "a line ends in CR alone, not in LF or CR LF");
    if (!*line || *line == '#')
        return WK_OK;
    const long version = version_in(line, format);
    if (version > format->version)
        return wk_fail(WK_ERROR_UNSUPPORTED, "version %ld is newer than this wavekit, which reads up to %d",
                       version, format->version);
    if (!version && !*has_heading)
        return wk_fail(WK_ERROR_ARGUMENT, "expected 'wavekit %s %d'", format->kind, format->version);
    *has_heading = true;
    return version ? WK_OK : format->parse(arena, line, records);
}

wk_status wk_read_lines(wk_arena *arena, const char *path, const wk_line_format *format, void *records) {
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return wk_fail(WK_ERROR_ARGUMENT, "%s: %s", path, strerror(errno));
    char *rest;
    wk_status status = read_open_file(arena, file, &rest);
    close(file);
    if (status != WK_OK)
        return wk_fail(status, "%s: %s", path, wk_last_error());
    bool has_heading = false;
    for (int number = 1; rest; number++)
        if ((status = take_line(arena, trimmed(strsep(&rest, "\n")), format, &has_heading, records)) != WK_OK)
            return wk_fail(status, "%s, line %d: %s", path, number, wk_last_error());
    return WK_OK;
}
