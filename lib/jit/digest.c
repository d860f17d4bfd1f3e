#include "jit/digest.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

wk_digest wk_digest_add(wk_digest so_far, const void *bytes, size_t size) {
    const XXH128_hash_t part = XXH3_128bits(bytes, size);
    const uint64_t both[] = {so_far.low, so_far.high, part.low64, part.high64};
    const XXH128_hash_t whole = XXH3_128bits(both, sizeof both);
    return (wk_digest){whole.low64, whole.high64};
}

wk_digest wk_digest_add_string(wk_digest so_far, const char *string) {
    return wk_digest_add(so_far, string, strlen(string));
}
