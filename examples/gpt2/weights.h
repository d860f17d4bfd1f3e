/* A model's folder: its config.json, and its model.safetensors in device memory. Any failure ends the
 * program. */
#pragma once

#include <jansson.h>
#include <wavekit.h>

typedef struct {
    wk_context *context;
    json_t *config, *header; /* the header says where each tensor lies in `data` */
    char *data;
    int64_t bytes;
} weights;

weights weights_open(wk_context *context, const char *folder);
void weights_close(weights *model);

/* A positive number of config.json, and one that is whole. */
double weights_setting(const weights *model, const char *key);
int64_t weights_count(const weights *model, const char *key);

/* The address of the tensor "h.LAYER.name", or "name" for layer -1, which is that many f32 elements. */
void *weights_find(const weights *model, int layer, const char *name, int64_t elements);

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void check(wk_status status);
