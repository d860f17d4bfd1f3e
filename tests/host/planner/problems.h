/* Seeded random problems of every size up to the limits. They are only planned, so they have no memory. */
#pragma once

#include "base/text.h"

enum { MOST_PROBLEM_TENSORS = 64 };

typedef struct {
    const char *program;
    wk_tensor tensors[MOST_PROBLEM_TENSORS];
    size_t count;
} sized_problem;

void make_sized_problem(wk_arena *arena, uint64_t seed, sized_problem *out);

/* For a failure's message. */
const char *describe_problem(wk_arena *arena, const sized_problem *problem);
