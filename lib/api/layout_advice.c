/* The layout that a caller's own convolutions should have. A default holds only for the devices and types
 * that its row names, and says what it rests on. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "plan/context.h"

enum { F16 = 1 << WK_F16, BF16 = 1 << WK_BF16, F32 = 1 << WK_F32, ANY_TYPE = -1 };

/* The first row that fits is taken. */
static const struct {
    const char *arch_prefix;
    int types;
    wk_conv_layout layout;
    const char *evidence;
} defaults[] = {
    {"gfx942", F16, WK_LAYOUT_NHWC,
     "KataGo's convolutional nets run 1.3 to 2 times faster in NHWC on MI300X"},
    {"gfx9", ANY_TYPE, WK_LAYOUT_NHWC,
     "not measured for this device and type; KataGo's nets run faster in NHWC on MI300X, also a gfx9"},
    {"gfx1100", ANY_TYPE, WK_LAYOUT_NCHW,
     "KataGo found that on gfx1100 MIOpen can fall back, silently, to a naive kernel for NHWC"},
    {"gfx1", ANY_TYPE, WK_LAYOUT_NCHW,
     "not measured for this device; on gfx1100, also RDNA, MIOpen can fall back to a naive kernel for NHWC"},
    {"sm_90", F16 | BF16, WK_LAYOUT_NHWC,
     "cuDNN's 3x3 convolutions run 1.7 to 2.1 times faster in NHWC on an H100"},
    {"sm_90", F32, WK_LAYOUT_NHWC,
     "cuDNN's 3x3 convolutions, with TF32 allowed, run 1.4 to 1.8 times faster in NHWC on an H100"},
    {"sm_", F16 | BF16, WK_LAYOUT_NHWC, "not measured for this device; cuDNN runs faster in NHWC on an H100"},
    {"", ANY_TYPE, WK_LAYOUT_NCHW, "not measured for this device and type; NCHW is the frameworks' default"},
};

wk_status wk_advise_conv_layout(const wk_context *context, wk_dtype dtype, wk_conv_advice *out) {
    if (!context || !out)
        return wk_fail(WK_ERROR_ARGUMENT, "%s is NULL", context ? "the place for the advice" : "the context");
    if (!wk_dtype_name(dtype))
        return wk_fail(WK_ERROR_ARGUMENT, "%d is no type", (int)dtype);

    const char *const forced = getenv("WAVEKIT_CONV_LAYOUT");
    if (forced && *forced) {
        const bool nhwc = strcasecmp(forced, "nhwc") == 0;
        if (!nhwc && strcasecmp(forced, "nchw") != 0)
            return wk_fail(WK_ERROR_ARGUMENT, "WAVEKIT_CONV_LAYOUT takes nhwc or nchw, not '%.64s'", forced);
        *out = (wk_conv_advice){nhwc ? WK_LAYOUT_NHWC : WK_LAYOUT_NCHW, "set by WAVEKIT_CONV_LAYOUT"};
        return WK_OK;
    }

    const char *const arch = wk_device_props_of(context->device)->arch;
    int row = 0;
    while (strncmp(arch, defaults[row].arch_prefix, strlen(defaults[row].arch_prefix)) != 0 ||
           !(defaults[row].types & 1 << dtype))
        row++;
    *out = (wk_conv_advice){defaults[row].layout, defaults[row].evidence};
    return WK_OK;
}
