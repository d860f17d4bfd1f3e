/* Short ways to write tensors. */
#pragma once

#include <wavekit.h>

#define LENGTHS(...) ((const int64_t[]){__VA_ARGS__})
#define RANK_OF(...) ((int)(sizeof LENGTHS(__VA_ARGS__) / sizeof(int64_t)))

/* clang-format off */
#define TENSOR_AT(name, data, dtype, ...) {name, data, dtype, RANK_OF(__VA_ARGS__), LENGTHS(__VA_ARGS__)}
#define TENSOR(name, dtype, ...) TENSOR_AT(name, NULL, dtype, __VA_ARGS__)
#define STRIDED(name, dtype, strides, ...) {name, NULL, dtype, RANK_OF(__VA_ARGS__), LENGTHS(__VA_ARGS__), strides}
#define SCALAR(name, dtype) {name, NULL, dtype}
/* clang-format on */

/* Two arguments: an array of tensors, and its length. */
#define TENSORS(...) \
    (const wk_tensor[]){__VA_ARGS__}, sizeof((const wk_tensor[]){__VA_ARGS__}) / sizeof(wk_tensor)
