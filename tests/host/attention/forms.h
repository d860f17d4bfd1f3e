/* Programs with their tensors, in tables that end with an empty row. */
#pragma once

#include "../plan/job.h"

typedef struct {
    const char *name, *program;
    wk_tensor tensors[MOST_JOB_TENSORS];
} form;

/* Ways to write attention, each of which is one kernel; and programs that only look like it. */
extern const form attention_forms[], other_forms[];

const form *form_named(const char *name);
size_t tensor_count(const form *of);

/* Runs it twice, as the second run meets what the first left, and checks both against the reference. */
void check_form(wk_context *context, const form *of, const char *options, int shift);
