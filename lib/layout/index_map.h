/* From a stage's coordinates to an element. */
#pragma once

#include "layout/axes.h"

typedef struct {
    wk_affine affine;
} wk_index_map;
