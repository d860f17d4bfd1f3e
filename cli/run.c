/* wavekit run: a program on .npy files. */
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "commands.h"
#include "elements.h"
#include "problem.h"
#include "program/diagnostics.h"
#include "reference.h"

/* As in NumPy, a long axis shows only its ends. */
enum { EDGE_ITEMS = 3, WHOLE_ITEMS = 10, MOST_PRINTED = 1000 };

static void print_element(const char *element, wk_dtype dtype) {
    const wk_constant value = wk_element_load(element, dtype);
    if (wk_dtypes[dtype].is_float)
        printf("%.*g", dtype == WK_F64 ? 15 : dtype == WK_F32 ? 7 : 4, value.real);
    else if (dtype == WK_U64)
        printf("%" PRIu64, (uint64_t)value.integer);
    else
        printf("%" PRId64, value.integer);
}

/* `*budget` is the number of elements that may still be printed. */
static void print_values(const given_tensor *o, const char *first, int axis, int *budget) {
    if (axis == o->shape.count) {
        print_element(first, o->dtype);
        --*budget;
        return;
    }
    const int64_t length = o->shape.at[axis];
    putchar('[');
    for (int64_t i = 0; i < length; i++) {
        if (i && axis == o->shape.count - 1)
            printf(", ");
        else if (i)
            printf(",\n%*s", axis + 1, "");
        if (*budget <= 0 || (length > WHOLE_ITEMS && i == EDGE_ITEMS)) {
            printf("...");
            i = *budget <= 0 ? length : length - EDGE_ITEMS - 1;
        } else {
            print_values(o, first + i * o->strides.at[axis] * (int64_t)wk_dtype_size(o->dtype), axis + 1,
                         budget);
        }
    }
    putchar(']');
}

/* Where a file is, whatever path leads there: its own inode, or its folder's and its name if it is yet to be
 * made. */
typedef struct {
    struct stat inode;
    const char *name; /* NULL for what is not a plain file, such as /dev/null, or cannot be made */
} file_place;

static file_place place_of(const char *path) {
    file_place place = {.name = NULL};
    char folder[PATH_MAX];
    const char *const slash = strrchr(path, '/');
    snprintf(folder, sizeof folder, "%s", path);
    if (stat(path, &place.inode) == 0)
        place.name = S_ISREG(place.inode.st_mode) ? "" : NULL;
    else if (stat(dirname(folder), &place.inode) == 0)
        place.name = slash ? slash + 1 : path;
    return place;
}

static wk_status check_files_differ(wk_arena *arena, const problem *p) {
    file_place *places;
    WK_NEW(arena, places, (size_t)p->count);
    for (int i = 0; i < p->count; i++) {
        const given_tensor *const o = &p->operands[i];
        if (o->is_output && o->path)
            places[i] = place_of(o->path);
        for (int j = 0; places[i].name && j < i; j++)
            if (places[j].name && places[j].inode.st_dev == places[i].inode.st_dev &&
                places[j].inode.st_ino == places[i].inode.st_ino &&
                strcmp(places[j].name, places[i].name) == 0)
                return wk_fail(WK_ERROR_ARGUMENT, "the outputs '%s' and '%s' would both be written to %s",
                               p->operands[j].name, o->name, o->path);
    }
    return WK_OK;
}

static wk_status deliver(const given_tensor *o, const char *first) {
    if (o->path)
        WK_TRY(npy_write(o, first));
    printf("%s: %s %s%s%s\n", o->name, wk_dtype_name(o->dtype),
           wk_format_shape(o->shape.at, o->shape.count).text, o->path ? " written to " : "",
           o->path ? o->path : "");
    if (!o->path && o->bytes) {
        print_values(o, first, 0, &(int){MOST_PRINTED});
        putchar('\n');
    }
    return WK_OK;
}

static wk_status check(wk_arena *arena, const problem *p, void *const *results) {
    void **before;
    wk_expectation expectation;
    WK_TRY(problem_host_data(arena, p, &before));
    WK_TRY(wk_reference_expect(arena, &p->graph, before, WK_EVERY_ELEMENT, &expectation));
    if (!wk_reference_agrees(&expectation, results))
        return WK_ERROR_DEVICE;
    printf("checked: %zu elements agree with the reference, and %zu could be anything within its accuracy\n",
           expectation.count, expectation.undecided);
    return WK_OK;
}

typedef struct {
    wk_context *context;
    wk_plan *plan;
    void *set;
} resources;

static wk_status run_with(resources *held, wk_arena *arena, const arguments *given) {
    problem p;
    void **results;
    WK_TRY(problem_parse(arena, given->words, given->word_count, &p));
    WK_TRY(check_files_differ(arena, &p));
    WK_TRY(open_context(given->device, &held->context));
    WK_TRY(problem_plan(&p, held->context, given->options, &held->plan));
    if (given->plan) {
        WK_TRY(print_plan(held->plan, false));
        putchar('\n');
    }
    WK_TRY(wk_alloc(held->context, p.set_bytes, &held->set));
    WK_TRY(problem_fill(arena, &p));
    WK_TRY(problem_upload(&p, held->context, held->set, false));
    WK_TRY(problem_run(&p, held->plan, held->set, NULL));
    WK_TRY(problem_download(arena, &p, held->context, held->set, &results));
    for (int i = 0; i < p.count; i++)
        if (p.operands[i].is_output)
            WK_TRY(deliver(&p.operands[i], results[i]));
    return given->check ? check(arena, &p, results) : WK_OK;
}

static wk_status run(wk_arena *arena, const arguments *given) {
    resources held = {0};
    const wk_status status = run_with(&held, arena, given);
    wk_free(held.context, held.set);
    wk_plan_destroy(held.plan);
    wk_context_destroy(held.context);
    return status;
}

const command run_command = {
    "run",
    "run a program on .npy files",
    "usage: wavekit run [FLAGS] PROGRAM TENSOR...\n\n"
    "Runs the program once. An output goes to its file, or else is printed.\n\n" HELP_DEVICE HELP_OPTIONS
    "      --plan           show the plan first\n"
    "      --check          compare every element with a plain interpreter's\n\n" HELP_TENSORS
    "\nExample:\n  wavekit run \"y = softmax(x, axis=-1)\" x=x.npy y=out.npy\n",
    "doPC",
    run,
};
