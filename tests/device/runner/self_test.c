/* The harness's own test: the runner, on planted.cc, catches and locates every planted failure. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "testing.h"

typedef struct {
    char *runner, *planted;
    char output[16384];
} fixture;

/* Returns the runner's exit status. `value` may be NULL. */
static int run(fixture *self, char *file, char *option, char *value) {
    FILE *const log = tmpfile();
    assert_non_null(log);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(log), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    char *const command[] = {self->runner, file, option, value, NULL};
    assert_int_equal(posix_spawn(&child, self->runner, &actions, NULL, command, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    int ending;
    assert_int_equal(waitpid(child, &ending, 0), child);
    rewind(log);
    self->output[fread(self->output, 1, sizeof self->output - 1, log)] = '\0';
    fclose(log);
    assert_true(WIFEXITED(ending));
    return WEXITSTATUS(ending);
}

#define assert_printed(self, text)                                 \
    do {                                                           \
        if (!strstr((self)->output, text))                         \
            fail_msg("'%s' is not in:\n%s", text, (self)->output); \
    } while (0)

static void a_failure_is_located(void **state) {
    fixture *const self = *state;
    assert_int_equal(run(self, self->planted, "--filter", "one_lane"), 1);
    assert_string_equal(self->output, "FAIL planted/one_lane_is_wrong (grid 3, block 128)\n"
                                      "  planted.cc:11: WK_EXPECT_EQ(id == 2 * 128 + 77 ? -5 : 7, 7)\n"
                                      "    left = -5\n"
                                      "    right = 7\n"
                                      "    id = 333\n"
                                      "  in block 2, lane 77; failing lanes: 1\n"
                                      "0 passed, 1 failed\n");
}

static void no_failure_hides_another_case(void **state) {
    fixture *const self = *state;
    assert_int_equal(run(self, self->planted, "--verbose", NULL), 1);
    assert_printed(self, "ok   planted/one_type_is_wrong<words<2>>\nFAIL planted/one_type_is_wrong<u16>");
    assert_printed(self, "FAIL planted/one_value_is_wrong<1 << 4>");
    assert_printed(self, "FAIL planted/nan_is_not_near");
    assert_printed(self, "FAIL planted/finite_is_not_near_infinity");
    assert_printed(self, "FAIL planted/zeros_differ");
    assert_printed(self, "planted.cc:25: kernel wk_test_main, block 0, lane 0: check failed: planted");
    assert_printed(self, "FAIL planted/crashes");
    assert_printed(self, "ok   planted/faults_as_stated\nFAIL planted/does_not_fault");
    assert_printed(self, "skip planted/needs_too_much\nok   planted/passes_last\n");
    assert_printed(self, "\n7 passed, 9 failed\n");
}

static void cases_are_listed_and_filtered(void **state) {
    fixture *const self = *state;
    assert_int_equal(run(self, self->planted, "--list", "--filter=passes"), 0);
    assert_string_equal(self->output, "planted/passes_first\nplanted/passes_last\n");
    assert_int_equal(run(self, self->planted, "--filter", "passes"), 0);
    assert_string_equal(self->output, "2 passed, 0 failed\n");
}

static void running_nothing_is_a_failure(void **state) {
    fixture *const self = *state;
    assert_int_equal(run(self, self->planted, "--filter", "no such case"), 1);
    assert_int_equal(run(self, "no such file", NULL, NULL), 1);
    assert_printed(self, "FAIL no such file\n  cannot open it");
    assert_int_equal(run(self, "/dev/null", NULL, NULL), 1);
    assert_printed(self, "it has no cases");
    assert_int_equal(run(self, self->planted, "--device", "abacus"), 1);
    assert_int_equal(run(self, self->planted, "--timeout", "soon"), 2);
}

static fixture given;

static int provide(void **state) {
    *state = &given;
    return 0;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: self_test RUNNER PLANTED\n", stderr);
        return EXIT_FAILURE;
    }
    given = (fixture){argv[1], argv[2]};
    unsetenv("WAVEKIT_CPU_ORDER");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_is_located),
        cmocka_unit_test(no_failure_hides_another_case),
        cmocka_unit_test(cases_are_listed_and_filtered),
        cmocka_unit_test(running_nothing_is_a_failure),
    };
    return cmocka_run_group_tests(tests, provide, NULL);
}
