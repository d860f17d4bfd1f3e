/* The narrow floats are decoded and rounded by arithmetic on their definitions, with no bit tricks. */
#include "elements.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "program/scalar.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an element is the low bytes of its bits");

/* Codes count up from zero through the finite values. Then comes infinity, if there is one, and NaNs.
 * A format with no NaN stores it as 0. */
typedef struct {
    int mantissa_bits, bias;
    unsigned highest_code, nan_code;
    bool has_infinity, saturates;
} narrow_float;

static const narrow_float narrow_floats[WK_VALUE_TYPE_COUNT] = {
    [WK_F16] = {10, 15, 0x7BFF, 0x7E00, true, false},  [WK_BF16] = {7, 127, 0x7F7F, 0x7FC0, true, false},
    [WK_F8E4M3] = {3, 7, 0x7E, 0x7F, false, true},     [WK_F8E5M2] = {2, 15, 0x7B, 0x7E, true, true},
    [WK_F8E4M3FNUZ] = {3, 8, 0x7F, 0x80, false, true}, [WK_F8E5M2FNUZ] = {2, 16, 0x7F, 0x80, false, true},
    [WK_F4E2M1] = {1, 1, 0x7, 0, false, true},
};

/* f8e8m0 is an exponent alone. */
enum { SCALE_BIAS = 127, SCALE_NAN = 0xFF };

static unsigned sign_bit(wk_dtype dtype) { return 1U << (wk_dtype_bits(dtype) - 1); }

static double decode(unsigned bits, wk_dtype dtype) {
    const narrow_float *const format = &narrow_floats[dtype];
    const unsigned code = bits & ~sign_bit(dtype), one = 1U << format->mantissa_bits;
    const double sign = bits == code ? 1 : -1;
    if ((bits && bits == format->nan_code) || code > format->highest_code)
        return format->has_infinity && code == format->highest_code + 1 ? sign * INFINITY : NAN;
    const int exponent = (int)(code >> format->mantissa_bits);
    return sign * ldexp(code % one + (exponent ? one : 0),
                        (int)wk_max(exponent, 1) - format->bias - format->mantissa_bits);
}

/* Denormals share the exponent of the smallest normal value. */
static int exponent_of(double value, const narrow_float *format) {
    return (int)wk_max(value == 0 ? INT32_MIN : ilogb(value), 1 - format->bias);
}

static unsigned encode(double value, wk_dtype dtype) {
    const narrow_float *const format = &narrow_floats[dtype];
    if (isnan(value))
        return format->nan_code;
    unsigned code = format->highest_code + format->has_infinity;
    if (isfinite(value)) {
        const int exponent = exponent_of(value, format);
        const int64_t steps = (int64_t)nearbyint(ldexp(fabs(value), format->mantissa_bits - exponent));
        code = (unsigned)wk_min(((int64_t)(exponent + format->bias - 1) << format->mantissa_bits) + steps,
                                format->highest_code + !format->saturates);
    }
    const bool has_negative_zero = format->nan_code != sign_bit(dtype);
    return signbit(value) && (code || has_negative_zero) ? code | sign_bit(dtype) : code;
}

static unsigned encode_scale(double value) {
    if (isnan(value))
        return SCALE_NAN;
    const double magnitude = fmin(fmax(fabs(value), ldexp(1, -SCALE_BIAS)), ldexp(1, SCALE_BIAS));
    const int exponent = ilogb(magnitude);
    return (unsigned)(SCALE_BIAS + exponent + (magnitude > ldexp(1, exponent)));
}

/* The bits that f64 lacks leave a trace in its last place, so that rounding again is rounding once. */
static double integer_to_odd(wk_constant value, wk_dtype from) {
    const bool negative = from != WK_U64 && value.integer < 0;
    uint64_t magnitude = negative ? -(uint64_t)value.integer : (uint64_t)value.integer;
    if (magnitude >> 53)
        magnitude = (magnitude & ~0x7FFULL) | (magnitude & 0x7FF ? 0x800 : 0);
    return negative ? -(double)magnitude : (double)magnitude;
}

wk_constant wk_element_load(const void *element, wk_dtype dtype) {
    const wk_dtype_info *const info = &wk_dtypes[dtype];
    union {
        uint64_t bits;
        float single;
        wk_constant value;
    } raw = {0};
    memcpy(&raw, element, (size_t)info->size);
    if (dtype == WK_F32)
        return (wk_constant){.real = raw.single};
    if (dtype == WK_F8E8M0)
        return (wk_constant){.real = raw.bits == SCALE_NAN ? NAN : ldexp(1, (int)raw.bits - SCALE_BIAS)};
    if (narrow_floats[dtype].bias)
        return (wk_constant){.real = decode((unsigned)raw.bits, dtype)};
    if (dtype == WK_BOOL)
        return (wk_constant){.integer = raw.bits != 0};
    const uint64_t sign = info->is_signed ? 1ULL << (wk_dtype_bits(dtype) - 1) : 0;
    raw.bits = (raw.bits ^ sign) - sign;
    return raw.value;
}

void wk_element_store(void *element, wk_dtype dtype, wk_constant value, wk_dtype from) {
    const wk_dtype_info *const info = &wk_dtypes[dtype];
    const bool from_float = wk_dtypes[from].is_float;
    union {
        wk_constant value;
        float single;
    } raw = {value};
    if (narrow_floats[dtype].bias) {
        raw.value.integer = encode(from_float ? value.real : integer_to_odd(value, from), dtype);
    } else if (dtype == WK_F8E8M0) {
        raw.value.integer = encode_scale(from_float ? value.real : integer_to_odd(value, from));
    } else if (dtype == WK_F32) {
        raw.single = (float)wk_scalar_convert(value, from, dtype).real;
    } else if (info->compute == dtype) {
        raw.value = wk_scalar_convert(value, from, dtype);
    } else if (from_float) {
        const int64_t highest = (1LL << (wk_dtype_bits(dtype) - info->is_signed)) - 1;
        raw.value.integer = wk_clamp(wk_scalar_convert(value, from, WK_I64).integer,
                                     info->is_signed ? -highest - 1 : 0, highest);
    }
    if (wk_dtype_bits(dtype) == 4)
        raw.value.integer &= 0xF;
    memcpy(element, &raw, (size_t)info->size);
}

wk_constant wk_element_round(wk_constant value, wk_dtype from, wk_dtype dtype) {
    char element[sizeof(uint64_t)];
    wk_element_store(element, dtype, value, from);
    return wk_element_load(element, dtype);
}

double wk_element_last_place(double value, wk_dtype dtype) {
    const narrow_float *const format = &narrow_floats[dtype];
    return format->bias && isfinite(value) ? ldexp(1, exponent_of(value, format) - format->mantissa_bits) : 0;
}
