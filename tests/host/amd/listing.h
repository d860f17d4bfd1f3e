/* A kernel's machine code, as llvm-objdump prints it. Patterns are those of fnmatch, with '|' between
 * alternatives, and match a whole instruction. */
#pragma once

#include <stdbool.h>

typedef struct {
    char text[160];
    unsigned long address, target; /* from the kernel's start; only a branch has a target */
} instruction;

typedef struct {
    int count;
    instruction *instructions;
    int static_lds_bytes, scratch_bytes; /* from the code object's notes */
} listing;

listing disassemble(const char *objdump, const char *readelf, const char *code_path);

bool matches(const instruction *candidate, const char *pattern);

/* The first match from instruction `first` on, or -1. */
int find(const listing *code, const char *pattern, int first);
int count_matches(const listing *code, const char *pattern);
bool occurs_in_loop(const listing *code, const char *pattern);

/* How many of the patterns, from the first on, one path through the kernel meets in their order. */
int count_in_order(const listing *code, const char *const *patterns, int count);

/* The most matches that follow each other with no match of `interruption` between them. */
int longest_run(const listing *code, const char *pattern, const char *interruption);
