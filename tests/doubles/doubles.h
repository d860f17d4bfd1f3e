/* For tests that drive the real GPU back end through the doubles. */
#pragma once

#include <stdlib.h>

#include "machine.h"

static inline void use_doubles(void) {
    setenv("WAVEKIT_HIP_LIBRARY", DOUBLES_FOLDER "/libamdhip64.so.6", 1);
    setenv("WAVEKIT_HSA_LIBRARY", DOUBLES_FOLDER "/libhsa-runtime64.so.1", 1);
    setenv("WAVEKIT_CUDA_LIBRARY", DOUBLES_FOLDER "/libcuda.so.1", 1);
    unsetenv("WAVEKIT_DEVICE");
    unsetenv("GPU_ENABLE_WGP_MODE");
}

static inline void use_blas_doubles(void) {
    setenv("WAVEKIT_ROCBLAS_LIBRARY", DOUBLES_FOLDER "/librocblas.so.4", 1);
    setenv("WAVEKIT_CUBLAS_LIBRARY", DOUBLES_FOLDER "/libcublas.so.13", 1);
    setenv("ROCBLAS_TENSILE_LIBPATH", DOUBLES_FOLDER, 1);
}

/* A kernel named "add" for the machine: *sum += amount. */
typedef struct {
    int *sum;
    int amount;
} add_arguments;

static inline void run_add(const void *arguments) {
    const add_arguments *const add = arguments;
    *add->sum += add->amount;
}

static inline machine_code add_code(const char *arch) {
    machine_code code = {.entry = "add", .argument_bytes = sizeof(add_arguments), .run = run_add};
    for (size_t i = 0; arch[i] && i + 1 < sizeof code.arch; i++)
        code.arch[i] = arch[i];
    return code;
}
