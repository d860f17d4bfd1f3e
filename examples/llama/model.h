/* A model of the Llama architecture on the device, with the cache of one sequence. */
#pragma once

#include "arrays.h"

/* (outputs, inputs). Quantised, it has bytes of (outputs, groups, codes), and each group has a scale and an
 * offset. */
typedef struct {
    array values, scales, offsets;
} matrix;

typedef struct {
    array gain1, gain2;
    matrix qkv, out, gate, up, down;
    array keys, values; /* (KV heads, positions, a head's width) */
} layer;

typedef struct {
    int bits; /* of a quantised weight, or 0 */
    float epsilon;
    int64_t layer_count;
    layer *layers;
    array words, frequencies, gain;
    matrix head;
} model;

/* A temperature of 0 takes the likeliest token. A top_k of 0 and a top_p of 1 keep all. */
typedef struct {
    float temperature, top_p;
    int32_t top_k;
    int64_t seed;
} sampling;

typedef struct {
    array tokens; /* the whole sequence */
    array at, x;  /* the positions that are being worked on, and a row for each */
} sequence;

/* load.c. The cache has room for so many positions. */
model load_model(const char *folder, int bits, int64_t positions);

/* model.c */
matrix quantise(array weights, int bits);

/* Runs the tokens at `at` through the layers, and adds them to the cache. */
void feed(const model *m, const sequence *s, void *stream);

/* Writes the token that follows a single row, and moves `at` on to it. */
void predict(const model *m, const sampling *how, const sequence *s, void *stream);

/* What those two must read for one token at this position. */
int64_t bytes_of_step(const model *m, int64_t position);
