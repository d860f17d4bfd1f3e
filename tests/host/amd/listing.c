#include "listing.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "testing.h"

/* Runs a program with its standard output in a file, and fails the test unless it succeeds. */
static void run_tool(const char *const *arguments, const char *output_path) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output_path, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    pid_t child;
    int ending = -1;
    if (posix_spawn(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ) == 0)
        waitpid(child, &ending, 0);
    posix_spawn_file_actions_destroy(&actions);
    if (ending != 0)
        fail_msg("%s failed", arguments[0]);
}

static void read_note(const char *line, const char *name, int *out) {
    const char *const found = strstr(line, name);
    if (found)
        *out = (int)strtol(found + strlen(name), NULL, 10);
}

/* "\ts_cbranch_execz 12    // 000000001640: BFA5000C <entry+0x74>" */
static void read_instruction(const char *line, listing *code, unsigned long *start) {
    const char *const comment = strstr(line, "// "), *const target = strstr(line, "+0x");
    if (line[0] != '\t' || !comment)
        return;
    code->instructions = test_realloc(code->instructions, ((size_t)code->count + 1) * sizeof(instruction));
    instruction *const added = &code->instructions[code->count++];
    int length = (int)(comment - line) - 1;
    while (length && line[length] == ' ')
        length--;
    snprintf(added->text, sizeof added->text, "%.*s", length, line + 1);
    const unsigned long address = strtoul(comment + 3, NULL, 16);
    *start = code->count == 1 ? address : *start;
    added->address = address - *start;
    added->target = target ? strtoul(target + 1, NULL, 16) : ULONG_MAX;
}

static FILE *output_of(const char *tool, const char *option, const char *code_path) {
    char text_path[PATH_MAX];
    snprintf(text_path, sizeof text_path, "%s.txt", code_path);
    run_tool((const char *[]){tool, option, code_path, NULL}, text_path);
    FILE *const text = fopen(text_path, "r");
    assert_non_null(text);
    return text;
}

listing disassemble(const char *objdump, const char *readelf, const char *code_path) {
    listing code = {.static_lds_bytes = -1, .scratch_bytes = -1};
    char line[512];
    unsigned long start = 0;
    FILE *text = output_of(objdump, "--disassemble", code_path);
    while (fgets(line, sizeof line, text))
        read_instruction(line, &code, &start);
    fclose(text);

    text = output_of(readelf, "--notes", code_path);
    while (fgets(line, sizeof line, text)) {
        read_note(line, ".group_segment_fixed_size:", &code.static_lds_bytes);
        read_note(line, ".private_segment_fixed_size:", &code.scratch_bytes);
    }
    fclose(text);
    if (find(&code, "s_endpgm*", 0) < 0 || code.static_lds_bytes < 0 || code.scratch_bytes < 0)
        fail_msg("%s holds no whole kernel", code_path);
    return code;
}

bool matches(const instruction *candidate, const char *pattern) {
    for (const char *at = pattern;; at++) {
        char one[64];
        const int length = (int)strcspn(at, "|");
        snprintf(one, sizeof one, "%.*s", length, at);
        if (fnmatch(one, candidate->text, 0) == 0)
            return true;
        at += length;
        if (!*at)
            return false;
    }
}

int find(const listing *code, const char *pattern, int first) {
    for (int i = first; i < code->count; i++)
        if (matches(&code->instructions[i], pattern))
            return i;
    return -1;
}

int count_matches(const listing *code, const char *pattern) { return longest_run(code, pattern, ""); }

/* Marks all that can run after instruction `from`. */
static void mark_later(const listing *code, int from, bool *later) {
    for (int i = from; !matches(&code->instructions[i], "s_endpgm*"); later[++i] = true) {
        for (int to = 0; code->instructions[i].target != ULONG_MAX && to < code->count; to++) {
            if (code->instructions[to].address == code->instructions[i].target && !later[to]) {
                later[to] = true;
                mark_later(code, to, later);
            }
        }
        if (matches(&code->instructions[i], "s_branch *") || i + 1 == code->count || later[i + 1])
            return;
    }
}

bool occurs_in_loop(const listing *code, const char *pattern) {
    bool repeats = false;
    for (int i = find(code, pattern, 0); i >= 0 && !repeats; i = find(code, pattern, i + 1)) {
        bool *const later = test_calloc((size_t)code->count, sizeof(bool));
        mark_later(code, i, later);
        repeats = later[i];
        test_free(later);
    }
    return repeats;
}

int count_in_order(const listing *code, const char *const *patterns, int count) {
    bool *reached = test_calloc((size_t)code->count, sizeof(bool));
    mark_later(code, 0, reached);
    int met = 0;
    for (bool any = true; any && met < count; met += any) {
        bool *const later = test_calloc((size_t)code->count, sizeof(bool));
        any = false;
        for (int i = find(code, patterns[met], 0); i >= 0; i = find(code, patterns[met], i + 1)) {
            any |= reached[i];
            if (reached[i])
                mark_later(code, i, later);
        }
        test_free(reached);
        reached = later;
    }
    test_free(reached);
    return met;
}

int longest_run(const listing *code, const char *pattern, const char *interruption) {
    int longest = 0, length = 0;
    for (int i = 0; i < code->count; i++) {
        const instruction *const next = &code->instructions[i];
        length = matches(next, interruption) ? 0 : length + matches(next, pattern);
        longest = length > longest ? length : longest;
    }
    return longest;
}
