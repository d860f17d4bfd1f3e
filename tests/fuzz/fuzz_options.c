/* A libFuzzer target: any options are refused with a message, or plan a program of several stages. */
#include "base/arena.h"
#include "fuzzing.h"
#include "tensors.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    wk_arena arena = {0};
    try_planning(context_for((unsigned)size), "y = concat([softmax(x, 1), x - mean(x, 0)], 1)",
                 TENSORS(TENSOR("x", WK_F16, 7, 30001), TENSOR("y", WK_F32, 7, 60002)),
                 wk_arena_string(&arena, (const char *)bytes, size));
    wk_arena_release(&arena);
    return 0;
}
