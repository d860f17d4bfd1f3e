/* What the picker knows of a stage, a candidate and a device. Sweep files record these by name. */
#pragma once

#include "algorithms/algorithm.h"

/* clang-format off */
#define WK_FEATURES(X)                                                                                      \
    /* The device */                                                                                        \
    X(compute_units) X(wave_size) X(simds_per_unit) X(waves_per_unit) X(registers_per_unit) X(lds_per_unit) \
    X(max_cluster) X(chiplets) X(l2_bytes) X(last_level_bytes) X(clock_mhz) X(bandwidth_gb_s)               \
    X(memory_bytes)                                                                                         \
    /* Any stage */                                                                                         \
    X(kind) X(bytes_per_unit) X(elements_per_unit) X(written_share) X(rank) X(fastest_bytes)                \
    X(fastest_alignment) X(second_length) X(read_size) X(written_size) X(is_float) X(operands)              \
    X(broadcasts) X(small_input_bytes) X(operations) X(element_cost) X(packed_reads) X(read_stretch_bytes)  \
    X(buffer_alignment)                                                                                     \
    /* A reduction */                                                                                       \
    X(rows_per_unit) X(row_length) X(row_bytes) X(along_rows) X(awkward) X(rereads) X(phases)               \
    X(state_words) X(row_ends) X(result_size)                                                               \
    /* A concat */                                                                                          \
    X(pieces) X(narrowest_piece_bytes) X(mean_piece_bytes) X(piece_alignment)                               \
    /* The candidate. An algorithm is known by its place in the model's own list. */                        \
    X(algorithm) X(block_waves) X(width) X(run_bytes) X(runs) X(tile_bytes) X(staged) X(resident_chunks)    \
    X(parts) X(completion) X(folded)                                                                        \
    /* Its demand */                                                                                        \
    X(blocks_per_unit) X(device_fills) X(steps) X(busy_share) X(edge_share) X(lds_bytes) X(bank_turns)      \
    X(lane_elements) X(load_words) X(lane_outputs) X(reduced_lanes) X(read_span) X(written_span)            \
    /* What follows from that, roughly: estimate.c */                                                       \
    X(registers) X(resident_waves) X(rounds) X(round_fill) X(unit_balance) X(active_waves) X(block_bytes)   \
    X(bytes_in_flight) X(read_waste) X(written_waste) X(partials_share) X(reread_bytes) X(load_overhead)    \
    X(result_run_bytes) X(block_states) X(cluster_posts) X(merge_work) X(merge_share) X(step_work)          \
    X(lane_work) X(unit_work) X(work_per_byte) X(trips) X(issue_load) X(latency_load) X(slowdown)           \
    /* Against the rules' choice */                                                                         \
    X(place) X(slowdown_ratio) X(blocks_ratio) X(block_waves_ratio) X(lane_elements_ratio) X(work_ratio)
/* clang-format on */

#define WK_FEATURE_ENUM(name) WK_FEATURE_##name,
enum { WK_FEATURES(WK_FEATURE_ENUM) WK_FEATURE_COUNT };

extern const char *const wk_feature_names[WK_FEATURE_COUNT];

/* NaN is a value that is unknown or does not apply. */
typedef struct {
    float at[WK_FEATURE_COUNT];
} wk_features;

/* Those of the device and the stage. The candidate's are missing. */
wk_features wk_stage_features(const wk_problem *problem);

/* Adds those of the candidate at `place`, but for its algorithm. `first` has those of the rules' choice; for
 * that itself it is NULL. */
wk_features wk_candidate_features(const wk_problem *problem, const wk_features *stage,
                                  const wk_config *config, int place, const wk_features *first);
