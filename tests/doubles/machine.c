/* The machine's GPUs, handles, memory and modules. */
#include <stdlib.h>
#include <string.h>

#include "objects.h"

#define KIB (1u << 10)
#define MIB (1u << 20)
#define GIB ((size_t)1 << 30)

const machine_gpu machine_mi300x = {"AMD Instinct MI300X",
                                    "gfx942:sramecc+:xnack-",
                                    64,
                                    304,
                                    4,
                                    32,
                                    64 * KIB,
                                    8,
                                    {32 * KIB, 4 * MIB, 256 * MIB},
                                    .pci_bus = 0x1b,
                                    .memory_bytes = 192 * GIB};
const machine_gpu machine_rx7900xtx = {"Radeon RX 7900 XTX",
                                       "gfx1100",
                                       32,
                                       96,
                                       2,
                                       32,
                                       64 * KIB,
                                       1,
                                       {32 * KIB, 6 * MIB, 96 * MIB},
                                       .pci_bus = 0xc3,
                                       .memory_bytes = 24 * GIB};
const machine_gpu machine_h100 = {
    "NVIDIA H100 80GB HBM3", "sm_90", 32, 132, 4, 64, 227 * KIB, 1, {0, 50 * MIB}, .memory_bytes = 80 * GIB};

machine_state machine;
object *machine_objects;

machine_thread *machine_this_thread(void) {
    static _Thread_local machine_thread thread = {.device = -1};
    return &thread;
}

void machine_reset(const machine_gpu *gpus, int count) {
    forget_all_work();
    while (machine_objects)
        object_destroy(machine_objects);
    machine = (machine_state){
        .gpu_count = count, .hip_version = 60342134, .cuda_version = 13000, .resets = machine.resets + 1};
    for (int i = 0; i < count; i++)
        machine.gpus[i] = gpus[i];
    *machine_this_thread() = (machine_thread){.device = -1};
}

__attribute__((constructor)) static void switch_on(void) {
    machine_reset(&machine_mi300x, getenv("MACHINE_HAS_MI300X") != NULL);
    machine.gpus[0].memory_bytes = (size_t)16 * MIB;
}

int machine_call(void) { return ++machine.calls == machine.failing_call ? machine.failure : 0; }

int object_create(object_kind kind, object **out) {
    if (machine_this_thread()->device < 0)
        return MACHINE_INVALID_CONTEXT;
    object *const created = calloc(1, sizeof *created);
    work_list *const captured = kind == GRAPH ? calloc(1, sizeof *captured) : NULL;
    if (!created || (kind == GRAPH && !captured))
        abort();
    *created = (object){
        .kind = kind, .device = machine_this_thread()->device, .next = machine_objects, .captured = captured};
    created->id = ++machine.last_id;
    *out = machine_objects = created;
    machine.live_objects++;
    return 0;
}

object *object_find(const void *handle, object_kind kind) {
    for (object *o = machine_objects; o; o = o->next)
        if (o->kind == kind && handle == (kind == MEMORY ? o->data : o))
            return o;
    machine.misuses++;
    return NULL;
}

int object_destroy(object *doomed) {
    if (!doomed)
        return MACHINE_INVALID_HANDLE;
    object **link = &machine_objects;
    while (*link != doomed)
        link = &(*link)->next;
    *link = doomed->next;
    free(doomed->data);
    free(doomed->captured);
    free(doomed);
    machine.live_objects--;
    return 0;
}

int machine_memory_info(size_t *available, size_t *total) {
    const int device = machine_this_thread()->device;
    if (device < 0)
        return MACHINE_INVALID_CONTEXT;
    *available = *total = machine.gpus[device].memory_bytes;
    for (const object *o = machine_objects; o; o = o->next)
        *available -= o->device == device ? o->bytes : 0;
    return 0;
}

int machine_alloc(void **out, size_t bytes) {
    size_t available, total;
    object *memory;
    int error = bytes ? check_unsafe_call() : MACHINE_INVALID_VALUE;
    if (!error)
        error = machine_memory_info(&available, &total);
    if (!error)
        error = bytes > available ? MACHINE_OUT_OF_MEMORY : object_create(MEMORY, &memory);
    if (error)
        return error;
    if (posix_memalign(&memory->data, 256, bytes) != 0)
        abort();
    memory->bytes = bytes;
    *out = memset(memory->data, 0xCD, bytes);
    return 0;
}

int machine_free(void *data) {
    const int error = check_unsafe_call();
    if (error)
        return error;
    finish_all_work();
    return object_destroy(object_find(data, MEMORY));
}

int machine_fill(void *data, unsigned char value, size_t bytes, void *stream) {
    return queue_work(stream, (work){FILL, .to = data, .size = bytes, .value = value});
}

int machine_copy(void *to, const void *from, size_t bytes, void *stream) {
    return queue_work(stream, (work){COPY, .to = to, .from = from, .size = bytes});
}

/* Neither vendor says that loading is safe in a capture, so here it is not. */
int machine_module_load(void **out, const void *code, unsigned lds_limit, unsigned cluster_limit) {
    object *module;
    int error = check_unsafe_call();
    if (!error)
        error = object_create(MODULE, &module);
    if (error)
        return error;
    module->function = (machine_function){*(const machine_code *)code, lds_limit, cluster_limit};
    const char *const arch = module->function.code.arch, *const target = machine.gpus[module->device].target;
    if (strlen(arch) != strcspn(target, ":") || strncmp(arch, target, strlen(arch)) != 0) {
        object_destroy(module);
        return MACHINE_NO_BINARY;
    }
    *out = module;
    return 0;
}

/* Nor that unloading waits for a kernel in flight. */
int machine_module_unload(void *module) {
    const int error = check_unsafe_call();
    if (error)
        return error;
    if (is_queued(module)) {
        machine.misuses++;
        finish_all_work();
    }
    return object_destroy(object_find(module, MODULE));
}

int machine_module_function(void **out, void *module, const char *name) {
    object *const found = object_find(module, MODULE);
    if (!found)
        return MACHINE_INVALID_HANDLE;
    if (strcmp(found->function.code.entry, name) != 0)
        return MACHINE_NOT_FOUND;
    *out = &found->function;
    return 0;
}

int machine_launch(void *function, machine_shape shape, void *stream, void **parameters, void **extra) {
    object *const module = object_find(function, MODULE);
    if (!module || module->device != machine_this_thread()->device)
        return MACHINE_INVALID_HANDLE;
    const machine_function *const kernel = &module->function;
    work item = {KERNEL, .subject = module};
    if (!parameters || extra || shape.grid == 0 || shape.grid > INT32_MAX || shape.block == 0 ||
        shape.block > 1024 || shape.lds_bytes > kernel->lds_limit || shape.cluster > kernel->cluster_limit ||
        shape.grid % shape.cluster || kernel->code.argument_bytes > sizeof item.arguments)
        return MACHINE_INVALID_VALUE;
    memcpy(item.arguments, parameters[0], kernel->code.argument_bytes);
    machine.last_cluster = shape.cluster;
    machine.last_dependent = shape.dependent;
    return queue_work(stream, item);
}
