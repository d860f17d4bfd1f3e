// Compiles only if what the library declares of HIP, hipRTC and HSA agrees with their headers.
#define __HIP_DISABLE_CPP_FUNCTIONS__ // NOLINT: HIP's own switch, which hides a template named hipMalloc
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include "device/gpu/hip_api.h"
#include "jit/rtc_api.h"
#include "same_abi.hpp"

// Later headers rename the call and its struct, but the plain symbol keeps the old layout.
#ifdef hipGetDeviceProperties
#include <hip/hip_deprecated.h>
#undef hipGetDeviceProperties
using old_properties = hipDeviceProp_tR0000;
extern "C" hipError_t hipGetDeviceProperties(old_properties *, int);
#else
using old_properties = hipDeviceProp_t;
#endif

#define CHECK_SHARED_FUNCTION(member, result, parameters, hip, cuda) \
    CHECK_FUNCTION(member, result, parameters, hip)
#define CHECK_SHARED_CONSTANT(ours, value, hip, cuda) CHECK_CONSTANT(ours, value, hip)

WK_DRIVER_FUNCTIONS(CHECK_SHARED_FUNCTION)
WK_DRIVER_CONSTANTS(CHECK_SHARED_CONSTANT)
WK_HIP_FUNCTIONS(CHECK_FUNCTION)
#if HIP_VERSION >= 70100000
WK_HIP_OPTIONAL_FUNCTIONS(CHECK_FUNCTION)
#endif
WK_HIP_CONSTANTS(CHECK_CONSTANT)
WK_RTC_FUNCTIONS(CHECK_SHARED_FUNCTION)
WK_HSA_FUNCTIONS(CHECK_FUNCTION)
WK_HSA_CONSTANTS(CHECK_CONSTANT)
#ifdef HSA_AMD_INTERFACE_VERSION_MINOR
#if HSA_AMD_INTERFACE_VERSION_MINOR >= 2
WK_HSA_LATER_CONSTANTS(CHECK_CONSTANT)
#endif
#endif

static_assert(int(WK_RTC_OUT_OF_MEMORY) == int(HIPRTC_ERROR_OUT_OF_MEMORY));
static_assert(sizeof(wk_hip_properties) >= sizeof(old_properties));
static_assert(offsetof(wk_hip_properties, target) == offsetof(old_properties, gcnArchName));
static_assert(sizeof(wk_hip_properties::target) == sizeof(old_properties::gcnArchName));
