#include "algorithms/algorithm.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "algorithms/reduce/rows.h"

extern const wk_algorithm wk_transpose_algorithm, wk_pointwise_algorithm, wk_block_tile_algorithm,
    wk_simple_algorithm, wk_cluster_algorithm, wk_split_algorithm, wk_staged_algorithm, wk_columns_algorithm,
    wk_subwave_algorithm, wk_block_algorithm, wk_large_block_algorithm, wk_dot_algorithm, wk_blas_algorithm,
    wk_tiled_product_algorithm;

/* Where the rules prefer several, the earlier wins, so the special comes before the general. */
const wk_algorithm *const wk_algorithms[] = {
    &wk_transpose_algorithm, &wk_pointwise_algorithm,     &wk_block_tile_algorithm,  &wk_simple_algorithm,
    &wk_cluster_algorithm,   &wk_split_algorithm,         &wk_staged_algorithm,      &wk_columns_algorithm,
    &wk_subwave_algorithm,   &wk_block_algorithm,         &wk_large_block_algorithm, &wk_dot_algorithm,
    &wk_blas_algorithm,      &wk_tiled_product_algorithm,
};
const int wk_algorithm_count = WK_COUNT(wk_algorithms);

/* How many candidates an algorithm may list: the rules' choice, and any other. */
enum { CHOSEN_CANDIDATES = 4, OTHER_CANDIDATES = 1 };

void wk_offer(const wk_problem *problem, wk_candidates *list, const wk_config *config, const char *settings,
              ...) {
    if (!wk_wants_more(list))
        return;
    wk_config *const configs =
        wk_arena_grow(problem->arena, list->configs, (size_t)list->count, sizeof *configs);
    list->failed |= !configs;
    if (!configs)
        return;
    list->configs = configs;
    wk_config *const added = &configs[list->count];
    *added = *config;
    added->algorithm = list->algorithm;
    added->reason = list->reason;
    const int length = snprintf(added->name, sizeof added->name, "%s:", list->algorithm->name);
    va_list arguments;
    va_start(arguments, settings);
    vsnprintf(added->name + length, sizeof added->name - (size_t)length, settings, arguments);
    va_end(arguments);
    for (int i = 0; i < list->count; i++)
        if (strcmp(configs[i].name, added->name) == 0)
            return;
    list->count++;
}

/* Those that the rules prefer come first. With `only_one`, the list grows by no more. */
static void add_candidates(const wk_problem *problem, bool only_one, wk_candidates *list) {
    wk_fit fits[WK_COUNT(wk_algorithms)];
    for (int i = 0; i < wk_algorithm_count; i++)
        fits[i] =
            wk_algorithms[i]->kind == problem->stage->kind ? wk_algorithms[i]->applies(problem) : WK_FIT_NONE;

    const int before = list->count;
    for (wk_fit fit = WK_FIT_PREFERRED; fit != WK_FIT_NONE; fit--) {
        for (int i = 0; i < wk_algorithm_count; i++) {
            if (fits[i] != fit || (only_one && list->count > before))
                continue;
            list->algorithm = wk_algorithms[i];
            list->reason = fit == WK_FIT_PREFERRED ? list->algorithm->purpose
                                                   : "it applies, though the rules do not prefer it";
            list->limit = list->count + (problem->options->wide_search ? WK_WIDE_CANDIDATES
                                         : list->count                 ? OTHER_CANDIDATES
                                                                       : CHOSEN_CANDIDATES);
            list->algorithm->candidates(problem, list);
        }
    }
}

static void add_reduce_candidates(const wk_problem *problem, wk_candidates *list) {
    wk_rows views[WK_MOST_VIEWS];
    wk_problem viewed = *problem;
    for (int i = 0, count = wk_list_views(problem, views); i < count; i++) {
        viewed.rows = &views[i];
        add_candidates(&viewed, i && !problem->options->wide_search, list);
    }
}

wk_status wk_list_candidates(const wk_problem *problem, const wk_config **out, int *count) {
    wk_candidates list = {0};
    if (problem->stage->kind == WK_STAGE_REDUCE)
        add_reduce_candidates(problem, &list);
    else
        add_candidates(problem, false, &list);
    if (list.failed)
        return wk_out_of_memory();
    if (!list.count)
        return wk_fail(WK_ERROR_UNSUPPORTED, "no algorithm fits a stage of this program on %s",
                       problem->device->arch);
    *out = list.configs;
    *count = list.count;
    return WK_OK;
}

/* Lanes past the end of a stage still compute indices, so 32 bits need some room to spare. */
static const int64_t most_narrow_index = INT32_MAX - (1 << 24);

static bool has_wide_operand(const wk_problem *problem, const wk_stage *stage, const wk_operand *operand) {
    const wk_buffer *const buffer =
        operand->kind == WK_OPERAND_MEMORY ? &problem->buffers[operand->buffer] : NULL;
    return wk_reach(&stage->axes, &operand->map.affine) > most_narrow_index ||
           (buffer && wk_max(wk_abs(buffer->high - operand->map.affine.offset),
                             wk_abs(buffer->low - operand->map.affine.offset)) > most_narrow_index) ||
           (operand->indices && (operand->indexed_length > most_narrow_index ||
                                 has_wide_operand(problem, stage, operand->indices)));
}

static bool needs_wide_indices(const wk_problem *problem, const wk_stage *stage) {
    bool wide = wk_max(wk_element_count(&stage->axes), wk_kept_count(&stage->axes)) > most_narrow_index;
    for (int i = 0; i < wk_operand_count(&stage->elements); i++)
        wide |= has_wide_operand(problem, stage, wk_operand_at(&stage->elements, i));
    for (int i = 0; i < wk_operand_count(&stage->rows); i++)
        wide |= has_wide_operand(problem, stage, wk_operand_at(&stage->rows, i));
    for (int i = 0; i < stage->piece_count; i++)
        wide |= needs_wide_indices(problem, &stage->pieces[i]);
    return wide;
}

/* Leaves room for the words that are never constants: an operand's address, bounds and indices, and the
 * kernel's own. */
static int most_dynamic_words(const wk_problem *problem) {
    enum { WORDS_AN_OPERAND = 5, WORDS_A_KERNEL = 48 };
    const wk_stage *const stage = problem->stage;
    const int operands = stage->piece_count
                             ? WK_MOST_INPUTS + 1
                             : wk_operand_count(&stage->elements) + wk_operand_count(&stage->rows);
    return problem->device->max_argument_bytes / 8 - WORDS_A_KERNEL - WORDS_AN_OPERAND * operands;
}

wk_writer wk_writer_for(const wk_problem *problem, int64_t grid_lanes) {
    const bool wide = grid_lanes > wk_min(problem->device->max_grid_threads, UINT32_MAX) ||
                      needs_wide_indices(problem, problem->stage);
    return (wk_writer){
        {problem->arena}, problem->buffers, wide, problem->options->dynamic, most_dynamic_words(problem)};
}
