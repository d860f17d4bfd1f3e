/* A launch's LDS, and the checks on each access to it or to global memory. */
#pragma once

#include "device/emulator/grid.h"

/* `most_bytes`, the device's limit, is how far past its end an address still counts as meant for LDS. */
bool wk_lds_create(wk_lds *lds, uint32_t blocks, size_t bytes, size_t most_bytes);
void wk_lds_destroy(wk_lds *lds);
void wk_lds_reset(wk_lds *lds, uint32_t blocks);

static inline unsigned char *wk_lds_of(const wk_lds *lds, uint32_t rank) {
    return lds->room + rank * lds->stride + lds->margin;
}

/* Each gives false, having failed the launch, if it finds a fault. */
bool wk_check_access(wk_lane *lane, enum wk_access access, const void *address, uint32_t bytes,
                     wk_place place);
bool wk_begin_copy(wk_lane *lane, void *to, const void *from, wk_place place);
bool wk_land_copies(wk_lane *lane);
bool wk_lds_margins_intact(const wk_lane *lane); /* catches a store through a plain pointer */
