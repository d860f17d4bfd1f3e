/* A kernel includes the header of each function that it calls, and no other. */
#include <stdio.h>

#include "base/numbers.h"
#include "codegen/includes.h"
#include "jit/compiler.h"
#include "program/operators.h"
#include "testing.h"

static const char *includes_for(wk_arena *arena, const char *statements) {
    wk_text text = {arena};
    const char *lines;
    wk_write_includes(&text, "pointwise.hpp", statements);
    assert_ok(wk_text_finish(&text, &lines));
    return lines;
}

/* As a definition, a using-declaration, or a macro's argument. */
static bool declares(const wk_header *header, const char *function) {
    static const char *const forms[] = {"T %s(", "f32 %s(", "bool %s(", "auto %s(", "::%s;", "ROUNDING(%s)"};
    for (int i = 0; i < WK_COUNT(forms); i++) {
        char form[64];
        snprintf(form, sizeof form, forms[i], function);
        if (strstr(header->text, form))
            return true;
    }
    return false;
}

static void every_function_is_reached(void **state) {
    (void)state;
    wk_arena arena = {0};
    const wk_header **const reached = test_calloc((size_t)wk_header_count, sizeof(const wk_header *));
    for (const wk_operator *op = wk_operators; op < wk_operators + WK_OP_COUNT; op++) {
        if (op->kind != WK_KIND_POINTWISE || op == &wk_operators[WK_OP_CAST])
            continue;
        char call[64];
        snprintf(call, sizeof call, "math::%s(x0)", op->device_function);
        bool found = false;
        for (int i = wk_headers_reached(includes_for(&arena, call), reached); i--;)
            found |= strstr(reached[i]->name, "/math/") && declares(reached[i], op->device_function);
        if (!found)
            fail_msg("the row of %s names the wrong header", op->name);
    }
    test_free(reached);
    wk_arena_release(&arena);
}

static void nothing_else_is_included(void **state) {
    (void)state;
    wk_arena arena = {0};
    assert_string_equal(includes_for(&arena, "math::sin(x0)"), WK_WITHOUT_LIBRARY
                        "#include <kernels/arguments.hpp>\n#include <kernels/pointwise.hpp>\n"
                        "#include <kernels/math/trigonometric.hpp>\n");
    assert_null(strstr(includes_for(&arena, "math::sinh(x0)"), WK_WITHOUT_LIBRARY));
    assert_null(strstr(includes_for(&arena, "const f64 v1 = math::sin(x0)"), WK_WITHOUT_LIBRARY));
    wk_arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_function_is_reached),
        cmocka_unit_test(nothing_else_is_included),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
