/* A model's folder, as Hugging Face publishes it: config.json, and model.safetensors or its shards. Any
 * failure ends the process. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "arrays.h"

typedef struct {
    const char *folder;
    json_t *config;
    json_t *index; /* the shard of each tensor; or NULL if there is one file */
    struct shard *shards;
} checkpoint;

checkpoint checkpoint_open(const char *folder);
void checkpoint_close(checkpoint *from);

/* A positive number among some settings of config.json. With an `otherwise` of 0, it must be there. */
double setting(const json_t *settings, const char *key, double otherwise);
int64_t whole_setting(const json_t *settings, const char *key, int64_t otherwise);

bool checkpoint_has(checkpoint *from, const char *name);
wk_dtype checkpoint_type(checkpoint *from, const char *name);

/* Fills an array with a tensor, which must have its type and its shape. */
void checkpoint_read(checkpoint *from, const char *name, array into);

/* A tensor as a new array, of the type that it is stored in. With 0 rows it is a vector. */
array checkpoint_load(checkpoint *from, const char *name, int64_t rows, int64_t columns);
