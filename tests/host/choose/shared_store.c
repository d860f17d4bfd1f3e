/* A tuning store that two users share. Under root the second user is a real one; otherwise the modes stand
 * in. */
#include <grp.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "choosing.h"

enum { NOBODY = 65534 };

static wk_context *open_context(const char *store) {
    wk_context *context;
    setenv("WAVEKIT_TUNING_FILE", store, 1);
    assert_ok(wk_context_create("compile:sm_90", &context));
    return context;
}

/* Whether adding a stage succeeds, or else fails with a message that has `cause`. */
static bool another_user_adds(wk_context *context, uint64_t stage, const char *cause) {
    const pid_t child = fork();
    if (!child) {
        wk_store *const store = &context->experience.store;
        if (geteuid() == 0 && (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY)))
            _exit(2);
        umask(077);
        const wk_status status = wk_store_add(store, &(wk_tuned){store->device, stage, "a:b"}, 1);
        _exit(cause ? status == WK_OK || !strstr(wk_last_error(), cause) : status != WK_OK);
    }
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

static mode_t mode_of(const char *path) {
    struct stat about;
    assert_int_equal(stat(path, &about), 0);
    return about.st_mode & 07777;
}

static void both_add_and_the_mode_stays(void **state) {
    (void)state;
    static const struct {
        mode_t folder, store, lock; /* a lock of 0 is as it was made */
    } cases[] = {
        {0777, 0644}, {0777, 0666}, {0777, 0666, 0444}, {0777, 0666, 0200}, {01777, 0666}, {0555, 0666},
    };
    for (int i = 0; i < WK_COUNT(cases); i++) {
        assert_int_equal(chmod(".", cases[i].folder | S_IWUSR), 0);
        wk_context *const context = open_context("store");
        const mode_t mask = umask(077);
        store_choice(context, 1, "a:b");
        assert_true(chmod("store", cases[i].store) == 0 && chmod(".", cases[i].folder) == 0 &&
                    (!cases[i].lock || chmod("store.lock", cases[i].lock) == 0));
        assert_true(another_user_adds(context, 2, NULL));
        assert_int_equal(mode_of("store"), cases[i].store);
        store_choice(context, 3, "a:b");
        umask(mask);
        assert_int_equal(mode_of("store"), cases[i].store);
        assert_int_equal(context->experience.store.entries.count, 3);
        wk_context_destroy(context);
        assert_true(chmod(".", 0700) == 0 && empty_scratch_folder(NULL) == 0);
    }
}

static void a_closed_folder_is_named_as_the_cause(void **state) {
    (void)state;
    static const char *const paths[] = {"store", ".cache/wavekit/store"};
    assert_int_equal(chmod(".", 0555), 0);
    for (int i = 0; i < WK_COUNT(paths); i++) {
        wk_context *const context = open_context(paths[i]);
        assert_true(another_user_adds(context, 1, "store: Permission denied; WAVEKIT_TUNING_FILE"));
        wk_context_destroy(context);
    }
    assert_int_equal(chmod(".", 0700), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(both_add_and_the_mode_stays),
                                       scratch_test(a_closed_folder_is_named_as_the_cause)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
