/* What an application plans is what the tuner later reads. */
#include "choose/plan_log.h"

#include "choosing.h"
#include "plan/no_compiler.h"

static void requests_come_back_once_each(void **state) {
    (void)state;
    static _Alignas(16) char memory[64];
    static const char program[] = "y = x * s # \"a\\n\"\t\r\n";
    const int64_t shape[] = {3, 5}, strides[] = {-5, 1};
    const wk_tensor tensors[] = {{"x", memory + 34, WK_F16, 2, shape, strides},
                                 {"s", NULL, WK_F32, 0},
                                 {"y", memory + 34, WK_F16, 2, shape, strides}};
    static const char *const options[] = {NULL, "dynamic=1", NULL, "candidate=1", "batch_invariant=1"};
    wk_context *context;
    setenv("WAVEKIT_PLAN_LOG", "plans", 1);
    assert_ok(open_without_compiler("compile:sm_90", &context));
    for (int i = 0; i < WK_COUNT(options); i++) {
        wk_plan *plan;
        assert_ok(wk_plan_create(context, program, tensors, 3, options[i], &plan));
        wk_plan_destroy(plan);
    }
    wk_context_destroy(context);

    wk_arena arena = {0};
    const wk_request *requests;
    int count;
    assert_ok(wk_read_requests(&arena, "plans", &requests, &count));
    assert_int_equal(count, 2);
    assert_string_equal(requests[0].options, "");
    assert_string_equal(requests[1].options, "dynamic=1");
    assert_string_equal(requests[0].program, program);
    assert_int_equal(requests[0].count, 3);
    const wk_tensor *const read = requests[0].tensors;
    assert_string_equal(read[2].name, "y");
    assert_true(read[0].dtype == WK_F16 && read[0].rank == 2 && read[1].rank == 0 && !read[1].strides);
    assert_memory_equal(read[0].shape, shape, sizeof shape);
    assert_memory_equal(read[0].strides, strides, sizeof strides);
    assert_true(read[0].data == read[2].data && read[0].data != read[1].data);
    assert_int_equal((uintptr_t)read[0].data % 16, 2);
    wk_arena_release(&arena);
}

static void a_damaged_line_is_named(void **state) {
    (void)state;
    static const char *const endings[] = {
        "",
        "\"\tx",
        "\"\tx f17 0 0 [1]",
        "\"\tx f16 0 0 [1",
        "\"\tx f16 0 0 [1] [1,2]",
        "\"\tx f16 -1 0 [1]",
        "\"\tx f16 0 16 [1]",
        "\"\tx f16 0 0 [1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]",
    };
    for (int i = 0; i < WK_COUNT(endings); i++) {
        char text[256];
        snprintf(text, sizeof text, "wavekit plans 1\n\"\"\t\"y = x%s\n", endings[i]);
        write_file("plans", text);
        wk_arena arena = {0};
        const wk_request *requests;
        int count;
        assert_refused(wk_read_requests(&arena, "plans", &requests, &count), WK_ERROR_ARGUMENT,
                       "plans, line 2: expected");
        wk_arena_release(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(requests_come_back_once_each),
                                       scratch_test(a_damaged_line_is_named)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
