/* The tuning store's file: reading it, merging it, sharing it, and leaving it alone when it is not
 * understood. */
#include <sys/wait.h>

#include "choosing.h"

#define HEADING "wavekit tuning 1\n"
#define FIRST "sm_90/132 00000000000000a1 split:groups=16:block=256"
#define SECOND "gfx942/304 00000000000000b2 staged:block=64:lds"

static wk_context *open_context(void) {
    wk_context *context;
    assert_ok(wk_context_create("compile:sm_90", &context));
    return context;
}

static const char *stored_for(wk_context *context, uint64_t stage) {
    static char config[128];
    return wk_store_find(&context->experience.store, stage, config, sizeof config) ? config : "";
}

static void it_is_read_however_it_was_saved(void **state) {
    (void)state;
    static const char *const texts[] = {
        HEADING FIRST " # a remark\n" SECOND "\n",
        "\xEF\xBB\xBF# ours\r\nwavekit tuning 1\r\n\r\n  sm_90/132\t00000000000000A1  "
        "split:groups=16:block=256 ",
        HEADING "sm_90/132 00000000000000a1 block:block=64\n" HEADING FIRST "\n",
    };
    for (int i = 0; i < WK_COUNT(texts); i++) {
        write_file("store", texts[i]);
        wk_context *const context = open_context();
        assert_string_equal(stored_for(context, 0xa1), "split:groups=16:block=256");
        assert_string_equal(stored_for(context, 0xb2), "");
        wk_context_destroy(context);
    }
}

static void merging_keeps_both_and_prefers_the_newcomer(void **state) {
    (void)state;
    write_file("store", HEADING "sm_90/132 00000000000000a1 block:block=64\n" SECOND " # kept\n");
    write_file("other", HEADING FIRST "\n");
    wk_context *const context = open_context();
    assert_ok(wk_merge_tuning(context, "other"));
    assert_string_equal(file_text("store"), HEADING SECOND " # kept\n" FIRST "\n");
    assert_string_equal(stored_for(context, 0xa1), "split:groups=16:block=256");
    assert_refused(wk_merge_tuning(context, "absent"), WK_ERROR_ARGUMENT, "absent: No such file");
    assert_refused(wk_merge_tuning(context, "."), WK_ERROR_ARGUMENT, "not a plain file");
    assert_refused(wk_merge_tuning(context, NULL), WK_ERROR_ARGUMENT, "path is NULL");
    wk_context_destroy(context);
}

enum { LOG_BYTES = 2048 };

/* All of them, since a machine with no GPU compiler warns of that too. */
static void keep_lines(wk_log_level level, const char *message, void *kept) {
    (void)level;
    const size_t used = strlen(kept);
    snprintf((char *)kept + used, LOG_BYTES - used, "%s\n", message);
}

static void a_damaged_or_newer_file_is_reported_and_left(void **state) {
    (void)state;
    static const struct {
        const char *text, *cause;
        wk_status status;
    } cases[] = {
        {"wavekit tuning 2\n" FIRST "\n", "store, line 1: version 2 is newer", WK_ERROR_UNSUPPORTED},
        {FIRST "\n", "line 1: expected 'wavekit tuning 1'", WK_ERROR_ARGUMENT},
        {HEADING FIRST "\nsm_90/132 0000", "line 3: expected a device", WK_ERROR_ARGUMENT},
        {"# ours\rwavekit tuning 1\r" FIRST "\r", "CR alone", WK_ERROR_ARGUMENT},
        {HEADING FIRST " more\n", "line 2", WK_ERROR_ARGUMENT},
        {HEADING "sm_90/132 0x000000000000a1 a:b\n", "line 2", WK_ERROR_ARGUMENT},
    };
    write_file("other", HEADING SECOND "\n");
    for (int i = 0; i < WK_COUNT(cases); i++) {
        char warning[LOG_BYTES] = "";
        write_file("store", cases[i].text);
        wk_set_log_callback(WK_LOG_WARNING, keep_lines, warning);
        wk_context *const context = open_context();
        wk_set_log_callback(WK_LOG_OFF, NULL, NULL);
        assert_non_null(strstr(warning, cases[i].cause));
        assert_string_equal(stored_for(context, 0xa1), "");
        assert_refused(wk_merge_tuning(context, "other"), cases[i].status, cases[i].cause);
        assert_string_equal(file_text("store"), cases[i].text);
        wk_context_destroy(context);
    }
}

static void a_link_to_a_shared_file_stays_a_link(void **state) {
    (void)state;
    write_file("other", "");
    assert_int_equal(symlink("other", "store"), 0);
    wk_context *const context = open_context();
    store_choice(context, 0xa1, "split:groups=16:block=256");
    assert_string_equal(file_text("other"), HEADING FIRST "\n");
    assert_int_equal(unlink("other.lock"), 0);
    wk_context_destroy(context);
}

enum { THREADS = 3, ADDED_BY_EACH = 12 };

typedef struct {
    wk_context *context;
    uint64_t first;
    bool lost;
} writer;

static void *add_entries(void *argument) {
    writer *const w = argument;
    wk_store *const store = &w->context->experience.store;
    char config[8];
    for (uint64_t stage = w->first; stage < w->first + ADDED_BY_EACH; stage++)
        w->lost |= wk_store_add(store, &(wk_tuned){store->device, stage, "a:b"}, 1) != WK_OK ||
                   !wk_store_find(store, stage, config, sizeof config);
    return NULL;
}

static void concurrent_writers_lose_nothing(void **state) {
    (void)state;
    wk_context *const context = open_context();
    const pid_t child = fork();
    writer writers[THREADS];
    pthread_t threads[THREADS];
    bool lost = false;
    for (int i = 0; i < THREADS; i++) {
        writers[i] = (writer){context, (uint64_t)(child ? i : THREADS + i) * ADDED_BY_EACH};
        assert_int_equal(pthread_create(&threads[i], NULL, add_entries, &writers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        lost |= pthread_join(threads[i], NULL) || writers[i].lost;
    if (!child)
        _exit(lost);
    int status;
    assert_true(!lost && waitpid(child, &status, 0) == child && status == 0);
    assert_ok(wk_store_refresh(&context->experience.store));
    assert_int_equal(context->experience.store.entries.count, 2 * THREADS * ADDED_BY_EACH);
    wk_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(it_is_read_however_it_was_saved),
        scratch_test(merging_keeps_both_and_prefers_the_newcomer),
        scratch_test(a_damaged_or_newer_file_is_reported_and_left),
        scratch_test(a_link_to_a_shared_file_stays_a_link),
        scratch_test(concurrent_writers_lose_nothing),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
