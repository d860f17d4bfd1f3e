#include "choose/plan_log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/dtype.h"
#include "base/files.h"
#include "base/log.h"
#include "base/text.h"
#include "choose/lines.h"
#include "fuse/stage.h"
#include "jit/digest.h"

/* Stand-in addresses are this far apart, which is more than any device's memory. */
enum { ADDRESS_SHIFT = 44 };

static const char plain[] = "\\\n\r\t", escaped[] = "\\nrt";

/* In quotes, so that an empty field is still one. */
static void put_quoted(wk_text *text, const char *string) {
    wk_text_put(text, "\"");
    for (; string && *string; string++) {
        const char *const special = strchr(plain, *string);
        wk_text_put(text, special ? "\\" : "");
        wk_text_append(text, special ? &escaped[special - plain] : string, 1);
    }
    wk_text_put(text, "\"");
}

static void put_list(wk_text *text, const int64_t *numbers, int count) {
    wk_text_put(text, " [");
    for (int i = 0; i < count; i++)
        wk_text_printf(text, "%s%" PRId64, i ? "," : "", numbers[i]);
    wk_text_put(text, "]");
}

static void put_request(wk_text *text, const wk_request *request) {
    put_quoted(text, request->options);
    wk_text_put(text, "\t");
    put_quoted(text, request->program);
    for (size_t i = 0; i < request->count; i++) {
        const wk_tensor *const tensor = &request->tensors[i];
        size_t first = tensor->data ? 0 : i;
        while (request->tensors[first].data != tensor->data)
            first++;
        wk_text_printf(text, "\t%s %s %zu %d", tensor->name, wk_dtypes[tensor->dtype].name, first,
                       (int)((uintptr_t)tensor->data % WK_VECTOR_BYTES));
        put_list(text, tensor->shape, tensor->rank);
        if (tensor->strides)
            put_list(text, tensor->strides, tensor->rank);
    }
    wk_text_put(text, "\n");
}

static wk_status parse_quoted(char *field, const char **out) {
    const size_t length = field ? strlen(field) : 0;
    if (length < 2 || field[0] != '"' || field[length - 1] != '"')
        return wk_fail(WK_ERROR_ARGUMENT,
                       "expected the options and the program, each in quotes, with a tab between");
    field[length - 1] = '\0';
    char *to = field;
    for (const char *from = field + 1; *from; from++, to++) {
        const char *const special = *from == '\\' && from[1] ? strchr(escaped, from[1]) : NULL;
        *to = *(special ? &plain[special - escaped] : from);
        from += special != NULL;
    }
    *to = '\0';
    *out = field;
    return WK_OK;
}

static bool parse_number(char **at, int64_t *out) {
    const char *const start = *at;
    errno = 0;
    *out = strtoll(start, at, 10);
    return *at != start && !errno;
}

/* Gives its count, or -1. */
static int parse_list(char **at, int64_t *numbers) {
    if (strncmp(*at, " [", 2) != 0)
        return -1;
    int count = 0;
    for (*at += 2; **at != ']'; *at += **at == ',')
        if (count == WK_MAX_RANK || !parse_number(at, &numbers[count++]))
            return -1;
    ++*at;
    return count;
}

static wk_status parse_tensor(wk_arena *arena, char *at, wk_tensor *out) {
    int64_t first, offset, shape[WK_MAX_RANK], strides[WK_MAX_RANK];
    *out = (wk_tensor){strsep(&at, " ")};
    const char *const type = strsep(&at, " ");
    const bool has_shape = at && wk_dtype_from_name(type, &out->dtype) == WK_OK &&
                           parse_number(&at, &first) && parse_number(&at, &offset) &&
                           (out->rank = parse_list(&at, shape)) >= 0;
    const bool has_strides = has_shape && *at;
    if (!has_shape || (has_strides && parse_list(&at, strides) != out->rank) || *at || first < 0 ||
        first >= WK_MAX_TENSORS || offset < 0 || offset >= WK_VECTOR_BYTES)
        return wk_fail(WK_ERROR_ARGUMENT, "expected a tensor such as 'x f16 0 0 [8,4096]' at '%.40s'",
                       out->name);
    out->data =
        (void *)(uintptr_t)(((first + 1) << ADDRESS_SHIFT) + offset); // NOLINT(performance-no-int-to-ptr)
    out->shape = wk_arena_copy(arena, shape, (size_t)out->rank, sizeof *shape);
    out->strides = has_strides ? wk_arena_copy(arena, strides, (size_t)out->rank, sizeof *strides) : NULL;
    return out->shape && (out->strides || !has_strides) ? WK_OK : wk_out_of_memory();
}

typedef struct {
    int count, digest_count;
    wk_request *at;
    wk_digest *digests; /* of their lines */
} request_list;

static wk_status parse_request(wk_arena *arena, char *line, void *records) {
    request_list *const list = records;
    const wk_digest digest = wk_digest_add_string((wk_digest){0}, line);
    for (int i = 0; i < list->digest_count; i++)
        if (wk_digest_equal(list->digests[i], digest))
            return WK_OK;
    WK_APPEND(arena, list->digests, list->digest_count, digest);
    wk_request request = {0};
    wk_tensor *tensors = NULL, tensor;
    WK_TRY(parse_quoted(strsep(&line, "\t"), &request.options));
    WK_TRY(parse_quoted(strsep(&line, "\t"), &request.program));
    while (line) {
        WK_TRY(parse_tensor(arena, strsep(&line, "\t"), &tensor));
        WK_APPEND(arena, tensors, request.count, tensor);
    }
    request.tensors = tensors;
    WK_APPEND(arena, list->at, list->count, request);
    return WK_OK;
}

static const wk_line_format format = {"plans", 1, parse_request};

/* One write, so that the lines of several processes do not mix. */
void wk_log_request(const char *path, const wk_request *request) {
    const int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    wk_arena arena = {0};
    wk_text text = {&arena};
    if (file >= 0 && lseek(file, 0, SEEK_END) == 0)
        wk_text_printf(&text, "wavekit %s %d\n", format.kind, format.version);
    if (file >= 0)
        put_request(&text, request);
    if (file < 0 || text.failed || !wk_write_all(file, text.data, text.length))
        wk_log(WK_LOG_WARNING, "cannot add a plan to %s: %s", path, strerror(errno));
    wk_arena_release(&arena);
    if (file >= 0)
        close(file);
}

wk_status wk_read_requests(wk_arena *arena, const char *path, const wk_request **out, int *count) {
    request_list list = {0};
    WK_TRY(wk_read_lines(arena, path, &format, &list));
    *out = list.at;
    *count = list.count;
    return WK_OK;
}
