/* A program with random inputs on the device that WAVEKIT_TEST_DEVICE names (default: cpu), and what the
 * reference expects of it. */
#pragma once

#include "plan/plan.h"
#include "reference.h"
#include "tensors.h"
#include "testing.h"

enum { MOST_JOB_TENSORS = 12 };

typedef struct {
    wk_arena arena;
    wk_context *context;
    int count;
    wk_tensor tensors[MOST_JOB_TENSORS];
    void *data[MOST_JOB_TENSORS];

    /* Each tensor's memory, with a margin on both sides. */
    char *memory[MOST_JOB_TENSORS], *before[MOST_JOB_TENSORS];
    size_t bytes[MOST_JOB_TENSORS], start[MOST_JOB_TENSORS];
    wk_graph graph;
    wk_expectation expectation;
} job;

/* A cmocka group's setup and teardown, whose state is the context. */
int open_context(void **state);
int close_context(void **state);

/* Strides must not be negative. Each tensor starts `shift` elements past an aligned address. */
void job_start(job *j, wk_context *context, const char *program, const wk_tensor *tensors, size_t count,
               int shift);
/* The output gets the input's memory. Before job_reset. */
void job_alias(job *j, int output, int input);
/* Puts back the inputs, and what the outputs held at first. */
void job_reset(job *j);
/* Waits for the stream. The outputs are right, and their margins untouched. */
bool job_is_right(job *j, void *stream);
void job_end(job *j);

/* Plans it with these options, runs it once, and asserts that it is right. */
void check_job(wk_context *context, const char *program, const wk_tensor *tensors, size_t count,
               const char *options);

#define assert_right(j, stream)                     \
    do {                                            \
        if (!job_is_right((j), (stream)))           \
            fail_msg("wrong: %s", wk_last_error()); \
    } while (0)
