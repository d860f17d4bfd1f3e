/* A libFuzzer target: any bytes are a .npy file or are refused, and so is any tensor's short form. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../cli/operand.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const int file = memfd_create("array", 0);
    if (file < 0 || write(file, bytes, size) != (ssize_t)size)
        abort();
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    wk_arena arena = {0};
    given_tensor o = {"x", path};
    if (npy_read(&arena, &o) == WK_OK && o.bytes > size)
        abort();
    if (operand_parse(&arena, "y = x", wk_arena_string(&arena, (const char *)bytes, size), &o) == WK_OK &&
        o.has_shape)
        operand_lay_out(&o);
    wk_arena_release(&arena);
    close(file);
    return 0;
}
