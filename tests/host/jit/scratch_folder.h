/* A folder that lives as long as one test. */
#pragma once

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static char scratch_folder[64];

/* Valid until the next call. */
static inline const char *scratch_path(const char *name) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", scratch_folder, name);
    return path;
}

/* The disk cache is its folder "cache". */
static inline int make_scratch_folder(void **state) {
    (void)state;
    snprintf(scratch_folder, sizeof scratch_folder, "%s/wavekit-test-XXXXXX", P_tmpdir);
    if (!mkdtemp(scratch_folder))
        return -1;
    unsetenv("WAVEKIT_CACHE_MAX_MIB");
    unsetenv("WAVEKIT_DUMP_DIR");
    return setenv("WAVEKIT_CACHE_DIR", scratch_path("cache"), 1);
}

static inline int remove_scratch_file(const char *path, const struct stat *status, int kind, struct FTW *at) {
    (void)status, (void)kind, (void)at;
    return remove(path);
}

static inline int remove_scratch_folder(void **state) {
    (void)state;
    return nftw(scratch_folder, remove_scratch_file, 8, FTW_DEPTH | FTW_PHYS);
}

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, make_scratch_folder, remove_scratch_folder)
