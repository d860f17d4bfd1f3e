/* What extract.py takes from the cookbook and the README. */
#pragma once

#include <wavekit.h>

enum { MOST_INPUTS = 6 };

typedef struct {
    wk_tensor tensor;
    const void *values;
    size_t count, offset; /* in elements: of the values, and of the tensor's first among them */
} recipe_input;

typedef struct {
    const char *pytorch, *program;
    size_t count;
    const double *expected;
    size_t input_count;
    recipe_input inputs[MOST_INPUTS];
} recipe;

extern const recipe recipes[];
extern const size_t recipe_count;

wk_status rms_norm(wk_context *context, void *x, void *w, void *y, int64_t rows, int64_t width, void *stream);
