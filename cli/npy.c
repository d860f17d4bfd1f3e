/* NumPy's .npy format, versions 1 to 3: a magic string, a Python dictionary, and the elements. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/dtype.h"
#include "base/files.h"
#include "operand.h"
#include "program/diagnostics.h"

#define refuse(o, format, ...) wk_fail(WK_ERROR_ARGUMENT, "%s: " format, (o)->path, __VA_ARGS__)

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1, LONGEST_HEADER = 1 << 20, HEADER_ALIGNMENT = 64 };

/* 'V', raw bytes, for the types that NumPy lacks. */
static char kind_of(wk_dtype dtype) {
    const wk_dtype_info *const type = &wk_dtypes[dtype];
    if (type->is_float)
        return dtype == WK_BF16 || type->size == 1 ? 'V' : 'f';
    return dtype == WK_BOOL ? 'b' : type->is_signed ? 'i' : 'u';
}

static const char *skip_space(const char *at) { return at + strspn(at, " \t\r\n"); }

/* Where the key's value starts; "" if it has none. */
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    if (!at || !at[strlen(key)])
        return "";
    at = skip_space(at + strlen(key) + 1);
    return *at == ':' ? skip_space(at + 1) : "";
}

static wk_status parse_type(given_tensor *o, const char *at, bool *is_big_endian) {
    if (*at == '[')
        return refuse(o, "it holds %s, not numbers", "records");
    if (*at != '\'' && *at != '"')
        return refuse(o, "its header has no '%s'", "descr");
    const char *const descr = at + 1;
    const int length = (int)strcspn(descr, "'\"");
    const char *const code = descr + (length && strchr("<>|=", *descr));
    const int size = descr + length - code == 2 ? code[1] - '0' : 0;
    const char kind = *code;
    *is_big_endian = *descr == '>';
    if (kind == 'V' && (size == 1 || size == 2)) {
        if (!o->has_dtype || kind_of(o->dtype) != 'V' || wk_dtypes[o->dtype].size != size)
            return refuse(
                o, "its %d-byte elements have no NumPy type; name theirs, as in %s=%s:%s", size, o->name,
                o->path, size == 2 ? "bf16" : "TYPE, where TYPE is f8e4m3, f8e5m2, f8e4m3fnuz or f8e5m2fnuz");
        return WK_OK;
    }
    for (wk_dtype dtype = WK_BOOL; (int)dtype < WK_DTYPE_COUNT; dtype++) {
        const char saved_as =
            dtype == WK_F8E5M2 ? 'f' : kind_of(dtype); /* by ml_dtypes, and no other type is f1 */
        if (saved_as != kind || kind == 'V' || wk_dtypes[dtype].size != size)
            continue;
        if (o->has_dtype && o->dtype != dtype)
            return refuse(o, "it holds %s, not %s; convert with cast() in the program", wk_dtypes[dtype].name,
                          wk_dtypes[o->dtype].name);
        o->dtype = dtype;
        o->has_dtype = true;
        return WK_OK;
    }
    return refuse(o, "its type '%.*s' is not a bool, an integer or a float of up to 64 bits",
                  length < 20 ? length : 20, descr);
}

static wk_status parse_shape(given_tensor *o, const char *at) {
    if (*at != '(')
        return refuse(o, "its header has no '%s'", "shape");
    for (at = skip_space(at + 1); *at != ')';) {
        char *end;
        errno = 0;
        const int64_t length = strtoll(at, &end, 10);
        const char *const after = skip_space(end + (*end == 'L')); /* as Python 2 wrote it */
        if (end == at || errno || (*after != ',' && *after != ')'))
            return refuse(o, "its header's '%s' is not a tuple of 64-bit integers", "shape");
        if (o->shape.count == WK_MAX_RANK)
            return refuse(o, "its rank is past the limit of %d", WK_MAX_RANK);
        o->shape.at[o->shape.count++] = length;
        at = skip_space(after + (*after == ','));
    }
    o->has_shape = true;
    return WK_OK;
}

static wk_status parse_order(given_tensor *o, const char *at) {
    const bool is_fortran = strncmp(at, "True", 4) == 0;
    if (!is_fortran && strncmp(at, "False", 5) != 0)
        return refuse(o, "its header has no '%s'", "fortran_order");
    o->order.count = is_fortran ? o->shape.count : 0;
    for (int i = 0; i < o->order.count; i++)
        o->order.at[i] = o->order.count - 1 - i;
    return WK_OK;
}

static wk_status read_part(const given_tensor *o, FILE *file, void *to, size_t bytes, const char *part) {
    if (fread(to, 1, bytes, file) == bytes)
        return WK_OK;
    return ferror(file) ? refuse(o, "%s", strerror(errno))
                        : refuse(o, "the file is cut short, in its %s", part);
}

static wk_status read_header(wk_arena *arena, const given_tensor *o, FILE *file, char **out) {
    unsigned char start[MAGIC_BYTES] = {0}, version[2];
    const size_t got = fread(start, 1, MAGIC_BYTES, file);
    if (!got)
        return refuse(o, "%s", ferror(file) ? strerror(errno) : "the file is empty");
    if (memcmp(start, magic, got) != 0)
        return refuse(o, "it is not a .npy file%s",
                      memcmp(start, "PK", 2) == 0 ? ", but a zip archive such as .npz; unzip it first" : "");
    WK_TRY(read_part(o, file, version, sizeof version, "header"));
    if (version[0] < 1 || version[0] > 3)
        return refuse(o, "its format has version %d.%d, and 1 to 3 are known", version[0], version[1]);
    uint32_t length = 0;
    WK_TRY(read_part(o, file, &length, version[0] == 1 ? 2 : 4, "header"));
    if (length > LONGEST_HEADER)
        return refuse(o, "its header claims %u bytes, past the limit of %d", length, LONGEST_HEADER);
    WK_NEW(arena, *out, length + 1);
    return read_part(o, file, *out, length, "header");
}

static void swap_bytes(char *elements, size_t bytes, size_t size) {
    for (char *element = elements; element < elements + bytes; element += size)
        for (size_t i = 0; i < size / 2; i++) {
            const char first = element[i];
            element[i] = element[size - 1 - i];
            element[size - 1 - i] = first;
        }
}

static wk_status read_array(wk_arena *arena, given_tensor *o, FILE *file) {
    char *header;
    bool is_big_endian;
    WK_TRY(read_header(arena, o, file, &header));
    WK_TRY(parse_type(o, value_of(header, "descr"), &is_big_endian));
    WK_TRY(parse_shape(o, value_of(header, "shape")));
    WK_TRY(parse_order(o, value_of(header, "fortran_order")));
    if (operand_lay_out(o) != WK_OK)
        return refuse(o, "%s", wk_last_error());

    struct stat status;
    if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) &&
        (size_t)(status.st_size - ftello(file)) < o->bytes)
        return refuse(o, "the file is cut short: its shape %s needs %zu bytes of data, and it has %zu",
                      wk_format_shape(o->shape.at, o->shape.count).text, o->bytes,
                      (size_t)(status.st_size - ftello(file)));
    WK_NEW(arena, o->memory, o->bytes);
    WK_TRY(read_part(o, file, o->memory, o->bytes, "data"));
    if (is_big_endian)
        swap_bytes(o->memory, o->bytes, wk_dtype_size(o->dtype));
    return WK_OK;
}

wk_status npy_read(wk_arena *arena, given_tensor *o) {
    FILE *const file = fopen(o->path, "rb");
    if (!file)
        return refuse(o, "%s", strerror(errno));
    const wk_status status = read_array(arena, o, file);
    fclose(file);
    return status;
}

/* For what cannot be replaced: a pipe, or a file in a closed folder, whose room is reserved first. */
static bool overwrite(const char *path, const struct iovec *header, const struct iovec *data) {
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const off_t bytes = (off_t)(header->iov_len + data->iov_len);
    struct stat about;
    const bool is_plain = fstat(file, &about) == 0 && S_ISREG(about.st_mode);
    errno = is_plain ? posix_fallocate(file, 0, bytes) : 0;
    const bool is_written = !errno && wk_write_all(file, header->iov_base, header->iov_len) &&
                            wk_write_all(file, data->iov_base, data->iov_len) &&
                            (!is_plain || ftruncate(file, bytes) == 0);
    return close(file) == 0 && is_written;
}

wk_status npy_write(const given_tensor *o, const void *elements) {
    enum { PREFIX_BYTES = MAGIC_BYTES + 4 };
    char dictionary[sizeof(wk_shape_text) + 64];
    const int size = wk_dtypes[o->dtype].size;
    const int used = snprintf(
        dictionary, sizeof dictionary, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': %s, }",
        size == 1 ? '|' : '<', kind_of(o->dtype), size, wk_format_shape(o->shape.at, o->shape.count).text);
    const int length = ((PREFIX_BYTES + used) / HEADER_ALIGNMENT + 1) * HEADER_ALIGNMENT - PREFIX_BYTES;

    char header[PREFIX_BYTES + sizeof dictionary + HEADER_ALIGNMENT + 1];
    snprintf(header, sizeof header, "%s%c%c%c%c%-*s\n", magic, 1, 0, length % 256, length / 256, length - 1,
             dictionary);
    const struct iovec parts[] = {{header, (size_t)(PREFIX_BYTES + length)}, {(void *)elements, o->bytes}};

    const bool exists = access(o->path, F_OK) == 0;
    const bool is_written =
        (!exists || access(o->path, W_OK) == 0) &&
        (wk_replace_file(o->path, parts, 2) ||
         (exists && wk_is_irreplaceable(errno) && overwrite(o->path, &parts[0], &parts[1])));
    return is_written ? WK_OK : refuse(o, "%s", strerror(errno));
}
