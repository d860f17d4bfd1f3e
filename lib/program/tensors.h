/* Checks of the caller's tensors that need no program. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Whether the lengths other than 0 multiply to at most WK_MAX_ELEMENTS, so that no part of them overflows. */
bool wk_shape_fits(const int64_t *lengths, int rank);

/* Type, rank, lengths, element count and byte span. `name` is for the message. */
wk_status wk_tensor_check(const wk_tensor *tensor, const char *name);

/* A checked tensor's strides, given or packed, with 0 on axes of length 1. */
void wk_tensor_strides(const wk_tensor *tensor, int64_t *out);

/* Refuses a checked tensor in which two elements share an address. */
wk_status wk_tensor_check_distinct(const wk_tensor *tensor);
