/* The built tool, at argv[1], as a user runs it. */
#include <jansson.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/numbers.h"
#include "doubles.h"
#include "testing.h"

static char *tool, folder[] = "commands-XXXXXX";
static char printed[1 << 16], complained[1 << 12];

static void read_back(FILE *file, char *text, size_t room) {
    rewind(file);
    text[fread(text, 1, room - 1, file)] = '\0';
    fclose(file);
}

static int spawn(char *const *words) {
    FILE *const out = tmpfile(), *const err = tmpfile();
    assert_true(out && err);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(err), STDERR_FILENO);
    pid_t child;
    int status;
    assert_int_equal(posix_spawn(&child, tool, &actions, NULL, words, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    posix_spawn_file_actions_destroy(&actions);
    read_back(out, printed, sizeof printed);
    read_back(err, complained, sizeof complained);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

#define assert_exits(status, ...)                                          \
    do {                                                                   \
        if (spawn((char *[]){tool, __VA_ARGS__, NULL}) != (status))        \
            fail_msg("the exit status is not %d: %s", status, complained); \
    } while (0)

#define assert_has(text, part)                           \
    do {                                                 \
        if (!strstr(text, part))                         \
            fail_msg("'%s' is not in:\n%s", part, text); \
    } while (0)

static void write_text(const char *path, const char *text) {
    FILE *const file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int enter_folder(void **state) {
    (void)state;
    return setenv("WAVEKIT_DEVICE", "cpu", 1) || !mkdtemp(folder) || chdir(folder);
}

static int leave_folder(void **state) {
    (void)state;
    unlink("x.npy");
    unlink("text");
    unlink("store");
    unlink("store.lock");
    return chdir("..") || rmdir(folder);
}

static void every_command_has_help(void **state) {
    (void)state;
    static char *const commands[] = {"info", "explain", "run", "bench", "tune", "sweep", "doctor", "survey"};
    for (int i = 0; i < WK_COUNT(commands); i++) {
        assert_exits(0, commands[i], "--help");
        assert_has(printed, "--device");
        assert_exits(2, commands[i], "--no-such-flag");
        assert_exits(0, "--help");
        assert_has(printed, commands[i]);
    }
    assert_exits(2, "info", "--sweep");
    assert_has(complained, "info does not take --sweep");
    assert_exits(2, "explian");
    assert_has(complained, "unknown command 'explian'");
}

static void info_shows_the_device(void **state) {
    (void)state;
    assert_exits(0, "info", "--device", "cpu:gfx1100");
    assert_has(printed, "32 lanes");
    assert_exits(1, "info", "--device", "cuda:999");
    assert_null(strstr(complained, "going on"));

    unsetenv("WAVEKIT_DEVICE");
    assert_exits(0, "info");
    setenv("WAVEKIT_DEVICE", "cpu", 1);
    assert_int_equal(!strstr(printed, "(a GPU)"), strstr(complained, "going on with 'cpu'") != NULL);
}

static void doctor_reports_a_missing_device(void **state) {
    (void)state;
    assert_exits(0, "doctor", "--device", "hip:999");
    assert_has(printed, "hipRTC");
    assert_has(printed, "device: none");
}

static void doctor_tests_the_device(void **state) {
    (void)state;
    assert_exits(0, "doctor", "--device", "cpu:gfx1100");
    assert_has(printed, "32 lanes");
    assert_has(printed, "self-test: long rows   ok");
    assert_has(printed, "self-test: concat      ok");
}

/* The double runs no real kernel, so every self-test fails, which must not cut the report short. */
static void doctor_reports_a_gpu_whole(void **state) {
    (void)state;
    if (access(DOUBLES_FOLDER "/libamdhip64.so.6", F_OK) != 0)
        skip();
    use_doubles();
    use_blas_doubles();
    setenv("MACHINE_HAS_MI300X", "1", 1);
    setenv("WAVEKIT_HIPRTC_LIBRARY", DOUBLES_FOLDER "/absent.so", 1);
    setenv("WAVEKIT_CACHE_MAX_MIB", "0", 1);
    assert_exits(1, "doctor");
    assert_has(printed, "version 6.3: 1 GPU\n");
    assert_has(printed, "gfx942:sramecc+:xnack-\n");
    assert_has(printed, "BLAS: /");
    assert_has(printed, "/librocblas.so.4\n");
    assert_has(printed, "self-test: concat ");
    assert_has(printed, "copy rate: ");
    assert_has(complained, "6 of 6 self-tests failed");
    setenv("ROCBLAS_TENSILE_LIBPATH", ".", 1);
    assert_exits(1, "doctor");
    assert_has(printed, "BLAS: none, so conv1x1 is slower: rocBLAS has no kernels for gfx942");
}

static void a_survey_goes_on_past_failures(void **state) {
    (void)state;
    static char report[sizeof printed];
    assert_exits(1, "survey", "--device", "hip:999", "surveyed");
    assert_has(complained, "surveyed/report.txt says what failed");
    FILE *const file = fopen("surveyed/report.txt", "r");
    assert_non_null(file);
    read_back(file, report, sizeof report);
    assert_string_equal(report, printed);
    assert_has(report, "device: none");
    assert_has(report, "FAILED    pointwise:");
    assert_has(report, "FAILED    scatter:");
    assert_null(strstr(report, "== Tuning"));
    assert_exits(1, "survey", "--device", "hip:999", "surveyed");
    assert_has(complained, "cannot create surveyed/report.txt: File exists");
    assert_int_equal(unlink("surveyed/report.txt") || rmdir("surveyed"), 0);
    assert_exits(1, "survey");
    assert_has(complained, "give one folder");
}

static void run_writes_and_reads_files(void **state) {
    (void)state;
    assert_exits(0, "run", "x = index(like, 0) * 10 + index(like, 1)", "like=u8[2,3]", "x=x.npy:bf16");
    assert_has(printed, "x: bf16 (2, 3) written to x.npy");
    write_text("text", "s = sum(x, axis=1)\r\ny = s * host(t)\r\n");
    assert_exits(0, "run", "--check", "@text", "x=x.npy:bf16", "t=0.5");
    assert_has(printed, "y: f32 (2, 1)\n[[1.5],\n [16.5]]\nchecked: 2 elements agree");
    assert_exits(0, "run", "y = index(y)", "y=i64[100]");
    assert_has(printed, "[0, 1, 2, ..., 97, 98, 99]");
}

static void run_names_what_is_wrong(void **state) {
    (void)state;
    assert_exits(1, "run", "y = softmx(x)", "x=f32[3]");
    assert_has(complained, "line 1, column 5: unknown function 'softmx'");
    assert_exits(1, "run", "y = x", "x=f32");
    assert_has(complained, "needs a shape");
    assert_exits(1, "run", "y = x", "x=f32[3]", "y=f32", "y=f16");
    assert_has(complained, "given twice");
    assert_exits(1, "run", "y = x", "x=f32[3]", "y=no/folder.npy");
    assert_has(complained, "no/folder.npy: No such file");
    assert_exits(1, "run", "y = x; z = -x", "x=f32[3]", "y=new.npy", "z=./new.npy");
    assert_has(complained, "'y' and 'z' would both be written to ./new.npy");
    write_text("text", "y = x");
    assert_exits(1, "run", "y = x; z = -x", "x=f32[3]", "y=./text", "z=././text");
    assert_has(complained, "would both be written");
    assert_exits(1, "run", "y = x", "x=f32[3]", "y=half");
    assert_has(complained, "unknown type 'half'");
    assert_exits(1, "run", "text", "x=f32[3]");
    assert_has(complained, "write @text");
}

static void explain_shows_kernels(void **state) {
    (void)state;
    assert_exits(0, "explain", "--source", "y = sum(x, axis=1)", "x=f16[4,64]");
    assert_has(printed, "output  y: f16 (4, 1)");
    assert_has(printed, "1 kernel on cpu:gfx942, chosen by rule");
    assert_has(printed, "it moves 520 B, 1.000 times the least possible");
    assert_has(printed,
               "computes    line 1: y = sum(x, axis=1)\n  reads       x 512 B\n  writes      y 8 B\n");
    assert_has(printed, "candidates  0  ");
    assert_has(printed, "#include <kernels/");
}

static void bench_sweeps_best_first(void **state) {
    (void)state;
    assert_exits(0, "bench", "--sweep", "--format=json", "y = sum(x, axis=1)", "x=f16[4,64]");
    assert_has(complained, "not a GPU");
    json_t *const rows = json_loads(printed, 0, NULL), *row;
    assert_true(json_array_size(rows) > 1);
    size_t i, chosen = 0;
    double previous = 0;
    json_array_foreach(rows, i, row) {
        assert_string_equal(json_string_value(json_object_get(row, "check")), "ok");
        assert_int_equal(json_integer_value(json_object_get(row, "bytes")), 2 * (4 * 64 + 4));
        assert_true(json_number_value(json_object_get(row, "us")) >= previous);
        previous = json_number_value(json_object_get(row, "us"));
        chosen += strcmp(json_string_value(json_object_get(row, "chosen_by")), "rule") == 0;
    }
    assert_int_equal(chosen, 1);
    json_decref(rows);
}

static void bench_goes_on_past_a_bad_problem(void **state) {
    (void)state;
    write_text("text",
               "# rows\r\n\r\nbad 'y = z' x=f16[4]\r\ngood \"y = sum(x, axis=1)\" x=f16[4,64] # fine\r\n");
    assert_exits(1, "bench", "--format", "csv", "--file", "text");
    assert_has(complained, "text, line 3 (bad): in the program, line 1, column 5: unknown name 'z'");
    assert_has(complained, "1 of 2 problems failed");
    assert_has(printed, "problem,device,bytes,");
    assert_has(printed, "\n\"good\",\"cpu:gfx942\",520,");
    write_text("text", "\n\"y = x x=f16[4]\n");
    assert_exits(1, "bench", "--file", "text");
    assert_has(complained, "text, line 2: a \" is never closed");
}

static void a_bad_line_is_named_with_its_cause(void **state) {
    (void)state;
    static const char *const lines[][2] = {
        {"alone", "there is no program"},
        {"y = x x=f16[4]", "a program with spaces needs quotes"},
        {"two words 'y = x' x=f16[4]", "a label with spaces"},
        {"a \u201Cy = x\u201D x=f16[4]", "quotes are curly"},
        {"'y = x' x=f16[4] --options dynamic=1", "--options=LIST"},
        {"'y = x' x=absent.npy", "absent.npy: No such file"},
    };
    for (int i = 0; i < WK_COUNT(lines); i++) {
        char text[128];
        snprintf(text, sizeof text, "# one\n%s\n", lines[i][0]);
        write_text("text", text);
        assert_exits(1, "bench", "--file", "text");
        assert_has(complained, "text, line 2 (");
        assert_has(complained, lines[i][1]);
    }
}

static void any_label_gets_a_row_and_none_is_a_formula(void **state) {
    (void)state;
    write_text(
        "text",
        "caf\xE9 'y = x' x=f16[4]\ncaf\u00E9 'y = x' x=f16[4]\n+1 'y = x' x=f16[4]\n-a 'y = x' x=f16[4]\n");
    assert_exits(0, "bench", "--brief", "--format=csv", "--file", "text");
    assert_has(printed, "\n\"caf\\xE9\",");
    assert_has(printed, "\n\"caf\u00E9\",");
    assert_has(printed, "\n\"'+1\",");
    assert_has(printed, "\n\"'-a\",");
}

static void lines_may_end_in_a_return_alone(void **state) {
    (void)state;
    write_text("text", "# two\rfirst 'y = x' x=f16[4]\rsecond 'y = x' x=f16[4]\r");
    assert_exits(0, "bench", "--seconds", "0", "--file", "text");
    assert_has(complained, "stopped after 0 of 2 problems");
}

/* The device cannot run, so the command gets only as far as having read the program. */
static void compilers_leave_standard_input_alone(void **state) {
    (void)state;
    write_text("text", "y = x");
    assert_non_null(freopen("text", "r", stdin));
    assert_exits(1, "bench", "--device", "compile:gfx942", "--jobs", "1", "@-", "x=f16[4]");
    assert_has(complained, "only compiles");
}

static void a_brief_bench_checks_data_that_the_device_made(void **state) {
    (void)state;
    assert_exits(0, "bench", "--brief", "--format=csv", "y = sum(x, axis=1)", "x=f16[4,64]");
    assert_has(printed, "\"ok\"");
    assert_exits(0, "bench", "--suite", "--seconds", "0");
    assert_has(complained, "stopped after 0 of");
    assert_exits(1, "bench", "--suite", "--jobs", "many");
    assert_has(complained, "--jobs takes a whole number");
}

static void a_sweep_on_the_emulator_says_that_it_is_synthetic(void **state) {
    (void)state;
    write_text("text", "reduce/rows 'y = sum(x, axis=1)' x=f16[4,64]\n");
    assert_exits(0, "sweep", "--file", "text");
    json_t *const heading = json_loads(printed, JSON_DISABLE_EOF_CHECK, NULL);
    json_t *const line = json_loads(strchr(printed, '\n'), 0, NULL);
    const json_t *const second = json_array_get(json_object_get(line, "candidates"), 1);
    assert_true(json_is_true(json_object_get(heading, "synthetic")));
    assert_string_equal(json_string_value(json_object_get(line, "family")), "reduce/rows");
    assert_true(json_integer_value(json_object_get(second, "ns")) > 0);
    assert_int_equal(json_array_size(json_object_get(second, "features")),
                     json_array_size(json_object_get(heading, "features")));
    json_decref(heading);
    json_decref(line);
}

static void tune_takes_a_log_and_merges_stores(void **state) {
    (void)state;
    unlink("text");
    setenv("WAVEKIT_TUNING_FILE", "store", 1);
    setenv("WAVEKIT_PLAN_LOG", "text", 1);
    assert_exits(0, "explain", "y = sum(x, axis=1)", "x=f16[4,64]");
    unsetenv("WAVEKIT_PLAN_LOG");
    FILE *const log = fopen("text", "a");
    assert_true(log && fputs("\"\"\t\"y = su", log) >= 0 && fclose(log) == 0);
    assert_exits(0, "tune", "--log", "text");
    assert_has(complained, "skipping 1 damaged line: text, line 3");
    assert_has(printed, "0 of 1  y = sum(x, axis=1)\nnothing clearly beat");
    write_text("text", "wavekit tuning 1\nsm_90/132 00000000000000a1 block:block=64\n");
    assert_exits(0, "tune", "--merge", "text");
    assert_has(printed, "store now has 1 result\n");
    write_text("store", "wavekit tuning 7\n");
    assert_exits(0, "doctor");
    assert_has(printed, "tuning: not used: store, line 1: version 7 is newer");
    unsetenv("WAVEKIT_TUNING_FILE");
}

int main(int argc, char **argv) {
    if (argc != 2 || !(tool = realpath(argv[1], NULL)))
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_has_help),
        cmocka_unit_test(info_shows_the_device),
        cmocka_unit_test(doctor_reports_a_missing_device),
        cmocka_unit_test(doctor_tests_the_device),
        cmocka_unit_test(a_survey_goes_on_past_failures),
        cmocka_unit_test(run_writes_and_reads_files),
        cmocka_unit_test(run_names_what_is_wrong),
        cmocka_unit_test(explain_shows_kernels),
        cmocka_unit_test(bench_sweeps_best_first),
        cmocka_unit_test(bench_goes_on_past_a_bad_problem),
        cmocka_unit_test(a_bad_line_is_named_with_its_cause),
        cmocka_unit_test(any_label_gets_a_row_and_none_is_a_formula),
        cmocka_unit_test(lines_may_end_in_a_return_alone),
        cmocka_unit_test(compilers_leave_standard_input_alone),
        cmocka_unit_test(a_brief_bench_checks_data_that_the_device_made),
        cmocka_unit_test(a_sweep_on_the_emulator_says_that_it_is_synthetic),
        cmocka_unit_test(tune_takes_a_log_and_merges_stores),
        cmocka_unit_test(doctor_reports_a_gpu_whole), /* last, as it leaves the doubles in use */
    };
    const int failures = cmocka_run_group_tests(tests, enter_folder, leave_folder);
    free(tool);
    return failures;
}
