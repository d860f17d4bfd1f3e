/* For tests of who chooses: a scratch folder with the store in it, and a look at a plan's choice. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "choose/stage_key.h"
#include "plan/plan.h"
#include "testing.h"

static char scratch_folder[] = "choosing-XXXXXX";

static inline int enter_scratch_folder(void **state) {
    (void)state;
    return !mkdtemp(scratch_folder) || chdir(scratch_folder) || setenv("WAVEKIT_TUNING_FILE", "store", 1) ||
           setenv("WAVEKIT_PICKER", "0", 1) || unsetenv("WAVEKIT_PLAN_LOG");
}

static inline int empty_scratch_folder(void **state) {
    (void)state;
    static const char *const files[] = {"store", "store.lock", "other", "plans"};
    for (int i = 0; i < WK_COUNT(files); i++)
        unlink(files[i]);
    return 0;
}

static inline int leave_scratch_folder(void **state) {
    return empty_scratch_folder(state) || chdir("..") || rmdir(scratch_folder);
}

#define scratch_test(name) cmocka_unit_test_teardown(name, empty_scratch_folder)

static inline void write_file(const char *path, const char *text) {
    FILE *const file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* Until the next call. */
static inline const char *file_text(const char *path) {
    static char text[1 << 14];
    FILE *const file = fopen(path, "r");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

typedef struct {
    wk_chooser by;
    int index;
    char config[128];
    uint64_t key;
} choice_made;

/* `program` takes an f32 x of rows by columns to a y that is as large, or has one column if it starts "y =
 * sum". */
typedef struct {
    const char *program;
    int64_t rows, columns;
} matrix_problem;

#define TENSORS_OF(p)                                                               \
    (wk_tensor[]) {                                                                 \
        {"x", NULL, WK_F32, 2, (int64_t[]){(p).rows, (p).columns}}, {               \
            "y", NULL, WK_F32, 2, (int64_t[]) {                                     \
                (p).rows, strncmp((p).program, "y = sum", 7) == 0 ? 1 : (p).columns \
            }                                                                       \
        }                                                                           \
    }

static inline choice_made choice_for(wk_context *context, matrix_problem p, const char *options) {
    wk_plan *plan;
    assert_ok(wk_plan_create(context, p.program, TENSORS_OF(p), 2, options, &plan));
    const wk_choice *const choice = &plan->variants->choices[0];
    const wk_problem problem = wk_problem_of(plan, plan->variants, 0);
    choice_made made = {choice->by, choice->chosen, .key = wk_stage_key(&problem)};
    char described[64];
    snprintf(made.config, sizeof made.config, "%s", choice->candidates[choice->chosen].name);
    snprintf(described, sizeof described, "\"chosen_by\": \"%s\"", wk_chooser_name(made.by));
    assert_non_null(strstr(wk_plan_describe(plan), described));
    wk_plan_destroy(plan);
    return made;
}

static inline void store_choice(wk_context *context, uint64_t key, const char *config) {
    wk_store *const store = &context->experience.store;
    assert_ok(wk_store_add(store, &(wk_tuned){store->device, key, config}, 1));
}
