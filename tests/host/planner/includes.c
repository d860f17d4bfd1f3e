/* A kernel includes the header of each function that it calls, and no other. */
#include "jit/compiler.h"
#include "plan/context.h"
#include "planned.h"

static bool is_math(const wk_operator *op) {
    return op->kind == WK_KIND_POINTWISE ? op != &wk_operators[WK_OP_CAST] : op == &wk_operators[WK_OP_PART];
}

/* The compiler is the judge: a using-declaration fails unless that one header declares the name. */
static void every_row_names_the_header_of_its_function(void **state) {
    (void)state;
    wk_context *context;
    assert_ok(wk_context_create("cpu", &context));
    wk_needs done = 0;
    for (const wk_operator *first = wk_operators; first < wk_operators + WK_OP_COUNT; first++) {
        if (done >> first->header & 1)
            continue;
        done |= 1u << first->header;
        wk_arena arena = {0};
        wk_writer writer = {{&arena}};
        for (const wk_operator *op = first; op < wk_operators + WK_OP_COUNT; op++) {
            if (op->header != first->header || !is_math(op))
                continue;
            wk_write(&writer, "    using ");
            wk_write_function(&writer, op);
            wk_write(&writer, ";\n");
        }
        const char *source;
        const wk_kernel *kernel;
        bool compiled;
        assert_ok(wk_finish_kernel(&writer, "arguments.hpp", "names", 64, &source));
        assert_ok(wk_kernel_acquire(context->kernels, source, "names", &kernel, &compiled));
        wk_kernel_release(context->kernels, kernel);
        wk_arena_release(&arena);
    }
    wk_context_destroy(context);
}

static bool reaches(const char *source, const char *header) {
    const wk_header **const reached = test_calloc((size_t)wk_header_count, sizeof(const wk_header *));
    bool found = false;
    for (int i = wk_headers_reached(source, reached); i--;)
        found |= strstr(reached[i]->name, header) != NULL;
    test_free(reached);
    return found;
}

static void a_program_gets_what_it_calls_and_no_more(void **state) {
    (void)state;
    static const struct {
        const char *program;
        wk_dtype dtype;
        bool trigonometric, activation, library;
    } cases[] = {
        {"y = x + 1", WK_F32},
        {"y = sin(x)", WK_F32, .trigonometric = true},
        {"y = asin(x)", WK_F32, .trigonometric = true, .library = true},
        {"y = gelu(x)", WK_F16, .activation = true},
        {"y = softmax(x, axis=1)", WK_F64, .library = true},
        {"y = exp(cast(x, f64))", WK_F32, .library = true},
        {"y = concat([asin(x[:, :100]), gelu(x[:, 100:])], axis=1)", WK_F32, true, true, true},
    };
    for (int i = 0; i < WK_COUNT(cases); i++) {
        planned p;
        planned_start(&p, "gfx942", cases[i].program,
                      TENSORS(TENSOR("x", cases[i].dtype, 8, 256), TENSOR("y", cases[i].dtype, 8, 256)),
                      NULL);
        const char *const source = planned_steps(&p).steps[0].source;
        if (reaches(source, "trigonometric") != cases[i].trigonometric ||
            reaches(source, "activation") != cases[i].activation ||
            !strstr(source, WK_WITHOUT_LIBRARY) != cases[i].library)
            fail_msg("%s gives\n%s", cases[i].program, source);
        planned_end(&p);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_names_the_header_of_its_function),
        cmocka_unit_test(a_program_gets_what_it_calls_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
