/* What decides whether a fork pays. Times are in microseconds, fitted to `bench/calls DEVICE streams` on an
 * H100 and taken to hold for other devices too. */
#pragma once

#include "algorithms/thresholds.h"
#include "schedule/schedule.h"

/* A small kernel keeps a few dozen compute units busy, and HIP maps all streams to four hardware queues. */
static inline int wk_usual_streams(const wk_device_props *device) {
    return (int)wk_clamp(device->compute_units / 24, 1, 4);
}

/* On the device: a kernel that moves next to nothing, and the delay from one stream's event to another. */
static inline double wk_kernel_latency(void) { return 1.3; }
static inline double wk_event_latency(void) { return 1.0; }

/* On the host, outside a capture: a launch, and recording or waiting for an event. */
static inline double wk_launch_call_time(void) { return 3.3; }
static inline double wk_event_call_time(void) { return 0.6; }

/* The estimates are rough, so a fork must promise to save this share of the run. */
static inline double wk_least_gain(void) { return 0.2; }

/* Half of the resident lanes saturate memory, and a kernel that has them leaves nothing for another. */
static inline double wk_share_of_device(const wk_device_props *device, const wk_step *step) {
    const double share = 2.0 * (double)step->grid * step->block / (double)wk_resident_lanes(device);
    return step->call || share > 1 ? 1 : share;
}

/* A small kernel meets no queues, so it gets more than its share of the bandwidth. Where that is unknown, a
 * compute unit is taken to move 16 GB/s. */
static inline double wk_bytes_a_microsecond(const wk_device_props *device, double share) {
    const double whole = 1e3 * (device->bandwidth_gb_s ? device->bandwidth_gb_s : 16 * device->compute_units);
    return 4 * share < 1 ? 4 * share * whole : whole;
}
