/* Whole reads and writes, and folders. Each returns false with errno set. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

bool wk_read_all(int file, void *bytes, size_t size);
bool wk_write_all(int file, const void *bytes, size_t size);

/* Creates the folder and those above it, where they are missing. */
bool wk_make_folders(const char *path, mode_t mode);
