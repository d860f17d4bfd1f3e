/* What decides whether a fork pays. Times are in microseconds. These are estimates, which bench/calls checks.
 */
#pragma once

#include "algorithms/thresholds.h"
#include "schedule/schedule.h"

/* A small kernel keeps a few dozen compute units busy, and HIP maps all streams to four hardware queues. */
static inline int wk_usual_streams(const wk_device_props *device) {
    return (int)wk_clamp(device->compute_units / 24, 1, 4);
}

/* On the device: a kernel that moves next to nothing, and the delay from one stream's event to another. */
static inline double wk_kernel_latency(void) { return 2.0; }
static inline double wk_event_latency(void) { return 1.5; }

/* On the host, outside a capture: a launch, and recording or waiting for an event. */
static inline double wk_launch_call_time(void) { return 2.5; }
static inline double wk_event_call_time(void) { return 1.5; }

/* The estimates are rough, so a fork must promise to save this share of the run. */
static inline double wk_least_gain(void) { return 0.2; }

/* Half of the resident lanes saturate memory, and a kernel that has them leaves nothing for another. */
static inline double wk_share_of_device(const wk_device_props *device, const wk_step *step) {
    const double share = 2.0 * (double)step->grid * step->block / (double)wk_resident_lanes(device);
    return step->call || share > 1 ? 1 : share;
}

/* Where the bandwidth is unknown, a compute unit is taken to move 16 GB/s. */
static inline double wk_bytes_a_microsecond(const wk_device_props *device) {
    return 1e3 * (device->bandwidth_gb_s ? device->bandwidth_gb_s : 16 * device->compute_units);
}
