/* A libFuzzer target: any program on any layouts is refused with a message, or planned. The first bytes
 * choose the device, the options and the inputs a, b and c; the rest is the program, whose outputs are y and
 * z. */
#include "base/dtype.h"
#include "base/numbers.h"
#include "fuzzing.h"
#include "program/graph.h"

enum {
    INPUTS = 3,
    OUTPUTS = 2,
    RANK = 3,
    LAYOUT_BYTES = 2 + 2 * RANK,
    HEAD_BYTES = 2 + INPUTS * LAYOUT_BYTES
};

static const int64_t sizes[] = {
    4, 1, 2, 3, 0, 8, 17, 64, 255, 1024, 4097, 50257, 1 << 20, INT32_MAX, (int64_t)1 << 32, (int64_t)1 << 60};
static const char *const options[] = {"dynamic=1",
                                      "",
                                      "candidate=1",
                                      "candidate=7,search=wide",
                                      "batch_invariant=1,dynamic=1",
                                      "streams=4,deterministic=0"};

static wk_tensor read_input(const char *name, const uint8_t *layout, int64_t *numbers) {
    for (int i = 0; i < 2 * RANK; i++)
        numbers[i] = sizes[layout[2 + i] % WK_COUNT(sizes)] * (i >= RANK && layout[2 + i] & 16 ? -1 : 1);
    const wk_dtype dtype = (wk_dtype)(layout[0] % WK_DTYPE_COUNT);
    static _Alignas(16) char place[32];
    return (wk_tensor){name,    layout[1] & 8 ? place + (layout[1] & 16 ? wk_dtypes[dtype].size : 0) : NULL,
                       dtype,   RANK - layout[1] % (RANK + 1),
                       numbers, layout[1] & 4 ? numbers + RANK : NULL};
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const char *const names[] = {"a", "b", "c", "y", "z"};
    if (size < HEAD_BYTES)
        return 0;
    wk_arena arena = {0};
    const char *const program = wk_arena_string(&arena, (const char *)bytes + HEAD_BYTES, size - HEAD_BYTES);
    wk_tensor tensors[INPUTS + OUTPUTS];
    int64_t numbers[INPUTS][2 * RANK];
    wk_inferred results[OUTPUTS];
    const size_t inputs = 1 + bytes[0] / 4 % INPUTS, outputs = 1 + wk_program_assigns(program, "z");
    for (size_t i = 0; i < inputs; i++)
        tensors[i] = read_input(names[i], bytes + 2 + i * LAYOUT_BYTES, numbers[i]);
    for (size_t i = 0; i < outputs; i++)
        results[i].name = names[INPUTS + i];
    if (wk_infer(program, tensors, inputs, results, outputs) == WK_OK) {
        for (size_t i = 0; i < outputs; i++)
            tensors[inputs + i] = (wk_tensor){results[i].name, i ? NULL : tensors[0].data, results[i].dtype,
                                              results[i].rank, results[i].shape};
        try_planning(context_for(bytes[0] % 4), program, tensors, inputs + outputs,
                     options[bytes[1] % WK_COUNT(options)]);
    }
    wk_arena_release(&arena);
    return 0;
}
