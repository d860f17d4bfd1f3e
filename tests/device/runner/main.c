/* wavekit-device-test: the command line, and the worker processes that keep one case's crash from hiding
 * the others. */
#include <fts.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runner.h"

enum { EXIT_USAGE = 2, EXIT_SKIPPED = 77, DEFAULT_TIMEOUT_SECONDS = 120 };

static const char usage[] =
    "usage: wavekit-device-test [options] FILE_OR_FOLDER...\n"
    "Runs the cases of each file, and of each .cpp file under a folder. See kernels/test.hpp.\n"
    "  --device D    cpu (the default), cpu:ARCH, auto, cuda:N, hip:N, or compile:ARCH to compile only\n"
    "  --filter TEXT only the cases whose name, file/case<variant>, contains the text\n"
    "  --list        print the names, and run nothing\n"
    "  --verbose     print the cases that pass, too\n"
    "  --debug       turn on WK_ASSERT on a GPU\n"
    "  --timeout S   fail a case or a compile after so many seconds (default 120; 0: never)\n"
    "  --no-fork     stay in one process, for a debugger or a sanitizer\n"
    "Exits with 0 if all passed, 1 if any failed or none ran, and 77 if the device is not there.\n";

static void blame_worker(const char *path, int ending, run_progress *progress) {
    printf("FAIL %s\n", *progress->running ? progress->running : path);
    if (WIFSIGNALED(ending))
        printf("  %s\n", WTERMSIG(ending) == SIGALRM ? "timed out" : strsignal(WTERMSIG(ending)));
    else
        printf("  the process exited with status %d\n", WEXITSTATUS(ending));
    progress->failed++;
    progress->file_finished = !*progress->running;
    progress->running[0] = '\0';
}

/* A GPU that has faulted is lost to its process, so only workers open a device. */
static void run_in_worker(const char *path, const run_options *options, run_progress *progress) {
    const pid_t worker = fork();
    if (worker == 0) {
        run_file(path, options, progress);
        exit(EXIT_SUCCESS);
    }
    int ending;
    if (worker < 0 || waitpid(worker, &ending, 0) < 0) {
        perror("wavekit-device-test: cannot run a worker");
        exit(EXIT_FAILURE);
    }
    if (ending != 0)
        blame_worker(path, ending, progress);
}

static int by_name(const FTSENT **a, const FTSENT **b) { return strcmp((*a)->fts_name, (*b)->fts_name); }

static bool is_test_file(const FTSENT *entry) {
    if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP)
        return false;
    const char *const suffix = strrchr(entry->fts_name, '.');
    return entry->fts_level == FTS_ROOTLEVEL || (suffix && strcmp(suffix, ".cpp") == 0);
}

static bool run_all(char *const *paths, const run_options *options, bool forks, run_progress *progress) {
    FTS *const tree = fts_open(paths, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree)
        return false;
    for (const FTSENT *entry; !progress->no_device && (entry = fts_read(tree));) {
        progress->next_case = 0;
        progress->file_finished = !is_test_file(entry);
        while (!progress->file_finished)
            (forks ? run_in_worker : run_file)(entry->fts_path, options, progress);
    }
    fts_close(tree);
    return true;
}

static bool parse_seconds(const char *text, unsigned *out) {
    const size_t digits = strspn(text, "0123456789");
    *out = (unsigned)strtoul(text, NULL, 10);
    return digits > 0 && digits < 10 && text[digits] == '\0';
}

static bool parse_options(int argc, char **argv, run_options *options, bool *forks) {
    static const struct option known[] = {
        {"device", required_argument, NULL, 'd'},
        {"filter", required_argument, NULL, 'f'},
        {"timeout", required_argument, NULL, 't'},
        {"list", no_argument, NULL, 'l'},
        {"verbose", no_argument, NULL, 'v'},
        {"debug", no_argument, NULL, 'g'},
        {"no-fork", no_argument, NULL, 'n'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int letter; (letter = getopt_long(argc, argv, "hv", known, NULL)) != -1;)
        switch (letter) {
        case 'd': options->device = optarg; break;
        case 'f': options->filter = optarg; break;
        case 'l': options->list = true; break;
        case 'v': options->verbose = true; break;
        case 'g': options->debug = true; break;
        case 'n': *forks = false; break;
        case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
        case 't':
            if (parse_seconds(optarg, &options->timeout_seconds))
                break;
            fprintf(stderr, "wavekit-device-test: '%s' is not a number of seconds\n", optarg);
            return false;
        default: return false;
        }
    return optind < argc;
}

int main(int argc, char **argv) {
    run_options options = {.device = "cpu", .timeout_seconds = DEFAULT_TIMEOUT_SECONDS};
    bool forks = true;
    if (!parse_options(argc, argv, &options, &forks)) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0); /* so that a worker inherits no output, and loses none */
    run_progress *const progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED || !run_all(argv + optind, &options, forks, progress)) {
        perror("wavekit-device-test");
        return EXIT_FAILURE;
    }
    if (progress->no_device)
        return EXIT_SKIPPED;
    if (options.list)
        return progress->failed ? EXIT_FAILURE : EXIT_SUCCESS;
    if (progress->skipped)
        printf("%d skipped, which %s cannot run\n", progress->skipped, options.device);
    printf("%d passed, %d failed\n", progress->passed, progress->failed);
    return progress->failed == 0 && progress->passed + progress->skipped > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
