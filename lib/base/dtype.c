#include "base/dtype.h"

const wk_dtype_info wk_dtypes[WK_DTYPE_COUNT] = {
    [WK_BOOL] = {"bool", 1, false, false, WK_BOOL},
    [WK_I8] = {"i8", 1, false, true, WK_I32},
    [WK_U8] = {"u8", 1, false, false, WK_I32},
    [WK_I16] = {"i16", 2, false, true, WK_I32},
    [WK_U16] = {"u16", 2, false, false, WK_I32},
    [WK_I32] = {"i32", 4, false, true, WK_I32},
    [WK_U32] = {"u32", 4, false, false, WK_I64},
    [WK_I64] = {"i64", 8, false, true, WK_I64},
    [WK_U64] = {"u64", 8, false, false, WK_U64},
    [WK_F16] = {"f16", 2, true, true, WK_F32},
    [WK_BF16] = {"bf16", 2, true, true, WK_F32},
    [WK_F32] = {"f32", 4, true, true, WK_F32},
    [WK_F64] = {"f64", 8, true, true, WK_F64},
    [WK_F8E4M3] = {"f8e4m3", 1, true, true, WK_F32},
    [WK_F8E5M2] = {"f8e5m2", 1, true, true, WK_F32},
    [WK_F8E4M3FNUZ] = {"f8e4m3fnuz", 1, true, true, WK_F32},
    [WK_F8E5M2FNUZ] = {"f8e5m2fnuz", 1, true, true, WK_F32},
};
