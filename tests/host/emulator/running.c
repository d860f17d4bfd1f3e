/* The emulator as a device: orders of execution, threads, large launches, modules and its compiler. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device/emulator/sanitizer.h"
#include "rig.h"

enum { ORDERED_LANES = 6 * 96 };

static void record_order(const char *order, uint32_t *out) {
    rig self;
    setenv("WAVEKIT_CPU_ORDER", order, 1);
    rig_open(&self, "cpu:sm_90");
    unsetenv("WAVEKIT_CPU_ORDER");
    assert_ok(rig_run(&self, (wk_launch){6, 96}, "data[1 + atomic_add(data, 1u)] = block_id() * 96 + id;"));
    assert_int_equal(self.data[0], ORDERED_LANES);
    memcpy(out, self.data + 1, ORDERED_LANES * sizeof *out);
    rig_close(&self);
}

static void the_order_follows_the_environment(void **state) {
    (void)state;
    uint32_t forward[ORDERED_LANES], reverse[ORDERED_LANES], seven[ORDERED_LANES], other[ORDERED_LANES];
    bool seen[ORDERED_LANES] = {false};
    record_order("forward", forward);
    record_order("reverse", reverse);
    record_order("7", seven);
    for (uint32_t i = 0; i < ORDERED_LANES; i++) {
        assert_int_equal(forward[i], i);
        assert_int_equal(reverse[i], ORDERED_LANES - 1 - i);
        assert_false(seen[seven[i]]);
        seen[seven[i]] = true;
    }
    record_order("7", other);
    assert_memory_equal(seven, other, sizeof other);
    record_order("8", other);
    assert_memory_not_equal(seven, other, sizeof other);

    wk_device *device;
    setenv("WAVEKIT_CPU_ORDER", "sideways", 1);
    assert_refused(wk_device_open("cpu", &device), WK_ERROR_ARGUMENT, "WAVEKIT_CPU_ORDER is 'sideways'");
    unsetenv("WAVEKIT_CPU_ORDER");
}

static void the_wave_is_the_architectures(void **state) {
    (void)state;
    const char *const devices[] = {"cpu:gfx1100", "cpu:gfx942"};
    for (int i = 0; i < 2; i++) {
        rig self;
        rig_open(&self, devices[i]);
        assert_ok(rig_run(&self, (wk_launch){1, 128}, "data[id] = shuffle(id, wave_size - 1);"));
        assert_int_equal(self.data[0], (32 << i) - 1);
        rig_close(&self);
    }
}

typedef struct {
    const rig *shared;
    uint32_t sum; /* plain host memory */
    wk_status status;
} worker;

static void *launch_often(void *argument) {
    worker *const self = argument;
    for (int i = 0; i < 10 && self->status == WK_OK; i++) {
        void *unrelated = NULL;
        self->status = wk_device_alloc(self->shared->device, 64, &unrelated);
        if (self->status == WK_OK)
            self->status = rig_launch(self->shared, (wk_launch){2, 256, 1024}, &self->sum);
        wk_device_free(self->shared->device, unrelated);
    }
    return NULL;
}

static void many_threads_launch_at_once(void **state) {
    enum { THREADS = 8 };
    assert_ok(rig_compile(*state, 256,
                          "store<4>(lds() + 4 * id, {id}); barrier();\n"
                          "atomic_add(data, shuffle_xor<1>(load<4>(lds() + 1020 - 4 * id).word[0]));"));
    pthread_t threads[THREADS];
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){*state};
        assert_int_equal(pthread_create(&threads[i], NULL, launch_often, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(workers[i].status, WK_OK);
        assert_int_equal(workers[i].sum, 10 * 2 * (255 * 256 / 2));
    }
}

static void the_largest_cluster_runs_together(void **state) {
    rig *const self = *state;
    const uint32_t size = (uint32_t)wk_device_props_of(self->device)->max_cluster;
    assert_ok(rig_run(self, (wk_launch){size, 1024, 0, size},
                      "atomic_add(data, 1u); cluster_barrier(); WK_ASSERT(*data == block_count() * 1024);"));
    assert_int_equal(self->data[0], size * 1024);
}

static void a_lane_has_room_for_a_large_frame(void **state) {
    rig *const self = *state;
    assert_ok(rig_run(self, (wk_launch){1, 4},
                      "volatile u32 large[100000]; large[0] = id; large[99999] = 1; barrier();\n"
                      "data[id] = large[0] + large[99999];"));
    assert_int_equal(self->data[3], 4);
}

/* Both are loaded through the same descriptor number. */
static void two_loaded_kernels_stay_apart(void **state) {
    rig *const first = *state, second;
    rig_open(&second, "cpu:sm_90");
    assert_ok(rig_compile(first, 1, "*data = 1;"));
    assert_ok(rig_run(&second, (wk_launch){1, 1}, "*data = 2;"));
    assert_ok(rig_launch(first, (wk_launch){1, 1}, first->data));
    assert_int_equal(*first->data, 1);
    assert_int_equal(*second.data, 2);
    rig_close(&second);
}

static void foreign_code_is_refused(void **state) {
    const rig *const self = *state;
    wk_module *module;
    assert_refused(wk_device_load(self->device, "not an object", 13, &module), WK_ERROR_DEVICE,
                   "cannot load a kernel");
}

static void a_compile_error_is_located(void **state) {
    assert_refused(rig_compile(*state, 1, "\nundeclared = 1;"), WK_ERROR_COMPILE, "body:2");
}

static void a_missing_compiler_is_named(void **state) {
    (void)state;
    rig self;
    setenv("WAVEKIT_CXX", "no such compiler", 1);
    rig_open(&self, "cpu");
    unsetenv("WAVEKIT_CXX");
    assert_refused(rig_compile(&self, 1, "// never cached"), WK_ERROR_NO_DEVICE, "'no such compiler'");
    rig_close(&self);
}

/* A plain pointer escapes the emulator's own checks, so this runs in a child that the sanitizer ends. */
static void assert_sanitizer_stops(const rig *self) {
    FILE *const log = tmpfile();
    assert_non_null(log);
    const pid_t child = fork();
    if (child == 0) {
        dup2(fileno(log), STDERR_FILENO);
        _exit(rig_launch(self, (wk_launch){1, 65, 64}, self->data) == WK_OK ? 0 : 2);
    }
    int ending;
    assert_int_equal(waitpid(child, &ending, 0), child);
    char report[1024] = "";
    rewind(log);
    assert_true(fread(report, 1, sizeof report - 1, log) > 0);
    fclose(log);
    assert_non_null(strstr(report, "ERROR: AddressSanitizer"));
}

static void kernels_can_be_built_with_the_sanitizer(void **state) {
    rig self = *(rig *)*state;
    setenv("WAVEKIT_CPU_ASAN", "1", 1);
    if (!wk_asan_present()) {
        assert_refused(wk_kernel_cache_create(self.device, &self.cache), WK_ERROR_UNSUPPORTED,
                       "needs AddressSanitizer");
    } else {
        rig_open(&self, "cpu");
        const char *const overruns[] = {"u8 own[64] = {}; barrier(); *data = own[id];",
                                        "barrier(); *data = lds()[id];",
                                        "barrier(); *data = bytes[4036 + id];"};
        for (int i = 0; i < 3; i++) {
            assert_ok(rig_run(&self, (wk_launch){2, 64, 64}, overruns[i]));
            assert_sanitizer_stops(&self);
        }
        rig_close(&self);
    }
    unsetenv("WAVEKIT_CPU_ASAN");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_order_follows_the_environment),
        cmocka_unit_test(the_wave_is_the_architectures),
        rig_test(many_threads_launch_at_once),
        rig_test(the_largest_cluster_runs_together),
        rig_test(a_lane_has_room_for_a_large_frame),
        rig_test(two_loaded_kernels_stay_apart),
        rig_test(foreign_code_is_refused),
        rig_test(a_compile_error_is_located),
        cmocka_unit_test(a_missing_compiler_is_named),
        rig_test(kernels_can_be_built_with_the_sanitizer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
