/* What the targets share: planning that may refuse its input, but only with a message. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "plan/no_compiler.h"

/* One of several architectures, with no compiles. */
static inline wk_context *context_for(unsigned choice) {
    static const char *const devices[] = {"compile:sm_90", "compile:gfx942", "compile:gfx1100"};
    static wk_context *contexts[sizeof devices / sizeof *devices];
    choice %= sizeof devices / sizeof *devices;
    if (!contexts[choice] && open_without_compiler(devices[choice], &contexts[choice]) != WK_OK)
        abort();
    return contexts[choice];
}

static inline void try_planning(wk_context *context, const char *program, const wk_tensor *tensors,
                                size_t count, const char *options) {
    wk_plan *plan;
    wk_set_error("%s", "");
    if (wk_plan_create(context, program, tensors, count, options, &plan) != WK_OK) {
        if (plan || !*wk_last_error())
            abort();
        return;
    }
    if (!strstr(wk_plan_describe(plan), "\"kernels\""))
        abort();
    /* These two refusals are the library's own faults. */
    if (wk_plan_prepare_resizing(plan) != WK_OK &&
        (strstr(wk_last_error(), "has no formula") || strstr(wk_last_error(), "no tensor determines"))) {
        fprintf(stderr, "%s\n%s\n", program, wk_last_error());
        abort();
    }
    wk_plan_destroy(plan);
}
