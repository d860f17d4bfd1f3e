/* The reduction that each block of a bundle repeats for itself (kernels/product/prologue.hpp). */
#pragma once

#include "algorithms/algorithm.h"

/* LDS starts with the states of its waves, and then has its results. */
typedef struct {
    const wk_stage *stage;
    int64_t state_bytes, lds_bytes;
    int64_t *result_offsets; /* for each output of the rows */
} wk_prologue;

wk_status wk_place_prologue(const wk_problem *problem, const wk_stage *stage, wk_prologue *out);

/* Declares `prologue`. From then on the writer finds its results in LDS. */
wk_status wk_write_prologue(wk_writer *writer, const wk_problem *whole, const wk_prologue *prologue,
                            int block, const wk_steps *steps);
