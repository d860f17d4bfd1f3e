/* A libFuzzer target for the disk cache's entries. No fuzzer guesses a checksum, so the input is also sealed
 * as a target and its code, and then damaged where its first bytes say. */
#include <stdlib.h>
#include <string.h>

#include "device/architectures.h"
#include "jit/cache_entry.h"

static const char live_target[] = "gfx942:sramecc+:xnack-";
static const wk_digest key = {1, 2};
enum { VARIANT = 3, PREFIX = 2 };

static void require(bool condition) {
    if (!condition)
        abort();
}

static void open_as_is(const uint8_t *data, size_t size) {
    void *const bytes = malloc(size + 1);
    require(bytes);
    wk_code code;
    require(!wk_entry_open(memcpy(bytes, data, size), size, key, VARIANT, live_target, &code));
    free(bytes);
}

static void seal_and_open(const uint8_t *data, size_t size, size_t damage_at, uint8_t damage) {
    wk_entry_header header;
    char target[sizeof header.target] = "";
    memcpy(target, data, size < sizeof target ? size : sizeof target - 1);
    header = wk_entry_seal(key, VARIANT, target, &(wk_code){(void *)data, size});

    const size_t total = sizeof header + size;
    uint8_t *const bytes = malloc(total);
    require(bytes);
    memcpy(bytes, &header, sizeof header);
    memcpy(bytes + sizeof header, data, size);
    bytes[damage_at % total] ^= damage;

    wk_code code;
    const bool opened = wk_entry_open(bytes, total, key, VARIANT, live_target, &code);
    require(opened == (!damage && wk_target_runs_on(target, live_target)));
    require(!opened || (code.size == size && memcmp(code.bytes, data, size) == 0));
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    open_as_is(data, size);
    if (size > PREFIX)
        seal_and_open(data + PREFIX, size - PREFIX, data[0], data[1]);
    return 0;
}
