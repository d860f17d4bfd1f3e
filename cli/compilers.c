/* hipRTC holds a lock for all of its work, so it takes processes to use many cores. Each is
 * sent the architecture, takes the next jobs that are free, and sends back a byte for each once compiled. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jobs.h"
#include "problem.h"

enum { NOBODY = 0, PARENT = -1 }; /* any other owner is a compiler's place, plus 1 */

/* Neighbours with one label are likely to share kernels, so they go to one process. Returns the owner of job
 * `index`, given that of the job before. */
static int take_turn(const compilers *c, int index, int last_owner, int taker) {
    if (index && strcmp(c->jobs->at[index].label, c->jobs->at[index - 1].label) == 0)
        return last_owner;
    int owner = NOBODY;
    return atomic_compare_exchange_strong(&c->owners[index], &owner, taker) ? taker : owner;
}

static wk_status compile_job(wk_arena *arena, wk_context *context, const job *j, bool every_candidate) {
    problem p;
    wk_plan *plan;
    if (!j->logged)
        WK_TRY(problem_parse(arena, j->words, j->word_count, &p));
    const wk_request request = j->logged ? *j->logged : problem_request(&p, j->options);
    WK_TRY(wk_plan_request(context, &request, WK_AS_CHOSEN, WK_EVERY_STAGE, &plan));
    int candidates = 0;
    for (int stage = 0; every_candidate && stage < plan->variants->pipeline.stage_count; stage++)
        candidates = (int)wk_max(candidates, plan->variants->choices[stage].count);
    wk_plan_destroy(plan);
    for (int k = 0; k < candidates; k++)
        if (wk_plan_request(context, &request, k, WK_EVERY_STAGE, &plan) == WK_OK)
            wk_plan_destroy(plan);
    return WK_OK;
}

static void serve(const compilers *c, int socket, bool every_candidate) {
    const job_list *const jobs = c->jobs;
    const int self = c->count + 1;
    char device[64] = "compile:";
    wk_context *context;
    if (recv(socket, device + strlen(device), sizeof device - strlen(device) - 1, 0) <= 0 ||
        wk_context_create(device, &context) != WK_OK)
        return;
    for (int i = 0, owner = NOBODY; i < jobs->count; i++) {
        if ((owner = take_turn(c, i, owner, self)) != self)
            continue;
        wk_arena arena = {0};
        const char status = (char)compile_job(&arena, context, &jobs->at[i], every_candidate);
        wk_arena_release(&arena);
        if (send(socket, &status, 1, MSG_NOSIGNAL) != 1)
            return;
    }
}

static size_t owners_bytes(const job_list *jobs) { return (size_t)jobs->count * sizeof(atomic_int); }

void compilers_fork(compilers *c, int count, const job_list *jobs, bool every_candidate) {
    void *const shared =
        mmap(NULL, owners_bytes(jobs), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *c = (compilers){jobs, shared == MAP_FAILED ? NULL : shared};
    if (!c->owners)
        return;
    for (int ends[2]; c->count < count && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;) {
        const pid_t id = fork();
        if (id == 0) {
            close(ends[0]);
            dup2(open("/dev/null", O_RDONLY), STDIN_FILENO); /* a program there can be read only once */
            setenv("WAVEKIT_COMPILE_THREADS", "1", 1); /* the processes take all the cores between them */
            serve(c, ends[1], every_candidate);
            _exit(0);
        }
        close(ends[1]);
        c->ids[c->count] = id;
        c->sockets[c->count++] = ends[0];
    }
    if (c->count < count)
        compilers_stop(c);
}

void compilers_start(const compilers *c, const char *arch) {
    for (int i = 0; i < c->count; i++)
        send(c->sockets[i], arch, strlen(arch), MSG_NOSIGNAL);
}

void compilers_await(compilers *c, int index) {
    char status; /* the job will meet any failure for itself */
    if (c->count && (c->owner = take_turn(c, index, c->owner, PARENT)) != PARENT)
        recv(c->sockets[c->owner - 1], &status, 1, 0);
}

void compilers_stop(compilers *c) {
    for (int i = 0; i < c->count; i++) {
        close(c->sockets[i]);
        if (c->ids[i] > 0 && kill(c->ids[i], SIGKILL) == 0)
            waitpid(c->ids[i], NULL, 0);
    }
    if (c->owners)
        munmap(c->owners, owners_bytes(c->jobs));
    *c = (compilers){c->jobs};
}
