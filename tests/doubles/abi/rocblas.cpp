// Compiles only if what the library declares of rocBLAS agrees with its header.
#include <rocblas/rocblas.h>

#include "device/blas/blas_api.h"
#include "same_abi.hpp"

#define CHECK_SHARED_FUNCTION(member, result, parameters, rocblas, cublas) \
    CHECK_FUNCTION(member, result, parameters, rocblas)

WK_BLAS_FUNCTIONS(CHECK_SHARED_FUNCTION)
WK_ROCBLAS_FUNCTIONS(CHECK_FUNCTION)
WK_ROCBLAS_CONSTANTS(CHECK_CONSTANT)
