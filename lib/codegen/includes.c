#include "codegen/includes.h"

#include <string.h>

#include "base/numbers.h"
#include "jit/compiler.h"
#include "program/operators.h"

static const char *const math_headers[] = {
    [WK_IN_ARITHMETIC] = "arithmetic",   [WK_IN_DIVISION] = "division",
    [WK_IN_EXPONENTIAL] = "exponential", [WK_IN_TRIGONOMETRIC] = "trigonometric",
    [WK_IN_ACTIVATION] = "activation",   [WK_IN_BITS] = "bits",
};

/* The operator whose device function is called at `call`, or NULL. */
static const wk_operator *called_at(const char *call) {
    const size_t length = strcspn(call, "<(");
    for (const wk_operator *op = wk_operators; op < wk_operators + WK_OP_COUNT; op++)
        if (op->kind != WK_KIND_REDUCTION && op->device_function &&
            strncmp(op->device_function, call, length) == 0 && !op->device_function[length])
            return op;
    return NULL;
}

void wk_write_includes(wk_text *text, const char *algorithm, const char *statements) {
    static const char math[] = "math::";
    bool used[WK_COUNT(math_headers)] = {0}, calls_library = strstr(statements, "f64");
    for (const char *at = strstr(statements, math); at; at = strstr(at + 1, math)) {
        const wk_operator *const op = called_at(at + strlen(math));
        if (op) {
            used[op->header] = true;
            calls_library |= op->calls_library;
        }
    }

    wk_text_put(text, calls_library ? "" : WK_WITHOUT_LIBRARY);
    wk_text_printf(text, "#include <kernels/arguments.hpp>\n#include <kernels/%s>\n", algorithm);
    for (int i = 0; i < WK_COUNT(math_headers); i++)
        if (used[i])
            wk_text_printf(text, "#include <kernels/math/%s.hpp>\n", math_headers[i]);
    if (strstr(statements, "in_pairs("))
        wk_text_put(text, "#include <kernels/pairs.hpp>\n");
}
