/* What the algorithms of line stages share: the facts of a stage, and the arguments of kernels/line.hpp. */
#pragma once

#include "algorithms/access.h"
#include "algorithms/thresholds.h"

typedef struct {
    const wk_problem *problem;
    const wk_stage *stage;
    wk_op op;
    int axis;
    wk_extent length, results, count; /* a line's elements and results, and the lines */
    wk_dtype type;                    /* of the first argument */
    int widest;                       /* run of its elements */
    bool lies_across;                 /* neighbours in memory are in different lines */
} wk_line;

/* Of a line stage, or of a reduce stage with one reduced axis. */
wk_line wk_line_of(const wk_problem *problem, const wk_stage *stage);

/* The lines that a rule may count on, where its choice would change the order of a sum. */
static inline int64_t wk_lines_for_rules(const wk_line *line) {
    return line->problem->options->batch_invariant ? INT32_MAX : line->count.value;
}

/* The registers of a key, and of a key with its position. */
static inline int wk_key_words(const wk_line *line) { return wk_dtypes[line->type].size == 8 ? 2 : 1; }
static inline int wk_entry_bytes(const wk_line *line) { return 8 * wk_key_words(line); }
int wk_key_bits(const wk_line *line);

/* The registers that an element's loads take, but no fewer than `least`. */
int wk_element_words(const wk_line *line, int least);

/* How many blocks a compute unit holds if a lane has so many registers. */
static inline int wk_blocks_with_registers(const wk_line *line, int block, int registers) {
    const wk_device_props *const device = line->problem->device;
    return (int)wk_clamp(device->registers_per_unit / (block * wk_round_up(registers, 8)), 1,
                         device->waves_per_unit * device->wave_size / block);
}

/* A line cut into parts of whole `unit`s. None is empty, unless a run has a shorter line than was planned. */
typedef struct {
    int64_t parts;
    wk_extent share;
} wk_line_parts;
wk_line_parts wk_cut_line(wk_extent length, int64_t parts, int64_t unit);

/* Each of these writes one argument. */
void wk_write_ordering(wk_writer *writer, const wk_line *line);
void wk_write_weights(wk_writer *writer, const wk_line *line);
void wk_write_lines(wk_writer *writer, const wk_line *line);
void wk_write_grid(wk_writer *writer, wk_extent slow, wk_extent fast);

/* These write the comma before theirs too, and start a new line. */
wk_status wk_write_reader(wk_writer *writer, const wk_line *line, int piece, int width);
wk_status wk_write_writer(wk_writer *writer, const wk_line *line, int width);

/* The start of either, up to its operands, for any body over the line's axes. */
wk_status wk_open_access(wk_writer *writer, const wk_line *line, const char *function, wk_extent length,
                         const wk_body *body, int width, wk_access **accesses);

/* ---- layout.c: a wk::line_layout, whose knobs are block, lanes, runs and own[WK_ACROSS] ---- */

enum { WK_ACROSS };

/* The knobs for lanes that hold `each` elements, and of which a line has at most `most_lanes`. */
wk_config wk_lay_out(const wk_line *line, int each, int most_lanes);
bool wk_layout_fits(const wk_line *line, const wk_config *config);
void wk_write_layout(wk_writer *writer, const wk_config *config);

/* ---- held.c and scan.c: calls for the line `own`, which lies in the registers of its lanes ---- */

/* The knobs for at most so many lanes, with no block. */
wk_config wk_hold_line(const wk_line *line, int lanes);
wk_status wk_write_held(wk_writer *writer, const wk_line *line, const wk_config *config);
wk_status wk_write_scan(wk_writer *writer, const wk_line *line, const wk_config *config);
