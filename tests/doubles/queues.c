/* The machine's streams, events and captures. Work runs only when something waits for it. */
#include <stdlib.h>
#include <string.h>

#include "objects.h"

static work_list queue;
static int clock_ms;
static object departed; /* stands for any stream that was destroyed with work to run */

static void finish_stream(const object *stream, size_t limit) {
    for (work *item = queue.items; item < queue.items + limit; item++) {
        if (item->done || item->stream != stream)
            continue;
        item->done = true;
        clock_ms += item->kind != RECORD && item->kind != WAIT;
        switch (item->kind) {
        case FILL: memset(item->to, item->value, item->size); break;
        case COPY: memcpy(item->to, item->from, item->size); break;
        case KERNEL: item->subject->function.code.run(item->arguments); break;
        case WAIT: finish_stream(item->subject, item->size); break;
        case RECORD:
            item->subject->reached = true;
            item->subject->time = clock_ms;
            break;
        }
    }
}

void finish_all_work(void) {
    for (size_t i = 0; i < queue.count; i++)
        finish_stream(queue.items[i].stream, i + 1);
}

void forget_all_work(void) { queue.count = 0; }

bool is_queued(const object *subject) {
    for (size_t i = 0; i < queue.count; i++)
        if (!queue.items[i].done && queue.items[i].subject == subject)
            return true;
    return false;
}

int check_unsafe_call(void) {
    const machine_thread *const thread = machine_this_thread();
    int error = 0;
    for (object *graph = machine_objects; graph && thread->capture_mode != RELAXED; graph = graph->next) {
        const bool own = graph->owner == thread && graph->mode != RELAXED;
        if (graph->open && (own || (graph->mode == GLOBAL && thread->capture_mode == GLOBAL))) {
            graph->invalidated = true;
            error = MACHINE_CAPTURE_UNSUPPORTED;
        }
    }
    return error;
}

void machine_synchronize_device(void) {
    for (object *graph = machine_objects; graph; graph = graph->next)
        graph->invalidated |= graph->open;
    finish_all_work();
}

int machine_blocking_fill(void *data, unsigned char value, size_t bytes) {
    bool captures = false;
    for (const object *graph = machine_objects; graph; graph = graph->next)
        captures |= graph->open;
    machine_synchronize_device();
    if (!captures)
        memset(data, value, bytes);
    return captures ? MACHINE_CAPTURE_IMPLICIT : 0;
}

/* The default stream waits for every blocking stream, which one that captures cannot allow. */
static object *capture_that_bars_default_stream(void) {
    for (const object *o = machine_objects; o; o = o->next)
        if (o->kind == STREAM && o->blocking && o->graph)
            return o->graph;
    return NULL;
}

static int use_stream(void *stream) {
    const int device = machine_this_thread()->device;
    if (stream) {
        const object *const found = object_find(stream, STREAM);
        return found && found->device == device ? 0 : MACHINE_INVALID_HANDLE;
    }
    object *const barring = capture_that_bars_default_stream();
    if (barring)
        barring->invalidated = true;
    return barring ? MACHINE_CAPTURE_IMPLICIT : device < 0 ? MACHINE_INVALID_CONTEXT : 0;
}

static object *capture_of(const object *stream) { return stream ? stream->graph : NULL; }

int queue_work(void *stream, work item) {
    const int error = use_stream(stream);
    if (error)
        return error;
    const object *const graph = capture_of(stream);
    if (graph && graph->invalidated)
        return MACHINE_CAPTURE_INVALIDATED;
    work_list *const list = graph ? graph->captured : &queue;
    const size_t capacity = sizeof list->items / sizeof item;
    if (!graph && queue.count == capacity) { /* a driver's full queue blocks, too */
        finish_all_work();
        forget_all_work();
    }
    if (list->count == capacity)
        abort();
    item.stream = stream;
    list->items[list->count++] = item;
    return 0;
}

int machine_stream_create(void **out, bool blocking) {
    object *stream;
    const int error = object_create(STREAM, &stream);
    if (!error) {
        stream->blocking = blocking;
        *out = stream;
    }
    return error;
}

int machine_stream_destroy(void *stream) {
    finish_stream(stream, queue.count);
    return object_destroy(object_find(stream, STREAM));
}

void machine_stream_reuse(void *stream) {
    object *const reused = object_find(stream, STREAM);
    reused->id = ++machine.last_id;
    for (work *item = queue.items; item < queue.items + queue.count; item++) {
        item->stream = item->stream == reused ? &departed : item->stream;
        item->subject = item->subject == reused ? &departed : item->subject;
    }
}

int machine_stream_id(void *stream, unsigned long long *out) {
    const object *const found = object_find(stream, STREAM);
    *out = found ? found->id : 0;
    return found ? 0 : MACHINE_INVALID_HANDLE;
}

int machine_stream_synchronize(void *stream) {
    int error = use_stream(stream);
    if (!error && capture_of(stream)) {
        capture_of(stream)->invalidated = true;
        error = MACHINE_CAPTURE_UNSUPPORTED;
    }
    if (!error)
        error = check_unsafe_call();
    if (!error)
        finish_stream(stream, queue.count);
    return error;
}

int machine_event_create(void **out, bool timed) {
    object *event;
    const int error = object_create(EVENT, &event);
    if (!error) {
        event->timed = timed;
        *out = event;
    }
    return error;
}

int machine_event_destroy(void *event) {
    object *const found = object_find(event, EVENT);
    if (found)
        finish_stream(found->recorded_on, found->position);
    return object_destroy(found);
}

int machine_event_record(void *event, void *stream) {
    object *const found = object_find(event, EVENT);
    const int error = found ? queue_work(stream, (work){RECORD, .subject = found}) : MACHINE_INVALID_HANDLE;
    if (!error) {
        found->reached = false;
        found->recorded_on = stream;
        found->position = queue.count;
        found->graph = capture_of(stream);
    }
    return error;
}

static bool is_capturing(const object *stream_if_alive) {
    for (const object *o = machine_objects; o; o = o->next)
        if (o == stream_if_alive)
            return o->kind == STREAM && o->graph;
    return false;
}

/* Waiting for a captured event draws the stream into that capture, which keeps its work in order. */
int machine_stream_wait(void *stream, void *event) {
    const object *const found = object_find(event, EVENT);
    const int error = found ? use_stream(stream) : MACHINE_INVALID_HANDLE;
    if (error)
        return error;
    machine.waits++;
    if (!found->graph && (capture_of(stream) || is_capturing(found->recorded_on)))
        return MACHINE_CAPTURE_ISOLATION; /* the second is HIP's rule alone */
    if (!found->graph)
        return queue_work(stream, (work){WAIT, .subject = found->recorded_on, .size = found->position});
    if (!stream)
        return MACHINE_CAPTURE_UNSUPPORTED;
    ((object *)stream)->graph = found->graph;
    return 0;
}

int machine_event_synchronize(void *event) {
    const object *const found = object_find(event, EVENT);
    const int error = found ? check_unsafe_call() : MACHINE_INVALID_HANDLE;
    if (!error)
        finish_stream(found->recorded_on, found->position);
    return error;
}

int machine_event_elapsed(float *milliseconds, void *start, void *stop) {
    const object *const first = object_find(start, EVENT), *const last = object_find(stop, EVENT);
    if (!first || !last || !first->timed || !last->timed)
        return MACHINE_INVALID_HANDLE;
    *milliseconds = (float)(last->time - first->time);
    return first->reached && last->reached ? 0 : MACHINE_NOT_READY;
}

int machine_exchange_capture_mode(int *mode) {
    if (*mode < GLOBAL || *mode > RELAXED)
        return MACHINE_INVALID_VALUE;
    const int before = machine_this_thread()->capture_mode;
    machine_this_thread()->capture_mode = *mode;
    *mode = before;
    return 0;
}

int machine_capture_begin(void *stream, int mode) {
    object *graph;
    int error = stream ? use_stream(stream) : MACHINE_CAPTURE_UNSUPPORTED;
    if (!error)
        error = capture_of(stream) ? MACHINE_ILLEGAL_STATE : object_create(GRAPH, &graph);
    if (error)
        return error;
    graph->open = true;
    graph->mode = (capture_mode)mode;
    graph->owner = machine_this_thread();
    ((object *)stream)->graph = graph;
    return 0;
}

int machine_capture_end(void *stream, void **graph) {
    object *const ended = capture_of(stream);
    *graph = NULL;
    if (!ended)
        return MACHINE_ILLEGAL_STATE;
    ended->open = false;
    for (object *o = machine_objects; o; o = o->next)
        if (o->graph == ended)
            o->graph = NULL;
    if (ended->invalidated) {
        object_destroy(ended);
        return MACHINE_CAPTURE_INVALIDATED;
    }
    *graph = ended;
    return 0;
}

int machine_capture_status(void *stream, int *out) {
    if (!stream && capture_that_bars_default_stream())
        return MACHINE_CAPTURE_IMPLICIT;
    const int error = use_stream(stream);
    if (!error)
        *out = capture_of(stream) ? 1 + capture_of(stream)->invalidated : 0;
    return error;
}

int machine_capture_id(void *stream, unsigned long long *out) {
    const int error = use_stream(stream);
    if (!error && capture_of(stream))
        *out = capture_of(stream)->id;
    return error;
}

int machine_graph_instantiate(void **out, void *graph) {
    const object *const found = object_find(graph, GRAPH);
    object *copy;
    const int error = found ? object_create(GRAPH, &copy) : MACHINE_INVALID_HANDLE;
    if (!error) {
        *copy->captured = *found->captured;
        *out = copy;
    }
    return error;
}

int machine_graph_destroy(void *graph) { return object_destroy(object_find(graph, GRAPH)); }

int machine_graph_launch(void *graph, void *stream) {
    const object *const found = object_find(graph, GRAPH);
    int error = found ? 0 : MACHINE_INVALID_HANDLE;
    for (size_t i = 0; !error && i < found->captured->count; i++)
        if (found->captured->items[i].kind != RECORD)
            error = queue_work(stream, found->captured->items[i]);
    return error;
}
