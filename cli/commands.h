/* The tool's commands, and what they share. They fail as the library does: a status and wk_last_error(). */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/arena.h"

typedef struct {
    const char *device, *arch, *options, *file, *format, *jobs, *seconds, *log, *merge;
    bool source, json, sweep, check, plan, brief, suite;
    char **words; /* what is left after the flags */
    int word_count;
} arguments;

typedef struct {
    const char *name, *summary, *help;
    const char *flags; /* the letters, in main.c's table, of those that it takes */
    wk_status (*run)(wk_arena *arena, const arguments *given);
} command;

extern const command info_command, explain_command, run_command, bench_command, tune_command, sweep_command,
    doctor_command, survey_command;

/* device.c. As wk_context_create, but with no device named and no GPU it goes on with `cpu`, and says so. */
wk_status open_context(const char *device, wk_context **out);
void print_device(const wk_context *context);

/* description.c. The plan's description, parsed. The caller releases it. */
wk_status describe_plan(const wk_plan *plan, json_t **out);
wk_status print_plan(const wk_plan *plan, bool with_source);

/* A user's text as a JSON string. If it is not UTF-8, each byte past ASCII is spelt \xNN. */
json_t *json_text(const char *text);

#define HELP_DEVICE                                                                                   \
    "  -d, --device DEVICE  hip:N, cuda:N, cpu, cpu:ARCH or compile:ARCH (default: WAVEKIT_DEVICE,\n" \
    "                       else the first GPU, else cpu)\n"
#define HELP_OPTIONS "  -o, --options LIST   the plan's options, as key=value,key=value\n"
#define HELP_JOBS                                                                                         \
    "  -j, --jobs N         processes that compile ahead of the measuring (default: the cores but one)\n" \
    "      --seconds N      start no problem after this long\n"
#define HELP_TENSORS                                                                            \
    "PROGRAM is its text, or @FILE. A TENSOR is one of\n"                                       \
    "  x=data.npy           a file; data.npy:bf16 names a type that NumPy lacks\n"              \
    "  x=f16[8,4096]        a type and a shape, filled with random values; it may go on with\n" \
    "    :order=0,2,3,1       the axes in memory, outermost first\n"                            \
    "    :strides=8192,1      in elements\n"                                                    \
    "    :offset=1            elements past an aligned address\n"                               \
    "    :range=0,1           of the values\n"                                                  \
    "  t=0.7                a scalar\n"                                                         \
    "  y=f32  y=out.npy:f32 an output, whose shape is inferred, as is its type if left out\n"   \
    "Every name that the program assigns and does not read again is an output too.\n"
