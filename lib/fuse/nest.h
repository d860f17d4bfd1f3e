/* Joins stages that pass over the same elements, each reducing other axes, into nests that pass only once. */
#pragma once

#include "fuse/fuse.h"

/* Whether the device runs this nest better than the stages that it joins, which would move so many bytes. */
typedef bool wk_nest_judge(void *context, const wk_stage *nest, int joined, int64_t bytes_apart);

wk_status wk_nest_stages(wk_arena *arena, wk_pipeline *pipeline, wk_nest_judge *judge, void *context);
