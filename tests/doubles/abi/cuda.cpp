// Compiles only if what the library declares of CUDA and NVRTC agrees with their headers.
#include <string_view>

#include <cuda.h>
#include <nvrtc.h>

#include "device/gpu/cuda_api.h"
#include "jit/rtc_api.h"
#include "same_abi.hpp"

#define CHECK_SHARED_FUNCTION(member, result, parameters, hip, cuda) \
    CHECK_FUNCTION(member, result, parameters, cuda)
#define CHECK_SHARED_CONSTANT(ours, value, hip, cuda) CHECK_CONSTANT(ours, value, cuda)

WK_DRIVER_FUNCTIONS(CHECK_SHARED_FUNCTION)
WK_DRIVER_CONSTANTS(CHECK_SHARED_CONSTANT)
WK_CUDA_FUNCTIONS(CHECK_FUNCTION)
WK_CUDA_CONSTANTS(CHECK_CONSTANT)
WK_RTC_FUNCTIONS(CHECK_SHARED_FUNCTION)
WK_NVRTC_FUNCTIONS(CHECK_FUNCTION)
#if CUDA_VERSION >= 12040
WK_CUDA_OPTIONAL_FUNCTIONS(CHECK_FUNCTION)
#endif
static_assert(int(WK_RTC_OUT_OF_MEMORY) == int(NVRTC_ERROR_OUT_OF_MEMORY));

// A name that the header redefines is an old version of the call, perhaps with 32-bit sizes. The second
// version of cuEventElapsedTime has the first one's signature, and only drivers from 12.8 have it.
constexpr bool is_current(std::string_view written, std::string_view expanded) {
    return written == expanded || written == "cuEventElapsedTime";
}

#define STRING(name) #name
#define CHECK_NAME(member, result, parameters, name) static_assert(is_current(#name, STRING(name)));
#define CHECK_SHARED_NAME(member, result, parameters, hip, cuda) \
    static_assert(is_current(#cuda, STRING(cuda)));

WK_DRIVER_FUNCTIONS(CHECK_SHARED_NAME)
WK_CUDA_FUNCTIONS(CHECK_NAME)

static_assert(sizeof(wk_cuda_launch_attribute) == sizeof(CUlaunchAttribute));
static_assert(offsetof(wk_cuda_launch_attribute, value) == offsetof(CUlaunchAttribute, value));
static_assert(offsetof(wk_cuda_launch_config, block) == offsetof(CUlaunchConfig, blockDimX));
static_assert(offsetof(wk_cuda_launch_config, lds_bytes) == offsetof(CUlaunchConfig, sharedMemBytes));
static_assert(offsetof(wk_cuda_launch_config, stream) == offsetof(CUlaunchConfig, hStream));
static_assert(offsetof(wk_cuda_launch_config, attributes) == offsetof(CUlaunchConfig, attrs));
static_assert(offsetof(wk_cuda_launch_config, attribute_count) == offsetof(CUlaunchConfig, numAttrs));
