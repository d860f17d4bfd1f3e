/* Whole reads and writes, files that are replaced whole, and folders. Each returns false with errno set. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <sys/uio.h>

bool wk_read_all(int file, void *bytes, size_t size);
bool wk_write_all(int file, const void *bytes, size_t size);

/* Writes a new file beside `path` and renames it into place, so a reader or a failure meets the old contents
 * or the new. The old file's mode and group stay, its owner too where that is allowed, and a link stays a
 * link. */
bool wk_replace_file(const char *path, const struct iovec *parts, int count);

/* Whether, after such a failure, the file itself may yet be written: its folder is closed or sticky, or it is
 * a mount point or no plain file. */
bool wk_is_irreplaceable(int error);

/* Creates the folder and those above it, where they are missing. */
bool wk_make_folders(const char *path, mode_t mode);
