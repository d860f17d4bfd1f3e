#include "codegen/includes.h"

#include "base/numbers.h"
#include "jit/compiler.h"

static const char *const math_headers[] = {
    [WK_IN_ARITHMETIC] = "arithmetic",   [WK_IN_DIVISION] = "division",
    [WK_IN_EXPONENTIAL] = "exponential", [WK_IN_TRIGONOMETRIC] = "trigonometric",
    [WK_IN_ACTIVATION] = "activation",   [WK_IN_BITS] = "bits",
    [WK_IN_RANDOM] = "random",
};

void wk_write_includes(wk_text *text, const char *algorithm, wk_needs needs) {
    wk_text_put(text, needs & WK_NEEDS_LIBRARY ? "" : WK_WITHOUT_LIBRARY);
    wk_text_printf(text, "#include <kernels/arguments.hpp>\n#include <kernels/%s>\n", algorithm);
    for (int i = 0; i < WK_COUNT(math_headers); i++)
        if (needs >> i & 1)
            wk_text_printf(text, "#include <kernels/math/%s.hpp>\n", math_headers[i]);
    if (needs & WK_NEEDS_BLOCK_ORDER)
        wk_text_put(text, "#include <kernels/block_order.hpp>\n");
    if (needs & WK_NEEDS_PAIRS)
        wk_text_put(text, "#include <kernels/pairs.hpp>\n");
    if (needs & WK_NEEDS_OUTLINE)
        wk_text_put(text, "#include <kernels/platform/outline.hpp>\n");
}
