// The functions taken from the vendor's math library. Each platform binds them in wk::platform::library.
#pragma once

// X(name) for each function of one argument that is used in f64 only.
#define WK_LIBRARY_F64(X) \
    X(sqrt) X(exp) X(exp2) X(expm1) X(log) X(log1p) X(sin) X(cos) X(tan) X(tanh) X(erf) X(erfc)

// Those used in f32 and f64, of one argument and of two.
#define WK_LIBRARY_UNARY(X) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(asinh) X(acosh) X(atanh)
#define WK_LIBRARY_BINARY(X) X(atan2) X(fmod) X(pow)
