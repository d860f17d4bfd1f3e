/* Compiled kernels on disk, shared by one user's processes with no lock. Nothing here fails: an entry that
 * is missing, damaged or not the user's is a miss, and one that cannot be written is not kept.
 *
 *     <folder>/kernels/<shard>/<key>-<variant>
 *
 * The key is what was asked for; the variant is the compiler and the full target that answered. */
#pragma once

#include <limits.h>

#include "jit/compiler.h"
#include "jit/digest.h"

/* Each shard keeps to its share of the cap, so that a write lists only a part of the cache. */
#define WK_DISK_CACHE_SHARDS 16

typedef struct {
    char path[PATH_MAX]; /* of "kernels"; empty where there is no cache */
    int64_t max_bytes;
} wk_disk_cache;

typedef struct {
    wk_digest key;
    const char *identity; /* the compiler's; NULL finds an entry from any */
    const char *target;
} wk_disk_name;

/* WAVEKIT_CACHE_DIR, or else "wavekit" in the XDG cache folder. False if there is none. */
bool wk_cache_folder(char out[PATH_MAX]);

/* From the environment. It touches no file. */
void wk_disk_cache_init(wk_disk_cache *cache);

/* Whether the cache can be used, and why not. It creates the folder. */
wk_status wk_disk_cache_check(const wk_disk_cache *cache);

/* Also finds code that was built for the architecture with no features, which runs with any. */
bool wk_disk_cache_read(const wk_disk_cache *cache, const wk_disk_name *name, wk_code *out);
void wk_disk_cache_write(const wk_disk_cache *cache, const wk_disk_name *name, const wk_code *code);
