/* Runs one program on seeded data, and holds every byte of its tensors to the reference. */
#pragma once

#include <stdbool.h>

#include "tensors.h"
#include "testing.h"

typedef struct {
    const char *program;
    const wk_tensor *tensors; /* each is filled with small whole numbers, unless its `data` has values */
    size_t count;
    const char *options; /* NULL: every candidate in turn */
    bool in_place;       /* the last tensor is the same memory as the first */
    const char *entries; /* the first plan's kernels and calls, as in "wk_pointwise gemm"; or NULL */
    const char *note;    /* part of one of its notes; "" if it must have none; or NULL */
} trial;

void run_trial(wk_context *context, const trial *t);

/* The setup and teardown of a group of tests, whose state is then a context on that device. */
extern const char *trial_device;
int open_trial_context(void **state);
int close_trial_context(void **state);

#define BY_RULE ""
#define TRIAL(...) run_trial(*state, &(trial){__VA_ARGS__})

#define NHWC(name, dtype, n, c, h, w) SLICE(name, dtype, c, n, c, h, w)
/* c of `all` channels. */
#define SLICE(name, dtype, all, n, c, h, w) \
    STRIDED(name, dtype, LENGTHS((int64_t)(h) * (w) * (all), 1, (int64_t)(w) * (all), all), n, c, h, w)
