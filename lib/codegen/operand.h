/* Writes operands as the device's input, output and staged objects. */
#pragma once

#include "codegen/writer.h"

/* As wk::access. */
typedef enum { WK_ACCESS_ALIGNED, WK_ACCESS_SHIFTED, WK_ACCESS_REPEATED, WK_ACCESS_SINGLE } wk_access_mode;

/* An operand's box in LDS, as wk::staged_operand describes it. */
typedef struct {
    uint32_t span_axes; /* none: the operand is not staged */
    bool aligned;
    bool moves; /* its place in LDS is a run-time value, so that like pieces of a concat share their code */
    wk_affine place;
    wk_extent grid[WK_MAX_AXES + 1];
    int64_t lds_offset, buffer_bytes;
} wk_staging;

typedef struct {
    wk_access_mode mode;
    bool packed;      /* found by the element's position alone */
    bool bounded;     /* its wide loads may overhang */
    bool limited;     /* it is not read past its row's length */
    bool nontemporal; /* its aligned accesses, and those that stage it */
    wk_staging staging;
    /* The operand as it is before the stage was folded, if it must be found that way. */
    const wk_operand *unfolded;
    int unfolded_rank;
} wk_access;

void wk_write_locator(wk_writer *writer, int rank, const wk_operand *operand, const wk_access *access);

void wk_write_operand(wk_writer *writer, int rank, const wk_operand *operand, bool is_output,
                      const wk_access *access);

/* A pack of them, one a line. */
void wk_write_operands(wk_writer *writer, int rank, const wk_operand *operands, int count, bool are_outputs,
                       const wk_access *accesses);
