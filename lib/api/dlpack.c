/* A DLTensor as a wk_tensor. */
#include <stdlib.h>
#include <string.h>

#include <wavekit_dlpack.h>

#include "base/dtype.h"
#include "plan/context.h"
#include "program/tensors.h"

/* The codes of DLPack 0.8 and 1.1, which older headers lack. */
enum { DL_BOOL = 6, DL_E4M3FN = 10, DL_E4M3FNUZ = 11, DL_E5M2 = 12, DL_E5M2FNUZ = 13 };

static const uint8_t codes[WK_DTYPE_COUNT] = {
    [WK_BOOL] = DL_BOOL,
    [WK_I8] = kDLInt,
    [WK_U8] = kDLUInt,
    [WK_I16] = kDLInt,
    [WK_U16] = kDLUInt,
    [WK_I32] = kDLInt,
    [WK_U32] = kDLUInt,
    [WK_I64] = kDLInt,
    [WK_U64] = kDLUInt,
    [WK_F16] = kDLFloat,
    [WK_BF16] = kDLBfloat,
    [WK_F32] = kDLFloat,
    [WK_F64] = kDLFloat,
    [WK_F8E4M3] = DL_E4M3FN,
    [WK_F8E5M2] = DL_E5M2,
    [WK_F8E4M3FNUZ] = DL_E4M3FNUZ,
    [WK_F8E5M2FNUZ] = DL_E5M2FNUZ,
};

static bool can_reach(const wk_device *device, DLDevice place) {
    const DLDeviceType type = place.device_type;
    if (wk_device_kind_of(device) == WK_DEVICE_COMPILE_ONLY)
        return true;
    if (wk_device_kind_of(device) == WK_DEVICE_EMULATED)
        return type == kDLCPU || type == kDLCUDAHost || type == kDLROCMHost || type == kDLCUDAManaged;
    const bool is_own = place.device_id == strtol(strchr(wk_device_spec(device), ':') + 1, NULL, 10);
    if (wk_device_props_of(device)->vendor == WK_VENDOR_AMD)
        return (type == kDLROCM && is_own) || type == kDLROCMHost;
    return (type == kDLCUDA && is_own) || type == kDLCUDAHost || type == kDLCUDAManaged;
}

wk_status wk_tensor_from_dlpack(const wk_context *context, const char *name, const DLTensor *tensor,
                                wk_tensor *out) {
    if (!tensor || !out)
        return wk_fail(WK_ERROR_ARGUMENT, "the %s is NULL", tensor ? "place for the tensor" : "DLTensor");
    const char *const label = name ? name : "";
    const DLDataType type = tensor->dtype;
    int dtype = 0;
    while (dtype < WK_DTYPE_COUNT && (codes[dtype] != type.code || 8 * wk_dtypes[dtype].size != type.bits))
        dtype++;
    if (dtype == WK_DTYPE_COUNT || type.lanes != 1)
        return wk_fail(WK_ERROR_UNSUPPORTED,
                       "tensor '%.64s' has a DLPack type that wavekit lacks: code %d, %d bits, %d lanes",
                       label, type.code, type.bits, type.lanes);
    if (context && !can_reach(context->device, tensor->device))
        return wk_fail(WK_ERROR_ARGUMENT,
                       "tensor '%.64s' is on DLPack device %d of type %d, which %s cannot reach", label,
                       tensor->device.device_id, (int)tensor->device.device_type,
                       wk_device_spec(context->device));
    void *const data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    *out = (wk_tensor){name, data, (wk_dtype)dtype, tensor->ndim, tensor->shape, tensor->strides};
    return wk_tensor_check(out, label);
}
