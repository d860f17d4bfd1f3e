/* A program with all its tensors, from the words of a command line, and their place on a device. */
#pragma once

#include "operand.h"
#include "program/graph.h"
#include "tune/trial.h"

typedef struct {
    const char *program;
    int count;
    given_tensor *operands;
    wk_tensor *tensors;
    wk_graph graph;
    int64_t *reached; /* how many elements of each tensor a run reads or writes, at most */

    /* One allocation holds all the operands: `set_bytes` of it, with each at its offset. */
    size_t *offsets, set_bytes;
    void **pointers; /* room for a run's */
} problem;

/* The words are the program and then its tensors. Reads the inputs' files and infers the outputs. */
wk_status problem_parse(wk_arena *arena, char *const *words, int count, problem *out);

/* Gives host memory to the operands that have none: random inputs, and outputs that are plainly unwritten. */
wk_status problem_fill(wk_arena *arena, problem *p);

wk_request problem_request(const problem *p, const char *options);
wk_status problem_plan(const problem *p, wk_context *context, const char *options, wk_plan **out);
wk_status problem_upload(const problem *p, wk_context *context, char *set, bool outputs_only);
wk_status problem_run(const problem *p, wk_plan *plan, char *set, void *stream);

/* Each operand's first element in its host memory, which no run changes. */
wk_status problem_host_data(wk_arena *arena, const problem *p, void ***out);

/* The same for fresh copies of the outputs, as the device has them. */
wk_status problem_download(wk_arena *arena, const problem *p, wk_context *context, const char *set,
                           void ***out);

/* The bytes that a run must read or write, each counted once. */
size_t problem_traffic(const problem *p);

/* text_file.c: a text file, whole; "-" is standard input. */
wk_status read_text(wk_arena *arena, const char *path, const char **out);
