/* The wavekit tool: finds the command, reads its flags, and reports its failure. */
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"

enum { EXIT_USAGE = 2 };

static const command *const commands[] = {&info_command,   &explain_command, &run_command,
                                          &bench_command,  &tune_command,    &sweep_command,
                                          &doctor_command, &survey_command,  NULL};

static const struct option flags[] = {
    {"help", no_argument, NULL, 'h'},          {"device", required_argument, NULL, 'd'},
    {"arch", required_argument, NULL, 'a'},    {"options", required_argument, NULL, 'o'},
    {"file", required_argument, NULL, 'f'},    {"format", required_argument, NULL, 'F'},
    {"source", no_argument, NULL, 'S'},        {"json", no_argument, NULL, 'J'},
    {"sweep", no_argument, NULL, 'W'},         {"check", no_argument, NULL, 'C'},
    {"plan", no_argument, NULL, 'P'},          {"jobs", required_argument, NULL, 'j'},
    {"seconds", required_argument, NULL, 'T'}, {"log", required_argument, NULL, 'L'},
    {"merge", required_argument, NULL, 'M'},   {"brief", no_argument, NULL, 'B'},
    {"suite", no_argument, NULL, 'U'},         {0},
};

static void print_usage(FILE *to) {
    fputs("usage: wavekit COMMAND [FLAGS] [ARGUMENTS]\n\nMemory-bound tensor operators for AMD and NVIDIA "
          "GPUs.\n\n",
          to);
    for (int i = 0; commands[i]; i++)
        fprintf(to, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'wavekit COMMAND --help' says more, and 'wavekit --version' gives the version.\n", to);
}

static void set_flag(arguments *given, int letter, const char *value) {
    switch (letter) {
    case 'd': given->device = value; break;
    case 'a': given->arch = value; break;
    case 'o': given->options = value; break;
    case 'f': given->file = value; break;
    case 'F': given->format = value; break;
    case 'j': given->jobs = value; break;
    case 'T': given->seconds = value; break;
    case 'L': given->log = value; break;
    case 'M': given->merge = value; break;
    case 'B': given->brief = true; break;
    case 'U': given->suite = true; break;
    case 'S': given->source = true; break;
    case 'J': given->json = true; break;
    case 'W': given->sweep = true; break;
    case 'C': given->check = true; break;
    default: given->plan = true;
    }
}

static const char *flag_name(int letter) {
    const struct option *flag = flags;
    while (flag->val != letter)
        flag++;
    return flag->name;
}

/* `argv` starts at the command's name. */
static int start(const command *chosen, int argc, char **argv) {
    arguments given = {0};
    for (int letter; (letter = getopt_long(argc, argv, "hd:a:o:f:j:", flags, NULL)) != -1;) {
        if (letter == 'h')
            return fputs(chosen->help, stdout) < 0;
        if (!strchr(chosen->flags, letter)) {
            if (letter != '?') /* which getopt has reported */
                fprintf(stderr, "wavekit: %s does not take --%s\n", chosen->name, flag_name(letter));
            fprintf(stderr, "wavekit: see 'wavekit %s --help'\n", chosen->name);
            return EXIT_USAGE;
        }
        set_flag(&given, letter, optarg);
    }
    given.words = argv + optind;
    given.word_count = argc - optind;

    signal(SIGXFSZ, SIG_IGN); /* so that a file past the size limit fails as on a full disk */
    wk_arena arena = {0};
    wk_status status = chosen->run(&arena, &given);
    wk_arena_release(&arena);
    if (status == WK_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = wk_fail(WK_ERROR_ARGUMENT, "cannot write to standard output: %s", strerror(errno));
    if (status != WK_OK)
        fprintf(stderr, "wavekit: %s\n", wk_last_error());
    return status == WK_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    const char *const first = argc > 1 ? argv[1] : "";
    for (int i = 0; commands[i]; i++)
        if (strcmp(first, commands[i]->name) == 0)
            return start(commands[i], argc - 1, argv + 1);
    if (strcmp(first, "--version") == 0)
        return printf("wavekit %s\n", wk_version()) < 0;
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (argc > 1)
        fprintf(stderr, "wavekit: unknown command '%s'\n", first);
    print_usage(stderr);
    return EXIT_USAGE;
}
