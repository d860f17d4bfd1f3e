/* The disk cache under faults: a bad entry is a miss, never a failure or a wrong kernel. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jit/disk_cache.h"
#include "scratch_folder.h"
#include "testing.h"

enum { CODE_BYTES = 20000, NOBODY = 65534 };

typedef enum { MISS, HIT, WRONG } outcome;

static wk_disk_cache open_cache(void) {
    wk_disk_cache cache;
    wk_disk_cache_init(&cache);
    return cache;
}

/* Kernels whose numbers differ by WK_DISK_CACHE_SHARDS share a shard. */
static wk_disk_name name_of(int kernel) {
    return (wk_disk_name){{(uint64_t)kernel, 7}, "compiler 1", "gfx942"};
}

static void fill(unsigned char *bytes, int kernel) {
    for (int i = 0; i < CODE_BYTES; i++)
        bytes[i] = (unsigned char)(i * 31 + kernel);
}

static void put_as(wk_disk_name name, int kernel) {
    unsigned char bytes[CODE_BYTES];
    fill(bytes, kernel);
    const wk_disk_cache cache = open_cache();
    wk_disk_cache_write(&cache, &name, &(wk_code){bytes, sizeof bytes, kernel + 1, kernel + 2});
}

static outcome get_as(wk_disk_name name, int kernel) {
    const wk_disk_cache cache = open_cache();
    wk_code code;
    if (!wk_disk_cache_read(&cache, &name, &code))
        return MISS;
    unsigned char bytes[CODE_BYTES];
    fill(bytes, kernel);
    const bool right = code.size == sizeof bytes && memcmp(code.bytes, bytes, sizeof bytes) == 0 &&
                       code.registers == kernel + 1 && code.scratch_bytes == kernel + 2;
    free(code.bytes);
    return right ? HIT : WRONG;
}

static void put(int kernel) { put_as(name_of(kernel), kernel); }
static outcome get(int kernel) { return get_as(name_of(kernel), kernel); }

typedef struct {
    int files;
    int64_t bytes;
    mode_t modes; /* of all files and folders together */
    char last_file[PATH_MAX];
} census;

static census counted; /* nftw passes no argument on */

static int count_file(const char *path, const struct stat *status, int kind, struct FTW *at) {
    (void)at;
    counted.modes |= status->st_mode;
    if (kind == FTW_F) {
        counted.files++;
        counted.bytes += status->st_size;
        snprintf(counted.last_file, sizeof counted.last_file, "%s", path);
    }
    return 0;
}

static census count(const char *folder) {
    counted = (census){0};
    assert_int_equal(nftw(scratch_path(folder), count_file, 8, FTW_PHYS), 0);
    return counted;
}

static pid_t start_child(bool (*body)(int), int argument) {
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0)
        _exit(body(argument) ? 0 : 1);
    return child;
}

static int await_child(pid_t child) {
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void an_entry_answers_only_its_own_question(void **state) {
    (void)state;
    assert_int_equal(get(1), MISS);
    put(1);
    assert_int_equal(get(1), HIT);
    assert_int_equal(get(1 + WK_DISK_CACHE_SHARDS), MISS);
    const wk_digest key = name_of(1).key;
    assert_int_equal(get_as((wk_disk_name){key, "compiler 2", "gfx942"}, 1), MISS);
    put_as((wk_disk_name){key, "compiler 2", "gfx942"}, 2);
    assert_int_equal(get_as((wk_disk_name){key, "compiler 2", "gfx942"}, 2), HIT);
    assert_int_equal(get(1), HIT);
}

static void features_must_be_compatible_with_or_without_a_compiler(void **state) {
    (void)state;
    const wk_digest bare = {1}, specific = {2};
    put_as((wk_disk_name){bare, "compiler 1", "gfx942"}, 1);
    put_as((wk_disk_name){specific, "compiler 1", "gfx942:xnack+"}, 2);
    for (int installed = 0; installed < 2; installed++) {
        const char *const identity = installed ? "compiler 1" : NULL;
        assert_int_equal(get_as((wk_disk_name){bare, identity, "gfx942:sramecc+:xnack-"}, 1), HIT);
        assert_int_equal(get_as((wk_disk_name){specific, identity, "gfx942:xnack+"}, 2), HIT);
        assert_int_equal(get_as((wk_disk_name){specific, identity, "gfx942:sramecc+:xnack-"}, 2), MISS);
        assert_int_equal(get_as((wk_disk_name){specific, identity, "gfx942"}, 2), MISS);
    }
}

static void a_cut_or_altered_entry_is_a_miss(void **state) {
    (void)state;
    put(1);
    const census found = count("cache");
    const int file = open(found.last_file, O_RDWR);
    for (off_t at = 0; at < found.bytes; at += at < 200 ? 1 : 997) {
        unsigned char byte;
        assert_int_equal(pread(file, &byte, 1, at), 1);
        assert_int_equal(pwrite(file, &(unsigned char){byte ^ 1 << at % 8}, 1, at), 1);
        assert_int_equal(get(1), MISS);
        assert_int_equal(pwrite(file, &byte, 1, at), 1);
    }
    assert_int_equal(get(1), HIT);
    for (off_t size = found.bytes + 1; size >= 0; size -= size > 200 && size < found.bytes - 2 ? 97 : 1) {
        assert_int_equal(ftruncate(file, size), 0);
        assert_int_equal(get(1), size == found.bytes ? HIT : MISS);
    }
    close(file);
    put(1);
    assert_int_equal(get(1), HIT);
}

static void something_else_under_an_entrys_name_is_a_miss(void **state) {
    (void)state;
    put(1);
    put(2);
    const census first = count("cache/kernels/1"), second = count("cache/kernels/2");
    assert_int_equal(rename(second.last_file, first.last_file), 0);
    assert_int_equal(get(1), MISS);
    assert_int_equal(unlink(first.last_file), 0);
    assert_int_equal(mkfifo(first.last_file, 0600), 0);
    assert_int_equal(get(1), MISS);
    put(1);
    assert_int_equal(get(1), HIT);
}

static bool race(int racer) {
    for (int round = 0; round < 100; round++) {
        const int kernel = (racer + round) % 8 * WK_DISK_CACHE_SHARDS;
        put(kernel);
        if (get(kernel) == WRONG || get(0) == WRONG)
            return false;
    }
    return true;
}

/* The cap holds three of the eight kernels, so that they also race to trim. */
static void sixteen_processes_race(void **state) {
    (void)state;
    setenv("WAVEKIT_CACHE_MAX_MIB", "1", 1);
    pid_t children[16];
    for (int i = 0; i < 16; i++)
        children[i] = start_child(race, i);
    for (int i = 0; i < 16; i++)
        assert_int_equal(await_child(children[i]), 0);
    put(0);
    assert_int_equal(get(0), HIT);
    assert_in_range(count("cache").files, 1, 3);
}

/* Past the limit on a file's size, a write ends the process; or, with the signal ignored, fails. */
static bool write_past_limit(int survive) {
    signal(SIGXFSZ, survive ? SIG_IGN : SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){CODE_BYTES / 2, CODE_BYTES / 2});
    put(1);
    return true;
}

static void a_kill_in_mid_write_spoils_nothing(void **state) {
    (void)state;
    assert_true(WIFSIGNALED(await_child(start_child(write_past_limit, false))));
    assert_int_equal(count("cache").bytes, CODE_BYTES / 2);
    assert_int_equal(get(1), MISS);
    put(1);
    assert_true(WIFSIGNALED(await_child(start_child(write_past_limit, false))));
    assert_int_equal(get(1), HIT);
}

static void a_full_disk_keeps_nothing(void **state) {
    (void)state;
    assert_int_equal(await_child(start_child(write_past_limit, true)), 0);
    assert_int_equal(count("cache").files, 0);
}

/* Root ignores modes, so it steps down first. */
static bool use_read_only_cache(int kernel) {
    if (geteuid() == 0 && (chown(scratch_folder, NOBODY, NOBODY) != 0 || setuid(NOBODY) != 0))
        return false;
    put(kernel);
    chmod(scratch_path("cache/kernels/1"), 0500);
    chmod(scratch_path("cache/kernels"), 0500);
    put(kernel + 1);
    put(kernel + WK_DISK_CACHE_SHARDS);
    const bool right =
        get(kernel) == HIT && get(kernel + 1) == MISS && get(kernel + WK_DISK_CACHE_SHARDS) == MISS;
    chmod(scratch_path("cache/kernels"), 0700);
    chmod(scratch_path("cache/kernels/1"), 0700);
    return right;
}

static void a_read_only_cache_still_serves(void **state) {
    (void)state;
    assert_int_equal(await_child(start_child(use_read_only_cache, 1)), 0);
}

static void the_folder_comes_from_the_environment_or_there_is_none(void **state) {
    (void)state;
    setenv("XDG_CACHE_HOME", "/xdg", 1);
    setenv("HOME", "/home/user", 1);
    assert_string_equal(open_cache().path, scratch_path("cache/kernels"));
    unsetenv("WAVEKIT_CACHE_DIR");
    assert_string_equal(open_cache().path, "/xdg/wavekit/kernels");
    setenv("XDG_CACHE_HOME", "relative", 1);
    assert_string_equal(open_cache().path, "/home/user/.cache/wavekit/kernels");
    unsetenv("HOME");
    const wk_disk_cache none = open_cache();
    assert_refused(wk_disk_cache_check(&none), WK_ERROR_UNSUPPORTED, "HOME");
    put(1);
    assert_int_equal(get(1), MISS);
    setenv("WAVEKIT_CACHE_DIR", "/dev/null/cache", 1);
    put(1);
    assert_int_equal(get(1), MISS);
}

static void the_cap_drops_the_least_recently_used(void **state) {
    (void)state;
    setenv("WAVEKIT_CACHE_MAX_MIB", "1", 1);
    put(0);
    assert_int_equal(utimensat(AT_FDCWD, count("cache").last_file, (struct timespec[]){{1}, {1}}, 0), 0);
    put(16);
    put(32);
    for (int kernel = 16; kernel <= 32; kernel += 16)
        assert_int_equal(get(kernel), HIT);
    put(48);
    assert_int_equal(get(0), MISS);
    assert_int_equal(get(16), HIT);

    assert_int_equal(utimensat(AT_FDCWD, count("cache").last_file, (struct timespec[]){{1}, {1}}, 0), 0);
    for (int kernel = 16; kernel <= 48; kernel += 16)
        assert_int_equal(get(kernel), HIT);
    struct stat touched;
    assert_int_equal(stat(counted.last_file, &touched), 0);
    assert_true(touched.st_mtime > 1);

    for (int kernel = 0; kernel < 200; kernel++)
        put(kernel);
    assert_in_range(count("cache").bytes, 1 << 19, 1 << 20);
    setenv("WAVEKIT_CACHE_MAX_MIB", "0", 1);
    assert_int_equal(get(199), MISS);
}

static void the_cache_is_private(void **state) {
    (void)state;
    const mode_t mask = umask(0);
    put(1);
    umask(mask);
    const census found = count("cache");
    assert_int_equal(found.modes & (S_IRWXG | S_IRWXO), 0);

    char root[PATH_MAX], shard[PATH_MAX];
    snprintf(root, sizeof root, "%s", scratch_path("cache/kernels"));
    snprintf(shard, sizeof shard, "%s", scratch_path("cache/kernels/1"));
    const char *const paths[] = {root, shard, found.last_file};
    for (int i = 0; i < 3; i++) {
        assert_int_equal(chmod(paths[i], 0720), 0);
        assert_int_equal(get(1), MISS);
        assert_int_equal(chmod(paths[i], 0700), 0);
        if (geteuid() == 0) {
            assert_int_equal(chown(paths[i], NOBODY, NOBODY), 0);
            assert_int_equal(get(1), MISS);
            assert_int_equal(chown(paths[i], 0, 0), 0);
        }
        assert_int_equal(get(1), HIT);
    }
    assert_int_equal(chmod(root, 0777), 0);
    put(2);
    assert_int_equal(count("cache").files, 1);
    const wk_disk_cache cache = open_cache();
    assert_refused(wk_disk_cache_check(&cache), WK_ERROR_UNSUPPORTED, "another user");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(an_entry_answers_only_its_own_question),
        scratch_test(features_must_be_compatible_with_or_without_a_compiler),
        scratch_test(a_cut_or_altered_entry_is_a_miss),
        scratch_test(something_else_under_an_entrys_name_is_a_miss),
        scratch_test(sixteen_processes_race),
        scratch_test(a_kill_in_mid_write_spoils_nothing),
        scratch_test(a_full_disk_keeps_nothing),
        scratch_test(a_read_only_cache_still_serves),
        scratch_test(the_folder_comes_from_the_environment_or_there_is_none),
        scratch_test(the_cap_drops_the_least_recently_used),
        scratch_test(the_cache_is_private),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
