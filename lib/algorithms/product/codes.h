/* A weight as code * scale + offset, and the cheapest way to unpack the code (kernels/product/codes.hpp).
 * All of it is found from what the body computes, not from how that was spelled. */
#pragma once

#include "algorithms/product/precision.h"

typedef enum {
    WK_CODE_ANY,           /* evaluated for each element */
    WK_CODE_STORED,        /* an input of 16 bits or of fp8 */
    WK_CODE_INTEGER_FIELD, /* some bits of a byte */
    WK_CODE_FLOAT_FIELD,   /* a nibble, as f4e2m1 */
    WK_CODE_TABLE,         /* any other function of a byte and its slice */
} wk_code_kind;

typedef struct {
    wk_code_kind kind;
    wk_precision precision;
    int value, scale, offset; /* values; the last two may be -1, for 1 and 0 */
    const wk_operand *source; /* the input or the byte, unless it is WK_CODE_ANY */
    int first_bit, step;      /* slice s has the field from first_bit + s * step */
    int bits, flip, zero;     /* an integer is (field ^ flip) - zero */

    /* The code may be (field + before) * times + after, rounded once to its type. Then these are values,
     * which that type holds exactly; `before` may still be -1, for 0. */
    bool is_rounded;
    int times, after, before;
} wk_weight_code;

/* The weights of a stage, whose body grows by their scales and offsets. */
typedef struct {
    wk_arena *arena;
    const wk_axes *axes;
    int run_axis, slice_axis; /* the second may be -1 */
    wk_body body;
    const uint32_t *value_axes; /* these two are of the values that it had at first */
    const wk_precision *precisions;
} wk_weight_study;

/* factors.c: fills in the code's three values and its precision. */
wk_status wk_factor_weight(wk_weight_study *study, int weight, bool may_factor, wk_weight_code *out);

/* factors.c: finds whether a code that is no field is one that was scaled and then rounded to `type`. */
wk_status wk_find_rounding(wk_weight_study *study, wk_dtype type, wk_weight_code *code);

/* bytes.c: the one byte of memory that the value is a function of, along with its slice; or NULL. */
const wk_operand *wk_byte_behind(const wk_weight_study *study, int value);

/* bytes.c: tries every byte, unless the value also depends on other memory. That gives the code's true
 * precision, and its kind if it is a field. */
void wk_try_every_byte(const wk_weight_study *study, wk_weight_code *code);

/* bytes.c: a body for the code alone, in which the coordinate on the run axis stands for the byte. */
wk_status wk_table_body(const wk_weight_study *study, const wk_weight_code *code, wk_body *out);
