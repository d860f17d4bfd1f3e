/* The headers, the shared library and the tool still have all that released.inc lists. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include <wavekit_dlpack.h>

#include "testing.h"

typedef struct {
    enum { FACT, SYMBOL, PLAN_OPTION, TOOL_FLAG } kind;
    const char *name;
    int holds;           /* of a fact */
    const char *command; /* of a flag */
} promise;

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define HAS_TYPE(value, type) __builtin_types_compatible_p(__typeof__(value), type)
#define FUNCTION(result, name, parameters) \
    {FACT, "the type of " #name, HAS_TYPE(name, result parameters)}, {SYMBOL, #name},
#define CALLBACK(result, name, parameters) {FACT, "the type " #name, HAS_TYPE(name, result(*) parameters)},
#define MEMBER(owner, name, type, offset) \
    {FACT, #owner "." #name, HAS_TYPE(((owner *)0)->name, type) && offsetof(owner, name) == (offset)},
/* NOLINTEND(bugprone-macro-parentheses) */
#define SIZE(type, bytes) {FACT, "the size of " #type, sizeof(type) == (bytes)},
#define VALUE(name, value) {FACT, "the value of " #name, (name) == (value)},
#define LIMIT(name, value) {FACT, "the limit " #name, (name) >= (value)},
#define OPTION(text) {PLAN_OPTION, text},
#define FLAG(command, flag) {TOOL_FLAG, flag, 0, command},

static const promise promises[] = {
#include "released.inc"
};

#define EACH_PROMISE(of_kind)                                                          \
    for (const promise *p = promises; p < promises + sizeof promises / sizeof *p; p++) \
        if (p->kind == (of_kind))

static void types_layouts_and_values_are_unchanged(void **state) {
    (void)state;
    if (sizeof(void *) != 8)
        skip();
    EACH_PROMISE(FACT) {
        if (!p->holds)
            fail_msg("%s has changed", p->name);
    }
}

static void every_function_is_exported(void **state) {
    (void)state;
    EACH_PROMISE(SYMBOL) {
        if (!dlsym(RTLD_DEFAULT, p->name))
            fail_msg("%s is gone", p->name);
    }
}

static void every_option_is_taken(void **state) {
    (void)state;
    const wk_tensor tensors[] = {{"x", NULL, WK_F32}, {"y", NULL, WK_F32}};
    wk_context *context;
    assert_ok(wk_context_create("cpu", &context));
    EACH_PROMISE(PLAN_OPTION) {
        wk_plan *plan;
        assert_ok(wk_plan_create(context, "y = x", tensors, 2, p->name, &plan));
        wk_plan_destroy(plan);
    }
    wk_context_destroy(context);
}

/* A command reads its flags in order, so it reaches --help only if it takes the one before. */
static void every_flag_is_taken(void **state) {
    (void)state;
    EACH_PROMISE(TOOL_FLAG) {
        char line[256];
        snprintf(line, sizeof line, "\"$WAVEKIT_TOOL\" %s %s --help >/dev/null", p->command, p->name);
        if (system(line) != 0)
            fail_msg("'wavekit %s' no longer takes %s", p->command, p->name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_layouts_and_values_are_unchanged),
        cmocka_unit_test(every_function_is_exported),
        cmocka_unit_test(every_option_is_taken),
        cmocka_unit_test(every_flag_is_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
