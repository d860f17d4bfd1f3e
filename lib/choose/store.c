/* Writers take turns under a lock file, and rename a whole new file into place, so readers need no lock. */
#include "choose/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"
#include "choose/lines.h"
#include "choose/stage_key.h"
#include "jit/disk_cache.h"

static bool is_word(const char *text, char mark) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_-:=/";
    return text && !text[strspn(text, letters)] && strchr(text, mark);
}

static wk_status parse_entry(wk_arena *arena, char *line, void *records) {
    wk_tuned_list *const list = records;
    char *remark = line, *rest = strsep(&remark, "#");
    const char *const device = strtok_r(rest, " \t", &rest), *const stage = strtok_r(NULL, " \t", &rest),
                      *const config = strtok_r(NULL, " \t", &rest);
    if (!is_word(device, '/') || !is_word(config, ':') || strtok_r(NULL, " \t", &rest) ||
        strlen(stage) != WK_STAGE_KEY_LENGTH ||
        strspn(stage, "0123456789abcdefABCDEF") != WK_STAGE_KEY_LENGTH)
        return wk_fail(WK_ERROR_ARGUMENT, "expected a device, %d hexadecimal digits and a configuration",
                       WK_STAGE_KEY_LENGTH);
    remark = remark ? remark + strspn(remark, " \t") : NULL;
    WK_APPEND(arena, list->at, list->count, (wk_tuned){device, strtoull(stage, NULL, 16), config, remark});
    return WK_OK;
}

static const wk_line_format format = {"tuning", 1, parse_entry};

wk_status wk_read_tuned(wk_arena *arena, const char *path, wk_tuned_list *list) {
    return wk_read_lines(arena, path, &format, list);
}

static int compare_keys(const void *first, const void *second) {
    const wk_tuned *const a = first, *const b = second;
    const int devices = strcmp(a->device, b->device);
    return devices ? devices : (a->stage > b->stage) - (a->stage < b->stage);
}

static int latest_first(const void *a, const void *b) {
    const int keys = compare_keys(a, b);
    return keys ? keys : ((const wk_tuned *)b)->order - ((const wk_tuned *)a)->order;
}

static void keep_the_latest(wk_tuned_list *list) {
    if (!list->count)
        return;
    for (int i = 0; i < list->count; i++)
        list->at[i].order = i;
    qsort(list->at, (size_t)list->count, sizeof *list->at, latest_first);
    int kept = 1;
    for (int i = 1; i < list->count; i++)
        if (compare_keys(&list->at[kept - 1], &list->at[i]) != 0)
            list->at[kept++] = list->at[i];
    list->count = kept;
}

static wk_status read_if_there(wk_arena *arena, const char *path, wk_tuned_list *list) {
    return access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR)
               ? WK_OK
               : wk_read_tuned(arena, path, list);
}

wk_status wk_store_refresh(wk_store *store) {
    wk_arena arena = {0};
    wk_tuned_list entries = {0};
    pthread_rwlock_wrlock(&store->lock); /* from the start, or an older reading could replace a newer */
    const wk_status status = read_if_there(&arena, store->path, &entries);
    wk_arena_release(status == WK_OK ? &store->arena : &arena);
    if (status == WK_OK) {
        keep_the_latest(&entries);
        store->arena = arena;
        store->entries = entries;
    }
    pthread_rwlock_unlock(&store->lock);
    return status;
}

void wk_store_open(wk_store *store, const wk_device *device) {
    const wk_device_props *const props = wk_device_props_of(device);
    *store = (wk_store){.lock = PTHREAD_RWLOCK_INITIALIZER};
    snprintf(store->device, sizeof store->device, "%s%s/%d",
             wk_device_kind_of(device) == WK_DEVICE_EMULATED ? "cpu:" : "", props->arch,
             props->compute_units);
    const char *const named = secure_getenv("WAVEKIT_TUNING_FILE");
    char folder[PATH_MAX];
    const int length = named && *named           ? snprintf(store->path, PATH_MAX, "%s", named)
                       : wk_cache_folder(folder) ? snprintf(store->path, PATH_MAX, "%s/tuning.txt", folder)
                                                 : PATH_MAX;
    if (length >= PATH_MAX)
        store->path[0] = '\0';
    if (wk_store_refresh(store) != WK_OK)
        wk_log(WK_LOG_WARNING, "planning without tuning results: %s", wk_last_error());
}

void wk_store_close(wk_store *store) {
    wk_arena_release(&store->arena);
    pthread_rwlock_destroy(&store->lock);
}

bool wk_store_is_empty(wk_store *store) {
    pthread_rwlock_rdlock(&store->lock);
    const bool is_empty = !store->entries.count;
    pthread_rwlock_unlock(&store->lock);
    return is_empty;
}

bool wk_store_find(wk_store *store, uint64_t stage, char *config, size_t room) {
    const wk_tuned wanted = {store->device, stage};
    pthread_rwlock_rdlock(&store->lock);
    const wk_tuned *const found =
        store->entries.count
            ? bsearch(&wanted, store->entries.at, (size_t)store->entries.count, sizeof wanted, compare_keys)
            : NULL;
    if (found)
        snprintf(config, room, "%s", found->config);
    pthread_rwlock_unlock(&store->lock);
    return found != NULL;
}

static wk_status cannot_write(const char *path) {
    return wk_fail(WK_ERROR_ARGUMENT, "cannot write %s: %s", path, strerror(errno));
}

static wk_status path_beside(wk_arena *arena, const char *path, const char *suffix, const char **out) {
    wk_text text = {arena};
    wk_text_printf(&text, "%s%s", path, suffix);
    return wk_text_finish(&text, out);
}

static wk_status replace_file(wk_arena *arena, const char *path, const wk_tuned_list *list) {
    wk_text text = {arena};
    wk_text_printf(&text, "wavekit %s %d\n", format.kind, format.version);
    for (const wk_tuned *t = list->at; t && t < list->at + list->count; t++)
        wk_text_printf(&text, "%s %016" PRIx64 " %s%s%s\n", t->device, t->stage, t->config,
                       t->remark ? " # " : "", t->remark ? t->remark : "");
    const char *contents, *draft;
    WK_TRY(wk_text_finish(&text, &contents));
    WK_TRY(path_beside(arena, path, ".new", &draft));
    unlink(draft);
    const int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return cannot_write(draft);
    const bool is_done =
        wk_write_all(file, contents, text.length) && fsync(file) == 0 && rename(draft, path) == 0;
    const wk_status status = is_done ? WK_OK : cannot_write(path);
    close(file);
    unlink(draft);
    return status;
}

static wk_status add_to_file(wk_arena *arena, const char *path, const wk_tuned *entries, int count) {
    wk_tuned_list list = {0};
    WK_TRY(read_if_there(arena, path, &list));
    for (int i = 0; i < count; i++)
        WK_APPEND(arena, list.at, list.count, entries[i]);
    keep_the_latest(&list);
    return replace_file(arena, path, &list);
}

static wk_status add_in_turn(wk_arena *arena, const char *named, const wk_tuned *entries, int count) {
    char resolved[PATH_MAX], folder[PATH_MAX];
    const char *const path = realpath(named, resolved) ? resolved : named, *lock_path;
    snprintf(folder, sizeof folder, "%s", path);
    wk_make_folders(dirname(folder), 0700);
    WK_TRY(path_beside(arena, path, ".lock", &lock_path));
    const int lock = open(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (lock < 0)
        return cannot_write(lock_path);
    const wk_status status = TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) == 0
                                 ? add_to_file(arena, path, entries, count)
                                 : cannot_write(lock_path);
    flock(lock, LOCK_UN); /* a child forked meanwhile would keep it */
    close(lock);
    return status;
}

wk_status wk_store_add(wk_store *store, const wk_tuned *entries, int count) {
    if (!store->path[0])
        return wk_fail(WK_ERROR_ARGUMENT, "tuning results have nowhere to go: set WAVEKIT_TUNING_FILE");
    wk_arena arena = {0};
    const wk_status status = add_in_turn(&arena, store->path, entries, count);
    wk_arena_release(&arena);
    return status == WK_OK ? wk_store_refresh(store) : status;
}
