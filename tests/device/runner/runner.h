/* The host's side of kernels/test.hpp. */
#pragma once

#include <kernels/test/abi.hpp>

#include "base/error.h"
#include "jit/kernels.h"

typedef struct {
    const char *device, *filter;
    bool list, verbose, debug;
    unsigned timeout_seconds; /* for one case or compile; 0: none */
} run_options;

enum { CASE_NAME_BYTES = 1024 };

/* A worker process shares this with its parent, which takes over from it after a crash. */
typedef struct {
    int passed, failed, skipped;
    bool no_device;

    unsigned next_case; /* of the current file */
    bool file_finished;
    char running[CASE_NAME_BYTES]; /* the case in progress; empty between cases */
} run_progress;

/* Runs a file's cases from `next_case` on. It stops short of the end if a fault has spoiled a GPU. */
void run_file(const char *path, const run_options *options, run_progress *progress);

/* A compiled test file, and the device that it is on. */
typedef struct {
    const char *name; /* as its messages call it */
    wk_device *device;
    wk_function *kernel;
    void *exchange; /* device memory, for a description or a report */
} test_file;

typedef struct {
    unsigned index, count; /* among the file's cases */
    char name[CASE_NAME_BYTES];
    struct wk_test_launches launches;
} test_case;

typedef enum { CASE_PASSED, CASE_SKIPPED, CASE_FAILED, CASE_FAULTED } case_result;

wk_status describe_case(const test_file *file, unsigned index, test_case *out);

/* Runs every launch of the case, and prints what went wrong at the first that fails. */
case_result run_case(const test_file *file, const test_case *test);
