/* The insides of the machine: its handles, and the work that is queued on them. */
#pragma once

#include "machine.h"

typedef enum { MEMORY, MODULE, STREAM, EVENT, GRAPH } object_kind;
typedef enum { GLOBAL, THREAD_LOCAL, RELAXED } capture_mode;

typedef struct object object;

typedef struct {
    enum { FILL, COPY, KERNEL, RECORD, WAIT } kind;
    object *stream;  /* NULL: the default stream */
    object *subject; /* the module, the event, or the stream that is waited for */
    void *to;
    const void *from;
    size_t size; /* bytes; or, for a wait, how much of the queue it covers */
    unsigned char value;
    bool done;
    _Alignas(16) char arguments[64];
} work;

typedef struct {
    work items[256];
    size_t count;
} work_list;

struct object {
    machine_function function; /* first: a module is its one function */
    object_kind kind;
    int device;
    unsigned long long id;
    object *next;

    void *data; /* memory */
    size_t bytes;

    bool blocking; /* a stream */
    object *graph; /* that a stream captures into, or an event was recorded in */

    bool timed, reached; /* an event */
    object *recorded_on;
    size_t position;
    int time;

    work_list *captured; /* a graph */
    bool open, invalidated;
    capture_mode mode;
    const machine_thread *owner;
};

extern object *machine_objects;

int object_create(object_kind kind, object **out);
object *object_find(const void *handle, object_kind kind); /* NULL, and a misuse, if it is not alive */
int object_destroy(object *doomed);

/* Refuses a call that allocates, frees or blocks, and ends the captures that forbid it. */
int check_unsafe_call(void);

int queue_work(void *stream, work item);
bool is_queued(const object *subject);
void finish_all_work(void);
void forget_all_work(void);
