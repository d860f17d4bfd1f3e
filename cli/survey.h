/* The parts of wavekit survey. */
#pragma once

#include "commands.h"

/* checks.c */
typedef struct {
    const char *config;  /* a pattern, as for fnmatch: the first candidate that matches is taken */
    const char *problem; /* as a line of a file of problems */
} check;

extern const check checks[];
extern const int check_count;

/* survey_check.c. Runs it, compares every element with the reference, and prints a line. One whose algorithm
 * the device lacks is no failure. */
wk_status run_check(wk_arena *arena, wk_context *context, const check *chosen, bool *is_absent);
