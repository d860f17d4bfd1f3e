/* A context's plans for one-call operators, of which the least recently used gives way.
 *
 * Each plan holds its context, so wk_context_destroy empties this cache before it lets go itself. */
#include "api/calls.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "base/fork.h"
#include "plan/context.h"

typedef struct entry {
    LIST_ENTRY(entry) in_bucket;
    TAILQ_ENTRY(entry) by_age;
    atomic_int holders; /* the cache, and each call in progress */
    bool is_captured;   /* by a graph, which may replay at any time: kept, and not in by_age */
    uint64_t hash;
    wk_call call;
    wk_plan *plan;
    wk_arena arena;
} entry;

struct wk_call_cache {
    pthread_mutex_t lock;
    wk_fork_watch fork_watch;
    LIST_HEAD(, entry) buckets[WK_CACHED_CALLS];
    TAILQ_HEAD(, entry) by_age; /* oldest first */
    int aging;                  /* its length */
};

static void destroy_entry(entry *e) {
    wk_plan_destroy(e->plan);
    wk_arena_release(&e->arena);
    free(e);
}

static void release(entry *e) {
    if (e && atomic_fetch_sub(&e->holders, 1) == 1)
        destroy_entry(e);
}

static void destroy_cache(struct wk_call_cache *cache) {
    wk_unwatch_forks(&cache->fork_watch);
    for (int i = 0; i < WK_CACHED_CALLS; i++)
        for (entry *e = LIST_FIRST(&cache->buckets[i]), *next; e; e = next) {
            next = LIST_NEXT(e, in_bucket);
            release(e);
        }
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static wk_status cache_of(wk_context *context, struct wk_call_cache **out) {
    if ((*out = atomic_load(&context->calls)))
        return WK_OK;
    struct wk_call_cache *const fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return wk_out_of_memory();
    pthread_mutex_init(&fresh->lock, NULL);
    TAILQ_INIT(&fresh->by_age);
    fresh->fork_watch.lock = &fresh->lock;
    wk_watch_forks(&fresh->fork_watch);
    if (atomic_compare_exchange_strong(&context->calls, out, fresh)) {
        context->destroy_calls = destroy_cache;
        *out = fresh;
    } else {
        destroy_cache(fresh);
    }
    return WK_OK;
}

/* Holds the call's entry for the caller. If there is none, `fresh` (which may be NULL) becomes it. */
static entry *acquire(struct wk_call_cache *cache, const wk_call *call, uint64_t hash, bool capturing,
                      entry *fresh) {
    entry *found, *evicted = NULL;
    pthread_mutex_lock(&cache->lock);
    LIST_FOREACH(found, &cache->buckets[hash % WK_CACHED_CALLS], in_bucket) {
        if (found->hash == hash && wk_calls_match(&found->call, call))
            break;
    }
    if (found && !found->is_captured) {
        TAILQ_REMOVE(&cache->by_age, found, by_age);
        cache->aging--;
    } else if (!found && fresh) {
        found = fresh;
        found->holders++;
        LIST_INSERT_HEAD(&cache->buckets[hash % WK_CACHED_CALLS], found, in_bucket);
    }
    if (found) {
        found->holders++;
        found->is_captured |= capturing;
    }
    if (found && !found->is_captured) {
        TAILQ_INSERT_TAIL(&cache->by_age, found, by_age);
        cache->aging++;
    }
    if (cache->aging > WK_CACHED_CALLS) {
        evicted = TAILQ_FIRST(&cache->by_age);
        TAILQ_REMOVE(&cache->by_age, evicted, by_age);
        LIST_REMOVE(evicted, in_bucket);
        cache->aging--;
    }
    pthread_mutex_unlock(&cache->lock);
    release(evicted);
    return found;
}

/* The plan is for aligned and distinct tensors, so that one odd call does not slow those after it. */
static wk_status plan_call(wk_context *context, const wk_call *call, entry *e) {
    WK_TRY(wk_call_copy(&e->arena, call, &e->call));
    const char *program = e->call.program;
    if (!program) {
        wk_text text = {&e->arena};
        wk_text_printf(&text, "%s = ", e->call.output->name);
        call->write_expression(call, &text);
        WK_TRY(wk_text_finish(&text, &program));
    }
    const char *const options = call->program && *call->options ? call->options : NULL;
    const wk_status status =
        wk_plan_create(context, program, e->call.inputs, wk_call_tensor_count(call), options, &e->plan);
    if (status != WK_ERROR_PROGRAM || call->program)
        return status;
    return wk_fail(WK_ERROR_ARGUMENT, "in `%.100s`, %s", program, wk_last_error());
}

/* Planning takes no lock, so two threads may both plan a new call. The second drops its own. */
static wk_status find_plan(wk_context *context, const wk_call *call, bool capturing, entry **out) {
    struct wk_call_cache *cache;
    WK_TRY(cache_of(context, &cache));
    const uint64_t hash = wk_call_hash(call);
    if ((*out = acquire(cache, call, hash, capturing, NULL)))
        return WK_OK;
    entry *const fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return wk_out_of_memory();
    fresh->hash = hash;
    const wk_status status = plan_call(context, call, fresh);
    if (status == WK_OK)
        *out = acquire(cache, call, hash, capturing, fresh);
    if (*out != fresh)
        destroy_entry(fresh);
    return status;
}

wk_status wk_call_run(wk_context *context, const wk_call *call, void *stream) {
    if (!context)
        return wk_fail(WK_ERROR_ARGUMENT, "the context is NULL");
    bool capturing = false;
    if (stream) /* the default stream cannot be captured */
        WK_TRY(wk_device_is_capturing(context->device, stream, &capturing));
    entry *held;
    WK_TRY(find_plan(context, call, capturing, &held));
    void *data[WK_MAX_TENSORS];
    for (size_t i = 0; i < wk_call_tensor_count(call); i++)
        data[i] = wk_call_tensor(call, i)->data;
    const wk_status status = wk_plan_run(held->plan, data, stream);
    release(held);
    return status;
}
