/* Commands that work through a list of problems on one device. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "choose/plan_log.h"
#include "commands.h"

typedef struct {
    const char *label, *options;
    char **words;
    int word_count;
    const wk_request *logged; /* in place of the words and the options, or NULL */
    const char *fault;        /* why its line is no problem, or NULL */
    int line;                 /* of the list's file, or 0 */
} job;

typedef struct {
    job *at;
    int count;
    const char *file; /* as messages name it */
} job_list;

/* jobs.c. A line is [LABEL] "PROGRAM" TENSOR... [--options=LIST], and `name` is for messages. */
wk_status jobs_parse(wk_arena *arena, const char *name, const char *text, const char *options, job_list *out);
wk_status jobs_given(wk_arena *arena, const arguments *given, job_list *out);

/* suite.c, as a file of problems would have them. */
wk_status model_operators(wk_arena *arena, const char **out);

/* jobs_run.c */
typedef struct {
    wk_status (*run)(void *state, wk_arena *arena, wk_context *context, const job *j);
    void (*finish)(void *state); /* while the context is still there */
    void *state;
    bool every_candidate; /* is compiled ahead */
} job_runner;

/* One that fails does not stop the others. */
wk_status jobs_run(const arguments *given, const job_list *jobs, const job_runner *runner);

/* compilers.c: processes that fill the kernel cache ahead of the jobs. They only save time, so nothing fails.
 */
enum { MOST_COMPILERS = 64 };

typedef struct {
    const job_list *jobs;
    atomic_int *owners; /* of the jobs, in memory that the processes share */
    int owner;          /* of the job that was last awaited */
    int count;
    pid_t ids[MOST_COMPILERS];
    int sockets[MOST_COMPILERS];
} compilers;

/* Before any driver is loaded, since a driver's threads do not survive a fork. */
void compilers_fork(compilers *c, int count, const job_list *jobs, bool every_candidate);
void compilers_start(const compilers *c, const char *arch);
void compilers_await(compilers *c, int index); /* for each job in turn */
void compilers_stop(compilers *c);
