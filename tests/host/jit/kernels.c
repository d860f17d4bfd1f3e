/* The memory cache, what a key covers, and dumps. */
#include <glob.h>

#include "base/numbers.h"
#include "fake_compiler.h"
#include "jit/builder.h"
#include "scratch_folder.h"
#include "testing.h"

enum { THREADS = 8 };

static wk_device *device;
static fake_compiler fake;

static wk_kernel_cache *open_cache(int max_idle, bool with_disk) {
    wk_kernel_cache *cache;
    setenv("WAVEKIT_CACHE_MAX_MIB", with_disk ? "16" : "0", 1);
    fake = make_fake_compiler("fake 1", "code", 4);
    assert_ok(wk_kernel_cache_create_with(device, &fake.compiler, max_idle, &cache));
    return cache;
}

static bool had_to_compile(wk_kernel_cache *cache, const char *source) {
    const wk_kernel *kernel;
    bool compiled;
    assert_ok(wk_kernel_acquire(cache, source, "k", &kernel, &compiled));
    assert_int_equal(kernel->registers, strlen(source));
    wk_kernel_release(cache, kernel);
    return compiled;
}

static void memory_then_disk_then_the_compiler(void **state) {
    (void)state;
    wk_kernel_cache *cache = open_cache(4, true);
    assert_true(had_to_compile(cache, "a"));
    assert_false(had_to_compile(cache, "a"));
    wk_kernel_cache_destroy(cache);
    cache = open_cache(4, true);
    assert_false(had_to_compile(cache, "a"));
    assert_true(had_to_compile(cache, "bb"));
    assert_int_equal(fake.compiles, 1);
    wk_kernel_cache_destroy(cache);
}

static void the_longest_idle_go_and_held_kernels_stay(void **state) {
    (void)state;
    wk_kernel_cache *const cache = open_cache(2, false);
    const wk_kernel *held;
    bool compiled;
    assert_ok(wk_kernel_acquire(cache, "held", "k", &held, &compiled));
    assert_true(had_to_compile(cache, "a"));
    assert_true(had_to_compile(cache, "b"));
    assert_false(had_to_compile(cache, "a"));
    assert_true(had_to_compile(cache, "c"));
    assert_false(had_to_compile(cache, "a"));
    assert_true(had_to_compile(cache, "b"));
    assert_false(had_to_compile(cache, "held"));
    wk_kernel_release(cache, held);
    wk_kernel_cache_destroy(cache);
}

typedef struct {
    wk_kernel_cache *cache;
    const char *source;
    const wk_kernel *kernel;
    wk_status status;
    bool compiled;
} request;

static void *acquire(void *argument) {
    request *const r = argument;
    r->status = wk_kernel_acquire(r->cache, r->source, "k", &r->kernel, &r->compiled);
    return NULL;
}

static void acquire_at_once(request requests[THREADS]) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, acquire, &requests[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* Neither compile can end before the other has begun, so compiling under one lock would hang. */
static void different_kernels_compile_together_and_each_once(void **state) {
    (void)state;
    wk_kernel_cache *const cache = open_cache(0, false);
    pthread_barrier_t meeting;
    pthread_barrier_init(&meeting, NULL, 2);
    fake.meeting = &meeting;
    request requests[THREADS];
    for (int i = 0; i < THREADS; i++)
        requests[i] = (request){cache, i % 2 ? "odd" : "even"};
    acquire_at_once(requests);
    int compiled = 0;
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(requests[i].status, WK_OK);
        assert_ptr_equal(requests[i].kernel, requests[i % 2].kernel);
        compiled += requests[i].compiled;
        wk_kernel_release(cache, requests[i].kernel);
    }
    assert_int_equal(compiled, 2);
    assert_int_equal(fake.compiles, 2);
    pthread_barrier_destroy(&meeting);
    wk_kernel_cache_destroy(cache);
}

static void a_failed_compile_fails_every_thread_that_waits(void **state) {
    (void)state;
    wk_kernel_cache *const cache = open_cache(4, true);
    request requests[THREADS];
    for (int i = 0; i < THREADS; i++)
        requests[i] = (request){cache, "bad"};
    acquire_at_once(requests);
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(requests[i].status, WK_ERROR_COMPILE);
        assert_null(requests[i].kernel);
    }
    assert_true(had_to_compile(cache, "good"));
    wk_kernel_cache_destroy(cache);
}

static bool reaches(const char *source, const char *name) {
    const wk_header **const headers = test_calloc((size_t)wk_header_count, sizeof(const wk_header *));
    bool found = false;
    for (int i = wk_headers_reached(source, headers); i-- > 0;)
        found |= strcmp(headers[i]->name, name) == 0;
    test_free(headers);
    return found;
}

static void a_source_gets_only_the_headers_that_it_reaches(void **state) {
    (void)state;
    const char *const source = "// a kernel\n  #  include <kernels/platform.hpp>";
    assert_true(reaches(source, "kernels/platform.hpp"));
    assert_true(reaches(source, "kernels/platform/scalars.hpp"));
    assert_false(reaches(source, "kernels/pointwise.hpp"));
    assert_false(reaches("// #include <kernels/platform.hpp>\n", "kernels/platform.hpp"));
    assert_false(reaches("#include <kernels/platform>\n#include <\n#include\n#", "kernels/platform.hpp"));
    for (int i = 0; i < wk_header_count; i++)
        assert_int_equal(strlen(wk_headers[i].text), wk_headers[i].size);
}

static void a_key_covers_all_that_is_asked(void **state) {
    (void)state;
    wk_header edited = wk_headers[0];
    edited.digest[15] ^= 1;
    const wk_header *const before = &wk_headers[0], *const after = &edited;
    const wk_digest keys[] = {
        wk_unit_key(&(wk_unit){"ab", "k", &before, 1}, "-O3", "gfx942"),
        wk_unit_key(&(wk_unit){"aB", "k", &before, 1}, "-O3", "gfx942"),
        wk_unit_key(&(wk_unit){"a", "bk", &before, 1}, "-O3", "gfx942"),
        wk_unit_key(&(wk_unit){"ab", "K", &before, 1}, "-O3", "gfx942"),
        wk_unit_key(&(wk_unit){"ab", "k", &after, 1}, "-O3", "gfx942"),
        wk_unit_key(&(wk_unit){"ab", "k", &before, 1}, "-O2", "gfx942"),
        wk_unit_key(&(wk_unit){"ab", "k", &before, 1}, "-O3", "gfx950"),
    };
    for (int i = 0; i < WK_COUNT(keys); i++)
        for (int j = 0; j < i; j++)
            assert_false(wk_digest_equal(keys[i], keys[j]));
}

static void assert_dumped(const char *pattern, const char *expected) {
    glob_t found;
    char text[16] = "";
    assert_int_equal(glob(scratch_path(pattern), 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    FILE *const file = fopen(found.gl_pathv[0], "r");
    assert_non_null(fgets(text, sizeof text, file));
    assert_string_equal(text, expected);
    fclose(file);
    globfree(&found);
}

static void source_and_code_are_dumped_even_from_the_disk_cache(void **state) {
    (void)state;
    for (int round = 0; round < 2; round++) {
        if (round == 1)
            setenv("WAVEKIT_DUMP_DIR", scratch_path("new/dumps"), 1);
        wk_kernel_cache *const cache = open_cache(4, true);
        assert_int_equal(had_to_compile(cache, "source"), round == 0);
        wk_kernel_cache_destroy(cache);
    }
    assert_dumped("new/dumps/k-*.cpp", "source");
    assert_dumped("new/dumps/k-*.bin", "code");
}

int main(void) {
    if (wk_device_open("compile:gfx942", &device) != WK_OK)
        return 1;
    const struct CMUnitTest tests[] = {
        scratch_test(memory_then_disk_then_the_compiler),
        scratch_test(the_longest_idle_go_and_held_kernels_stay),
        scratch_test(different_kernels_compile_together_and_each_once),
        scratch_test(a_failed_compile_fails_every_thread_that_waits),
        cmocka_unit_test(a_source_gets_only_the_headers_that_it_reaches),
        cmocka_unit_test(a_key_covers_all_that_is_asked),
        scratch_test(source_and_code_are_dumped_even_from_the_disk_cache),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    wk_device_close(device);
    return failures;
}
