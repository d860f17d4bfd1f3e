/* Reads the two files of a checkpoint, and finds settings and tensors in them. */
#include "weights.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("gpt2: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void check(wk_status status) {
    if (status != WK_OK)
        fail("%s", wk_last_error());
}

static char *read_file(const char *folder, const char *name, size_t *size) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *const file = fopen(path, "rb");
    const long end = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *const contents = end < 0 ? NULL : malloc((size_t)end + 1);
    if (!contents || fseek(file, 0, SEEK_SET) != 0 || fread(contents, 1, (size_t)end, file) != (size_t)end)
        fail("cannot read %s: %s", path, strerror(errno));
    fclose(file);
    *size = (size_t)end;
    return contents;
}

static json_t *parse(const char *text, size_t size, const char *what) {
    json_error_t error;
    json_t *const json = json_loadb(text, size, 0, &error);
    if (!json)
        fail("%s is not JSON: %s", what, error.text);
    return json;
}

weights weights_open(wk_context *context, const char *folder) {
    weights model = {context};
    size_t size;
    char *contents = read_file(folder, "config.json", &size);
    model.config = parse(contents, size, "config.json");
    free(contents);

    /* The header's length, the header, and the data. */
    contents = read_file(folder, "model.safetensors", &size);
    uint64_t header_bytes = 0;
    memcpy(&header_bytes, contents, size < sizeof header_bytes ? 0 : sizeof header_bytes);
    if (size < sizeof header_bytes || header_bytes > size - sizeof header_bytes)
        fail("model.safetensors ends inside its header");
    model.header = parse(contents + sizeof header_bytes, header_bytes, "the header of model.safetensors");
    const size_t start = sizeof header_bytes + header_bytes;
    model.bytes = (int64_t)(size - start);
    check(wk_alloc(context, size - start, (void **)&model.data));
    check(wk_upload(context, model.data, contents + start, size - start));
    free(contents);
    return model;
}

void weights_close(weights *model) {
    wk_free(model->context, model->data);
    json_decref(model->header);
    json_decref(model->config);
}

double weights_setting(const weights *model, const char *key) {
    const double value = json_number_value(json_object_get(model->config, key));
    if (value <= 0 || value > 1 << 24)
        fail("in config.json, %s must be a positive number up to 2^24", key);
    return value;
}

int64_t weights_count(const weights *model, const char *key) {
    if (!json_is_integer(json_object_get(model->config, key)))
        fail("config.json has no integer %s", key);
    return (int64_t)weights_setting(model, key);
}

void *weights_find(const weights *model, int layer, const char *name, int64_t elements) {
    static const char prefix[] = "transformer."; /* which some checkpoints lack */
    char key[128];
    if (layer < 0)
        snprintf(key, sizeof key, "%s%s", prefix, name);
    else
        snprintf(key, sizeof key, "%sh.%d.%s", prefix, layer, name);
    json_t *entry = json_object_get(model->header, key);
    if (!entry)
        entry = json_object_get(model->header, key + strlen(prefix));

    const char *dtype;
    json_int_t begin, end;
    if (!entry || json_unpack(entry, "{s:s, s:[II]}", "dtype", &dtype, "data_offsets", &begin, &end) != 0)
        fail("model.safetensors lacks %s", key);
    if (strcmp(dtype, "F32") != 0 || begin < 0 || begin > end || end > model->bytes ||
        end - begin != elements * (int64_t)sizeof(float))
        fail("%s is not %lld f32 values inside model.safetensors", key, (long long)elements);
    return model->data + begin;
}
