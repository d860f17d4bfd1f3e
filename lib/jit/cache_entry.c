#include "jit/cache_entry.h"

#include <stdio.h>
#include <string.h>

#include "device/architectures.h"

_Static_assert(sizeof(wk_entry_header) == 112, "padding would enter the checksum");

/* Changing the format's name makes every older entry a miss. */
static wk_digest checksum(const wk_entry_header *header, const void *code, size_t size) {
    wk_digest sum = wk_digest_add_string((wk_digest){0}, "wavekit kernel 1");
    sum = wk_digest_add(sum, (const char *)header + sizeof sum, sizeof *header - sizeof sum);
    return wk_digest_add(sum, code, size);
}

wk_entry_header wk_entry_seal(wk_digest key, uint64_t variant, const char *target, const wk_code *code) {
    wk_entry_header header = {
        .key = key, .variant = variant, .registers = code->registers, .scratch_bytes = code->scratch_bytes};
    snprintf(header.target, sizeof header.target, "%s", target);
    header.checksum = checksum(&header, code->bytes, code->size);
    return header;
}

bool wk_entry_open(void *bytes, size_t size, wk_digest key, uint64_t variant, const char *target,
                   wk_code *out) {
    wk_entry_header header;
    if (size <= sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    const char *const code = (char *)bytes + sizeof header;
    const size_t code_size = size - sizeof header;
    if (!wk_digest_equal(header.checksum, checksum(&header, code, code_size)) ||
        !wk_digest_equal(header.key, key) || header.variant != variant ||
        header.target[sizeof header.target - 1] || !wk_target_runs_on(header.target, target))
        return false;
    *out = (wk_code){memmove(bytes, code, code_size), code_size, header.registers, header.scratch_bytes};
    return true;
}
