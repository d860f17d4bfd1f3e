/* What extract.py takes from the cookbook and the README. */
#pragma once

#include <stdbool.h>

#include <wavekit.h>

enum { MOST_INPUTS = 6, VARIATIONS = 4 };

typedef struct {
    wk_tensor tensor;
    const void *values;
    size_t count;
    bool is_varied;
} recipe_input;

/* What PyTorch gave with the varied inputs times `factor`, plus `constant`. One value may stand for all. */
typedef struct {
    const char *name;
    float factor, constant;
    size_t count;
    const double *expected;
} variation;

typedef struct {
    const char *pytorch, *program;
    variation variations[VARIATIONS];
    size_t input_count;
    recipe_input inputs[MOST_INPUTS];
} recipe;

extern const recipe recipes[];
extern const size_t recipe_count;
extern const char sample_program[], best_20_program[], penalize_program[], route_program[],
    route_by_group_program[];

wk_status rms_norm(wk_context *context, void *x, void *w, void *y, int64_t rows, int64_t width, void *stream);
