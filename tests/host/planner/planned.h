/* A program, planned for an architecture with no device and no compiler. */
#pragma once

#include "algorithms/algorithm.h"
#include "fuse/fuse.h"
#include "tensors.h"
#include "testing.h"

typedef struct {
    wk_arena arena;
    wk_device_props device;
    wk_options options;
    wk_graph graph;
    wk_pipeline pipeline;
} planned;

/* The tensors' `data` gives their alignment, and is never read. */
void planned_start(planned *p, const char *arch, const char *program, const wk_tensor *tensors, size_t count,
                   const char *options);
void planned_end(planned *p);

wk_problem planned_problem(planned *p, int stage);
/* The rules' choice for a stage. */
const wk_config *planned_choice(planned *p, int stage);
/* Of every stage, by the rules. */
wk_steps planned_steps(planned *p);

/* The architectures whose decisions are pinned: wave64 AMD, wave32 AMD, and NVIDIA with clusters. */
enum { GFX942, GFX1100, SM_90, PINNED_COUNT };
extern const char *const pinned[PINNED_COUNT];

/* `count` inputs named x0, x1, ..., the i-th of `widths[i % width_count]` columns, and last their concat y.
 */
typedef struct {
    const char *program;
    wk_tensor *tensors;
    size_t count;
} long_concat;

long_concat make_long_concat(wk_arena *arena, int count, wk_dtype dtype, int64_t rows, const int64_t *widths,
                             int width_count);
