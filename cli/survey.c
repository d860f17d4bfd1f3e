/* wavekit survey: checks, times and tunes a new device, into one report and one tuning store. Each part runs
 * in a process of its own, since a GPU's fault ends the process, and this one loads no driver. */
#include "survey.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

/* A part that prints nothing for this long is taken to hang. */
enum { MOST_SILENT_SECONDS = 600 };

typedef struct {
    wk_arena *arena;
    int report;
    bool is_whole; /* every write to the report has succeeded */
    int failed;
} survey_state;

/* A command, or else a check. */
typedef struct {
    const command *command;
    arguments given;
    const check *check;
} part;

static void record(survey_state *s, const char *text, size_t size) {
    s->is_whole &= wk_write_all(s->report, text, size);
    fwrite(text, 1, size, stdout);
    fflush(stdout);
}

#define say(s, ...)                                 \
    do {                                            \
        char line_[1024];                           \
        snprintf(line_, sizeof line_, __VA_ARGS__); \
        record(s, line_, strlen(line_));            \
    } while (0)

static wk_status check_on(wk_arena *arena, const char *device, const check *chosen) {
    wk_context *context;
    WK_TRY(wk_context_create(device, &context));
    const wk_status status = run_check(arena, context, chosen, &(bool){false});
    wk_context_destroy(context);
    return status;
}

static _Noreturn void run_in_child(survey_state *s, const part *p, const int ends[2]) {
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    close(ends[0]);
    close(ends[1]);
    const wk_status status =
        p->check ? check_on(s->arena, p->given.device, p->check) : p->command->run(s->arena, &p->given);
    if (status != WK_OK)
        printf("wavekit: %s\n", wk_last_error());
    fflush(stdout);
    _exit(status != WK_OK);
}

static void relay(survey_state *s, int from, pid_t child) {
    char text[4096];
    while (poll(&(struct pollfd){from, POLLIN}, 1, 1000 * MOST_SILENT_SECONDS) != 0) {
        const ssize_t size = read(from, text, sizeof text);
        if (size <= 0)
            return;
        record(s, text, (size_t)size);
    }
    say(s, "wavekit: it was stopped after %d seconds of silence\n", MOST_SILENT_SECONDS);
    kill(child, SIGKILL);
}

/* Fails only if it cannot be started. */
static wk_status run_part(survey_state *s, part p) {
    int ends[2], outcome = 0;
    if (pipe(ends) != 0)
        return wk_fail(WK_ERROR_OUT_OF_MEMORY, "cannot make a pipe: %s", strerror(errno));
    const pid_t child = fork();
    if (child == 0)
        run_in_child(s, &p, ends);
    close(ends[1]);
    if (child > 0)
        relay(s, ends[0], child);
    close(ends[0]);
    if (child < 0 || waitpid(child, &outcome, 0) < 0)
        return wk_fail(WK_ERROR_OUT_OF_MEMORY, "cannot run a process: %s", strerror(errno));
    if (WIFSIGNALED(outcome))
        say(s, "wavekit: %s\n", strsignal(WTERMSIG(outcome)));
    if (outcome)
        say(s, "FAILED    %s %s\n", p.check ? p.check->config : p.command->name,
            p.check ? p.check->problem : "");
    s->failed += outcome != 0;
    return WK_OK;
}

static wk_status run_parts(survey_state *s, const arguments *given) {
    const arguments on_device = {.device = given->device};
    if (!given->check) {
        say(s, "== This machine\n\n");
        WK_TRY(run_part(s, (part){&doctor_command, on_device}));
    }
    say(s, "%s== Every algorithm's results\n\n", given->check ? "" : "\n");
    for (int i = 0; i < check_count; i++)
        WK_TRY(run_part(s, (part){NULL, on_device, &checks[i]}));
    /* With no device, or one on which nothing is right, there is nothing to time. */
    if (given->check || s->failed >= check_count)
        return WK_OK;

    arguments timed = on_device;
    timed.file = given->file, timed.suite = !given->file, timed.jobs = given->jobs,
    timed.seconds = given->seconds;
    timed.sweep = timed.brief = true;
    say(s, "\n== Every candidate's time\n\n");
    WK_TRY(run_part(s, (part){&bench_command, timed}));
    say(s, "\n== Tuning\n\n");
    return run_part(s, (part){&tune_command, timed});
}

static wk_status path_in(wk_arena *arena, const char *folder, const char *name, const char **out) {
    wk_text text = {arena};
    wk_text_printf(&text, "%s/%s", folder, name);
    return wk_text_finish(&text, out);
}

static wk_status survey(wk_arena *arena, const arguments *given) {
    if (given->word_count != 1)
        return wk_fail(WK_ERROR_ARGUMENT, "give one folder for the report and the tuning store");
    if (given->file && access(given->file, R_OK) != 0)
        return wk_fail(WK_ERROR_ARGUMENT, "cannot read %s: %s", given->file, strerror(errno));
    const char *const folder = given->words[0], *report, *store;
    WK_TRY(path_in(arena, folder, "report.txt", &report));
    WK_TRY(path_in(arena, folder, "tuning.txt", &store));
    if (setenv("WAVEKIT_TUNING_FILE", store, 1) != 0)
        return wk_out_of_memory();
    survey_state s = {
        arena,
        wk_make_folders(folder, 0777) ? open(report, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1,
        true};
    if (s.report < 0)
        return wk_fail(WK_ERROR_ARGUMENT, "cannot create %s: %s", report, strerror(errno));
    const wk_status status = run_parts(&s, given);
    if (status == WK_OK)
        say(&s, "\n%d part%s failed\n", s.failed, s.failed == 1 ? "" : "s");
    s.is_whole &= close(s.report) == 0;
    WK_TRY(status);
    if (!s.is_whole)
        return wk_fail(WK_ERROR_ARGUMENT, "cannot write all of %s", report);
    return s.failed ? wk_fail(WK_ERROR_DEVICE, "%s says what failed", report) : WK_OK;
}

const command survey_command = {
    "survey",
    "check, time and tune a new device, into one report",
    "usage: wavekit survey [FLAGS] FOLDER\n\n"
    "Runs the doctor, checks every algorithm's results, times every candidate of bench's suite, and tunes "
    "it.\n"
    "FOLDER gets report.txt, which must not exist yet, and tuning.txt, if a candidate beat the rules. A "
    "part\n"
    "that fails, crashes or hangs is reported, and the rest still run.\n\n"
    "  -d, --device DEVICE  the one to try (default: WAVEKIT_DEVICE, else the first GPU)\n"
    "      --check          only check the results\n"
    "  -f, --file FILE      problems to time and tune in place of the suite, as for bench\n" HELP_JOBS
    "\nExample:\n  wavekit survey mi300x\n",
    "dCfjT",
    survey,
};
