/* Times work on a device as a model meets it: back to back, and on data that is not in the cache. */
#pragma once

#include "base/error.h"
#include "device/device.h"

/* Copies of one set of buffers, which runs take in turn. */
typedef struct {
    wk_device *device;
    char *memory;
    size_t set_bytes;
    int sets;
} wk_rotation;

enum { WK_BUFFER_ALIGNMENT = 256 };

/* As many sets as it takes for runs that each touch `touched_bytes` to turn the last-level cache over several
 * times. Tiny sets stop short of that, at a count that one graph can hold. The first has no memory yet. */
wk_status wk_rotation_size(wk_device *device, size_t set_bytes, size_t touched_bytes, wk_rotation *out);
wk_status wk_rotation_create(wk_device *device, size_t set_bytes, size_t touched_bytes, wk_rotation *out);
void wk_rotation_destroy(wk_rotation *rotation);

/* Copies the first set to the others. */
wk_status wk_rotation_spread(const wk_rotation *rotation);

/* Queues one run on the set of buffers at `set`. */
typedef wk_status (*wk_work)(void *argument, char *set, void *stream);

/* The seconds that one run takes: the median over replays of a graph of many runs. */
wk_status wk_measure(const wk_rotation *rotation, wk_work work, void *argument, double *out);

/* A brief measurement takes about 4 ms, and is good to about 1%. A careful one takes about 50 ms. */
typedef enum { WK_PACE_CAREFUL, WK_PACE_BRIEF } wk_pace;

typedef struct {
    double seconds;
    double noise; /* the seconds between the replays' quartiles; infinite if there was only one */
} wk_timing;

wk_status wk_measure_at(wk_pace pace, const wk_rotation *rotation, wk_work work, void *argument,
                        wk_timing *out);
