/* The calls that need no device: inference, names and logging. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/numbers.h"
#include "tensors.h"
#include "testing.h"

static void shapes_are_inferred(void **state) {
    (void)state;
    const char *const program = "m = max(x, axis=-1); y = concat([x - m, w], axis=0); k = 2";
    wk_inferred results[] = {{"y"}, {"m"}, {"k"}};
    assert_ok(wk_infer(program, TENSORS(TENSOR("x", WK_F16, 4, 6), TENSOR("w", WK_F16, 1, 6)), results, 3));
    assert_true(results[0].rank == 2 && results[0].shape[0] == 5 && results[0].shape[1] == 6);
    assert_true(results[1].rank == 2 && results[1].shape[0] == 4 && results[1].shape[1] == 1);
    assert_true(results[2].rank == 0 && results[2].dtype == WK_I32);
    assert_refused(wk_infer("t = x", TENSORS(SCALAR("x", WK_F32)), results, 1), WK_ERROR_PROGRAM,
                   "does not assign 'y'");
    assert_refused(wk_infer("y = z", TENSORS(SCALAR("x", WK_F32)), results, 1), WK_ERROR_PROGRAM,
                   "unknown name 'z'");
    assert_refused(wk_infer("y = 1", NULL, 0, &(wk_inferred){0}, 1), WK_ERROR_ARGUMENT, "no name");
}

static void types_are_suggested(void **state) {
    (void)state;
    static const struct {
        const char *program;
        wk_dtype a, b, suggested;
    } cases[] = {
        {"y = softmax(a * 0.5 + b)", WK_BF16, WK_BF16, WK_BF16},
        {"y = a + b", WK_F16, WK_BF16, WK_F32},
        {"y = a + b", WK_U8, WK_U8, WK_I32},
        {"y = a * b", WK_F8E4M3, WK_F8E4M3, WK_F32},
        {"y = where(a, b, -inf)", WK_BOOL, WK_F16, WK_F16},
        {"y = concat([a, b])", WK_U8, WK_U8, WK_U8},
        {"y = take(a, b)", WK_I8, WK_I32, WK_I8},
        {"y = cast(a + b, f32)", WK_F16, WK_F16, WK_F32},
        {"y = argmax(a + b)", WK_F16, WK_F16, WK_I64},
        {"y = a < b", WK_F16, WK_F16, WK_BOOL},
    };
    for (int i = 0; i < WK_COUNT(cases); i++) {
        wk_inferred y = {"y"};
        assert_ok(wk_infer(cases[i].program, TENSORS(TENSOR("a", cases[i].a, 3), TENSOR("b", cases[i].b, 3)),
                           &y, 1));
        assert_string_equal(wk_dtype_name(y.dtype), wk_dtype_name(cases[i].suggested));
    }
}

static void things_have_names(void **state) {
    (void)state;
    assert_string_equal(wk_version(), WK_BUILD_VERSION);
    assert_string_equal(wk_status_name(WK_ERROR_OUT_OF_MEMORY), "WK_ERROR_OUT_OF_MEMORY");
    assert_string_equal(wk_status_name((wk_status)-1), "unknown");
    wk_dtype found;
    for (wk_dtype dtype = WK_BOOL; dtype <= WK_F8E5M2FNUZ; dtype++) {
        assert_ok(wk_dtype_from_name(wk_dtype_name(dtype), &found));
        assert_int_equal(found, dtype);
    }
    assert_true(wk_dtype_size(WK_BF16) == 2 && !wk_dtype_size((wk_dtype)17) && !wk_dtype_name((wk_dtype)17));
    assert_refused(wk_dtype_from_name("half", &found), WK_ERROR_ARGUMENT, "'half'");
}

static void keep_line(wk_log_level level, const char *message, void *line) {
    snprintf(line, 64, "%d %s", level, message);
}

static void a_callback_gets_the_lines_up_to_its_level(void **state) {
    (void)state;
    char line[64] = "";
    wk_set_log_callback(WK_LOG_INFO, keep_line, line);
    wk_log(WK_LOG_INFO, "%d kernels", 3);
    wk_log(WK_LOG_DEBUG, "detail");
    wk_set_log_callback(WK_LOG_OFF, NULL, NULL);
    assert_string_equal(line, "2 3 kernels");
}

static bool reaches_standard_error(wk_log_level level) {
    FILE *const file = tmpfile();
    assert_non_null(file);
    const int saved = dup(STDERR_FILENO);
    dup2(fileno(file), STDERR_FILENO);
    wk_log(level, "a line");
    dup2(saved, STDERR_FILENO);
    close(saved);
    const bool is_written = lseek(fileno(file), 0, SEEK_END) > 0;
    fclose(file);
    return is_written;
}

static void the_environment_sets_the_level(void **state) {
    (void)state;
    static const struct {
        const char *setting;
        wk_log_level level;
    } cases[] = {{"warning", WK_LOG_WARNING},
                 {"1", WK_LOG_INFO},
                 {"info", WK_LOG_INFO},
                 {"debug", WK_LOG_DEBUG},
                 {"0", WK_LOG_OFF}};
    for (int i = 0; i < WK_COUNT(cases); i++) {
        setenv("WAVEKIT_LOG", cases[i].setting, 1);
        for (wk_log_level level = WK_LOG_WARNING; level <= WK_LOG_DEBUG; level++)
            assert_int_equal(reaches_standard_error(level), level <= cases[i].level);
    }
    unsetenv("WAVEKIT_LOG");
    assert_false(reaches_standard_error(WK_LOG_WARNING));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_are_inferred),
        cmocka_unit_test(types_are_suggested),
        cmocka_unit_test(things_have_names),
        cmocka_unit_test(a_callback_gets_the_lines_up_to_its_level),
        cmocka_unit_test(the_environment_sets_the_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
