/* An operand: where a body's input comes from, or where its output goes. */
#pragma once

#include "layout/index_map.h"
#include "program/graph.h"

enum { WK_VECTOR_BYTES = 16 };

/* The memory behind operands: the caller's tensors in their order, then temporaries in the workspace. */
typedef struct {
    wk_dtype dtype;
    int alignment;       /* bytes that the address is a multiple of, up to WK_VECTOR_BYTES, */
    wk_extent address;   /* unless a run's, which this is, says otherwise */
    wk_extent low, high; /* the offsets [low, high) lie inside it */
    bool is_input;       /* no stage writes it */
    int node;            /* that a temporary holds */

    /* Of one that stays in a chain's LDS: the elements of a slice, or else 0, and the bytes of those before
     * it. */
    int slice_length, slice_offset;
} wk_buffer;

typedef enum {
    WK_OPERAND_MEMORY,   /* its map counts in its own type, which a bitcast makes another than the buffer's */
    WK_OPERAND_COUNTER,  /* its value is what its map gives */
    WK_OPERAND_SCALAR,   /* passed from the host */
    WK_OPERAND_LITERAL,  /* passed with the launch; its map's offset has its bits */
    WK_OPERAND_COMPUTED, /* a value of a body of its own; the source of a look-up, or a line's */
} wk_operand_kind;

typedef struct wk_operand {
    wk_operand_kind kind;
    wk_dtype dtype;
    int buffer;
    wk_index_map map;
    wk_constant fill;     /* what it gives where a guard fails, as a value of its compute type */
    int value;            /* that an output stores, or that is computed */
    struct wk_body *body; /* that computes it */
} wk_operand;

static inline int wk_operand_size(const wk_operand *operand) { return wk_dtypes[operand->dtype].size; }

/* In memory, and found by strides alone. */
static inline bool wk_is_plain(const wk_operand *operand) {
    return operand->kind == WK_OPERAND_MEMORY && wk_is_affine(&operand->map);
}

/* The buffer, counted in the operand's type. */
wk_buffer wk_buffer_of(const wk_buffer *buffers, const wk_operand *operand);

/* Calls back for the map, and for every map inside it at any depth. `owner` is the operand whose map that is,
 * or NULL for a guard or a dividend. A map that is shared is met each time. */
typedef void wk_map_visitor(void *context, const wk_index_map *map, const wk_operand *owner);
void wk_visit_maps(const wk_index_map *map, const wk_operand *owner, wk_map_visitor *visit, void *context);

/* As bits, the axes that a map's look-ups depend on. */
uint32_t wk_lookup_axes(const wk_axes *axes, const wk_index_map *map);

/* As bits, the axes that the operand depends on in any way. */
uint32_t wk_operand_axes(const wk_axes *axes, const wk_operand *operand);

bool wk_operands_equal(const wk_axes *axes, const wk_operand *a, const wk_operand *b);
