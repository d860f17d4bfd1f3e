// Compiles only if what the library declares of comgr agrees with its header.
#include <amd_comgr/amd_comgr.h>

#include "jit/rtc_api.h"
#include "same_abi.hpp"

WK_COMGR_FUNCTIONS(CHECK_FUNCTION)
static_assert(int(WK_COMGR_EXECUTABLE) == int(AMD_COMGR_DATA_KIND_EXECUTABLE));
