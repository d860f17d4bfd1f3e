/* What an application plans is what the tuner later reads. */
#include "choose/plan_log.h"

#include <sys/stat.h>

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

enum { HEADING_BYTES = sizeof "wavekit plans 1\n" - 1 };

static void log_length(wk_plan_log *log, int64_t length) {
    const wk_tensor tensors[] = {{"x", NULL, WK_F16, 1, &length}, {"y", NULL, WK_F16, 1, &length}};
    wk_log_request(log, &(wk_request){"y = x", tensors, 2});
}

static void log_in_a_new_process(int64_t length) {
    wk_plan_log log;
    setenv("WAVEKIT_PLAN_LOG", "plans", 1);
    wk_plan_log_open(&log);
    log_length(&log, length);
    wk_plan_log_close(&log);
}

/* The lengths that the log has, as decimal digits in their order. */
static int64_t logged_lengths(void) {
    wk_arena arena = {0};
    const wk_request *requests;
    int count;
    int64_t digits = 0;
    assert_ok(wk_read_requests(&arena, "plans", &requests, &count));
    for (int i = 0; i < count; i++)
        digits = 10 * digits + requests[i].tensors[0].shape[0];
    wk_arena_release(&arena);
    return digits;
}

static off_t log_bytes(void) {
    struct stat about;
    assert_int_equal(stat("plans", &about), 0);
    return about.st_size;
}

/* A crash leaves a write cut short, or the file's end as zeros. */
static void a_tear_anywhere_loses_only_its_line(void **state) {
    (void)state;
    log_in_a_new_process(1);
    const off_t line_bytes = log_bytes() - HEADING_BYTES, first_end = log_bytes() - 1;
    for (int zeros = 0; zeros < 2; zeros++)
        for (off_t kept = 0; kept < first_end + line_bytes; kept++) {
            unlink("plans");
            log_in_a_new_process(1);
            log_in_a_new_process(2);
            assert_true(truncate("plans", kept) == 0 && truncate("plans", kept + zeros) == 0);
            const bool has_first = kept >= first_end + zeros;
            if (has_first)
                assert_int_equal(logged_lengths(), 1);
            log_in_a_new_process(3);
            assert_int_equal(logged_lengths(), has_first ? 13 : 3);
        }
}

static void a_plan_is_written_once_by_all_processes(void **state) {
    (void)state;
    enum { PLANS = 300 };
    wk_plan_log logs[2];
    setenv("WAVEKIT_PLAN_LOG", "plans", 1);
    wk_plan_log_open(&logs[0]);
    wk_plan_log_open(&logs[1]);
    for (int i = 0; i < PLANS; i++)
        log_length(&logs[i % 2], 100 + i);
    const off_t bytes = log_bytes();
    for (int i = 0; i < 2 * PLANS; i++)
        log_length(&logs[i % 2], 100 + i / 2);
    log_in_a_new_process(100);
    assert_int_equal(log_bytes(), bytes);

    assert_int_equal(unlink("plans"), 0);
    log_length(&logs[0], 100);
    assert_int_equal(logged_lengths(), 100);
    assert_int_equal(bytes - HEADING_BYTES, PLANS * (log_bytes() - HEADING_BYTES));
    wk_plan_log_close(&logs[0]);
    wk_plan_log_close(&logs[1]);
}

static void count_lines(wk_log_level level, const char *message, void *count) {
    *(int *)count += level == WK_LOG_WARNING && strstr(message, "plans: it is full");
}

static void a_full_log_stays_as_it_is_and_says_so_once(void **state) {
    (void)state;
    int warnings = 0;
    wk_plan_log log;
    log_in_a_new_process(1);
    assert_int_equal(truncate("plans", WK_MOST_PLAN_LOG_BYTES - 10), 0);
    wk_plan_log_open(&log);
    wk_set_log_callback(WK_LOG_WARNING, count_lines, &warnings);
    log_length(&log, 2);
    log_length(&log, 3);
    wk_set_log_callback(WK_LOG_OFF, NULL, NULL);
    wk_plan_log_close(&log);
    assert_int_equal(warnings, 1);
    assert_int_equal(log_bytes(), WK_MOST_PLAN_LOG_BYTES - 10);
    assert_int_equal(logged_lengths(), 1);
}

static void a_log_with_no_whole_line_is_refused(void **state) {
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
    const struct CMUnitTest tests[] = {
        scratch_test(requests_come_back_once_each),
        scratch_test(a_tear_anywhere_loses_only_its_line),
        scratch_test(a_plan_is_written_once_by_all_processes),
        scratch_test(a_full_log_stays_as_it_is_and_says_so_once),
        scratch_test(a_log_with_no_whole_line_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
