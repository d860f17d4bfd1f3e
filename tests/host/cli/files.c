/* The tool's readers: .npy files and the short form of a tensor. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/numbers.h"
#include "operand.h"
#include "testing.h"

#define HEADER(descr, fortran, shape) \
    "{'descr': " descr ", 'fortran_order': " fortran ", 'shape': " shape ", }   \n"

static wk_arena arena;
static char path[] = "array-XXXXXX";
static given_tensor o;

static int make_file(void **state) {
    (void)state;
    return close(mkstemp(path));
}

static int remove_file(void **state) {
    (void)state;
    wk_arena_release(&arena);
    return unlink(path);
}

static void write_bytes(const char *mode, const void *bytes, size_t size) {
    FILE *const file = fopen(path, mode);
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static wk_status read_as(const char *suffix) {
    char word[64];
    snprintf(word, sizeof word, "x=%s%s", path, suffix);
    WK_TRY(operand_parse(&arena, "y = x", word, &o));
    return npy_read(&arena, &o);
}

static wk_status write_and_read(int version, const char *header, const char *data, size_t bytes) {
    const char prefix[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', (char)version, 0, (char)strlen(header), 0, 0, 0};
    write_bytes("wb", prefix, version == 1 ? 10 : 12);
    write_bytes("ab", header, strlen(header));
    write_bytes("ab", data, bytes);
    return read_as("");
}

static void every_version_order_and_rank_is_read(void **state) {
    (void)state;
    for (int version = 1; version <= 3; version++) {
        assert_ok(write_and_read(version, HEADER("'|u1'", "False", "(2, 3)"), "abcdef", 6));
        assert_true(o.dtype == WK_U8 && o.shape.count == 2 && o.strides.at[0] == 3 && o.strides.at[1] == 1);
        assert_memory_equal(o.memory, "abcdef", 6);
    }
    assert_ok(write_and_read(1, HEADER("'|b1'", "True", "(2L, 3L)"), "\1\0\1\0\1\0", 6));
    assert_true(o.dtype == WK_BOOL && o.strides.at[0] == 1 && o.strides.at[1] == 2);
    assert_ok(write_and_read(1, HEADER("'>f4'", "False", "()"), "\x3F\xC0\0\0", 4));
    assert_true(o.dtype == WK_F32 && o.shape.count == 0 && *(float *)o.memory == 1.5F);
    assert_ok(write_and_read(1, "{\"shape\":(3,0,),\"fortran_order\":False,\"descr\":\"<i8\"}", "", 0));
    assert_true(o.dtype == WK_I64 && o.shape.at[0] == 3 && o.bytes == 0);
}

static void raw_bytes_need_their_type_named(void **state) {
    (void)state;
    assert_refused(write_and_read(1, HEADER("'<V2'", "False", "(1,)"), "ab", 2), WK_ERROR_ARGUMENT, ":bf16");
    assert_refused(read_as(":f8e4m3"), WK_ERROR_ARGUMENT, "2-byte");
    assert_ok(read_as(":bf16"));
    assert_ok(write_and_read(1, HEADER("'<f2'", "False", "(1,)"), "ab", 2));
    assert_refused(read_as(":bf16"), WK_ERROR_ARGUMENT, "holds f16, not bf16");
    assert_refused(write_and_read(1, HEADER("'<V1'", "False", "(1,)"), "a", 1), WK_ERROR_ARGUMENT,
                   "f8e4m3, f8e5m2,");
    assert_ok(write_and_read(1, HEADER("'<f1'", "False", "(1,)"), "a", 1));
    assert_int_equal(o.dtype, WK_F8E5M2);
    assert_refused(read_as(":f8e4m3"), WK_ERROR_ARGUMENT, "holds f8e5m2, not f8e4m3");
}

static void foreign_files_are_named(void **state) {
    (void)state;
    static const char *const headers[][2] = {
        {HEADER("'<c8'", "False", "(1,)"), "'<c8'"},
        {HEADER("'|O'", "False", "(1,)"), "'|O'"},
        {HEADER("'<f16'", "False", "(1,)"), "'<f16'"},
        {HEADER("[('a', '<f4')]", "False", "(1,)"), "records"},
        {HEADER("'<f4'", "0", "(1,)"), "fortran_order"},
        {HEADER("'<f4'", "False", "(-1,)"), "negative length"},
        {HEADER("'<f4'", "False", "(1.5,)"), "tuple"},
        {HEADER("'<f4'", "False", "(1000000000000,)"), "cut short"},
        {HEADER("'<f4'", "False", "(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)"), "rank"},
        {"{'descr': '", "type"},
        {"", "descr"},
    };
    for (int i = 0; i < WK_COUNT(headers); i++)
        assert_refused(write_and_read(1, headers[i][0], "12345678", 8), WK_ERROR_ARGUMENT, headers[i][1]);
    assert_refused(write_and_read(4, "", "", 0), WK_ERROR_ARGUMENT, "version 4.0");
    write_bytes("wb", "PK\3\4 and so on", 14);
    assert_refused(read_as(""), WK_ERROR_ARGUMENT, ".npz");
    write_bytes("wb", "1,2\n", 4);
    assert_refused(read_as(""), WK_ERROR_ARGUMENT, "not a .npy file");
    assert_refused(read_as(".missing"), WK_ERROR_ARGUMENT, "No such file");
}

static void what_is_written_reads_back_and_no_part_of_it_does(void **state) {
    (void)state;
    enum { DATA_AT = 128 };
    const int16_t values[] = {1, -2, 3};
    assert_ok(operand_parse(&arena, "y = x", "y=i16[3]", &o));
    assert_ok(operand_lay_out(&o));
    o.path = path;
    assert_ok(npy_write(&o, values));
    assert_ok(read_as(""));
    assert_true(o.dtype == WK_I16 && o.shape.count == 1);
    assert_memory_equal(o.memory, values, sizeof values);
    for (off_t length = DATA_AT + sizeof values - 1; length >= 0; length--) {
        assert_int_equal(truncate(path, length), 0);
        assert_refused(read_as(""), WK_ERROR_ARGUMENT, length ? "cut short" : "empty");
    }
}

static void a_failed_write_leaves_the_old_file(void **state) {
    (void)state;
    static const char values[4096] = "new";
    struct rlimit limit;
    struct stat about;
    assert_ok(write_and_read(1, HEADER("'|u1'", "False", "(3,)"), "old", 3));
    assert_true(chmod(path, 0640) == 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0);
    given_tensor larger = o;
    larger.bytes = sizeof values;
    larger.shape.at[0] = sizeof values;
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1024, limit.rlim_max}), 0);
    const wk_status status = npy_write(&larger, values);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_refused(status, WK_ERROR_ARGUMENT, "File too large");
    assert_ok(read_as(""));
    assert_memory_equal(o.memory, "old", 3);

    assert_ok(npy_write(&larger, values));
    assert_ok(read_as(""));
    assert_string_equal(o.memory, "new");
    assert_true(stat(path, &about) == 0 && (about.st_mode & 0777) == 0640);
}

static void a_pipe_is_written_in_place(void **state) {
    (void)state;
    int ends[2];
    char word[64], bytes[256];
    assert_int_equal(pipe(ends), 0);
    snprintf(word, sizeof word, "y=/dev/fd/%d:u8", ends[1]);
    assert_ok(operand_parse(&arena, "y = x", word, &o));
    assert_ok(operand_lay_out(&o));
    assert_ok(npy_write(&o, "!"));
    assert_true(read(ends[0], bytes, sizeof bytes) == 129 && bytes[128] == '!');
    close(ends[0]);
    close(ends[1]);
}

static void types_and_files_are_told_apart(void **state) {
    (void)state;
    static const char *const files[][2] = {
        {"x=d[1].NPY", "d[1].NPY"},     {"x=f32[1].npy:bf16", "f32[1].npy"},
        {"y=d[1].bin", "d[1].bin"},     {"y=./float16", "./float16"},
        {"y=f16/out", "f16/out"},       {"y=torch.npy", "torch.npy"},
        {"y=12:30.npy", "12:30.npy"},   {"y=out", "out"},
        {"y=result_2:f16", "result_2"}, {"y=f", "f"},
        {"y=half_done", "half_done"},
    };
    for (int i = 0; i < WK_COUNT(files); i++) {
        assert_ok(operand_parse(&arena, "y = x", files[i][0], &o));
        assert_string_equal(o.path, files[i][1]);
    }
    static const char *const types[] = {"y=float16",         "y=F16",          "y=half[3]", "y=torch.float16",
                                        "y=out.bin:float16", "y=OUT.NPY:half", "x=int8"};
    for (int i = 0; i < WK_COUNT(types); i++)
        assert_refused(operand_parse(&arena, "y = x", types[i], &o), WK_ERROR_ARGUMENT, "unknown type");
}

static wk_status lay_out(const char *word) {
    WK_TRY(operand_parse(&arena, "y = x", word, &o));
    return operand_lay_out(&o);
}

static void short_forms_give_layouts(void **state) {
    (void)state;
    assert_ok(lay_out("x=f16[2, 3,4,5]:order=0,2,3,1"));
    assert_memory_equal(o.strides.at, ((int64_t[]){60, 1, 15, 3}), 4 * sizeof(int64_t));
    assert_ok(lay_out("x=i32[3,2]:strides=-10,1:offset=1"));
    assert_true(o.start == 84 && o.bytes == 92);
    assert_ok(lay_out("t=0.5"));
    assert_true(o.dtype == WK_F32 && o.shape.count == 0 && *(float *)o.memory == 0.5F);
    assert_ok(lay_out("t=-3000000000"));
    assert_true(o.dtype == WK_I64 && *(int64_t *)o.memory == -3000000000);
    assert_ok(operand_parse(&arena, "y = x", "x=f32.npy", &o));
    assert_string_equal(o.path, "f32.npy");

    static const char *const wrong[][2] = {
        {"x", "not a tensor"},
        {"x=half[3]", "unknown type 'half'"},
        {"x=a.npy:half", "unknown type 'half'"},
        {"x=f16[3", "']'"},
        {"x=f16[8x4]", "'x4]'"},
        {"x=f16[-3]", "negative"},
        {"x=f16[2,3]:order=0,0", "once"},
        {"x=f16[2,3]:strides=1", "each of its 2 axes"},
        {"x=f16[2]:range=1,0", "rising"},
        {"x=f16[2]:nhwc", ":order="},
    };
    for (int i = 0; i < WK_COUNT(wrong); i++)
        assert_refused(lay_out(wrong[i][0]), WK_ERROR_ARGUMENT, wrong[i][1]);
}

static void random_values_cover_their_range(void **state) {
    (void)state;
    assert_ok(lay_out("x=i8[400000]:range=3,6"));
    assert_ok(operand_fill(&arena, &o, 1));
    int counts[4] = {0};
    for (size_t i = 0; i < o.bytes; i++) {
        assert_in_range(o.memory[i], 3, 6);
        counts[o.memory[i] - 3]++;
    }
    for (int i = 0; i < WK_COUNT(counts); i++)
        assert_in_range(counts[i], 95000, 105000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_version_order_and_rank_is_read),
        cmocka_unit_test(raw_bytes_need_their_type_named),
        cmocka_unit_test(foreign_files_are_named),
        cmocka_unit_test(what_is_written_reads_back_and_no_part_of_it_does),
        cmocka_unit_test(a_failed_write_leaves_the_old_file),
        cmocka_unit_test(a_pipe_is_written_in_place),
        cmocka_unit_test(types_and_files_are_told_apart),
        cmocka_unit_test(short_forms_give_layouts),
        cmocka_unit_test(random_values_cover_their_range),
    };
    return cmocka_run_group_tests(tests, make_file, remove_file);
}
