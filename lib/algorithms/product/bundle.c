/* A bundle of products: in one kernel of few rows, each on blocks of its own, or else one stage after
 * another. */
#include "algorithms/parts.h"
#include "algorithms/product/prologue.h"
#include "algorithms/product/tiling.h"

typedef struct {
    int count;
    wk_product_form *forms;
    wk_product_tiling *tilings;
    wk_prologue prologue; /* all zeros if there is none */
    wk_extent blocks;
    int64_t lds_bytes;
} bundle;

static bool find_forms(const wk_problem *problem, bundle *out) {
    const wk_stage *const stage = problem->stage;
    *out = (bundle){stage->piece_count - stage->has_prologue};
    out->forms = wk_arena_alloc(problem->arena, (size_t)out->count, sizeof *out->forms);
    bool found = out->forms &&
                 (!stage->has_prologue || wk_place_prologue(problem, stage->pieces, &out->prologue) == WK_OK);
    for (int i = 0; found && i < out->count; i++)
        found = wk_find_product_form(problem, &stage->pieces[stage->has_prologue + i], &out->forms[i]);
    return found;
}

static bool tile(const wk_problem *problem, const wk_config *config, bundle *out) {
    if (!find_forms(problem, out) ||
        !(out->tilings = wk_arena_alloc(problem->arena, (size_t)out->count, sizeof *out->tilings)))
        return false;
    for (int i = 0; i < out->count; i++) {
        if (!wk_tile_product(problem, &out->forms[i], config, out->prologue.lds_bytes, &out->tilings[i]))
            return false;
        out->blocks = wk_plus(out->blocks, out->tilings[i].blocks);
        out->lds_bytes = wk_max(out->lds_bytes, out->tilings[i].lds_bytes);
    }
    return true;
}

static wk_fit applies(const wk_problem *problem) {
    bundle all;
    return find_forms(problem, &all) ? WK_FIT_PREFERRED : WK_FIT_NONE;
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    bundle all;
    if (find_forms(problem, &all))
        wk_offer_product_knobs(problem, all.forms, all.count, all.prologue.lds_bytes, list);
}

static bool configure(const wk_problem *problem, wk_config *config) {
    bundle all;
    if (!tile(problem, config, &all))
        return false;
    config->demand = (wk_demand){.blocks = all.blocks.value, .lds_bytes = all.lds_bytes};
    return true;
}

static wk_status write_products(wk_writer *writer, const wk_problem *problem, const bundle *all,
                                wk_steps *steps) {
    const char *const prologue = all->prologue.stage ? "prologue" : "no_prologue{}";
    if (all->count == 1)
        return wk_write_few_rows(writer, problem, all->tilings, "block", prologue, steps);
    wk_write(writer, "    auto own_block = block;\n");
    for (int i = 0; i + 1 < all->count; i++) {
        const int blocks = wk_add_word(writer, wk_word_of(all->tilings[i].blocks));
        wk_write(writer, "    if (own_block < a[%d]) {\n", blocks);
        WK_TRY(wk_write_few_rows(writer, problem, &all->tilings[i], "own_block", prologue, steps));
        wk_write(writer, "    return;\n    }\n    own_block -= a[%d];\n", blocks);
    }
    return wk_write_few_rows(writer, problem, &all->tilings[all->count - 1], "own_block", prologue, steps);
}

static wk_status lower(const wk_problem *problem, const wk_config *config, wk_steps *steps) {
    bundle all;
    if (!tile(problem, config, &all))
        return wk_out_of_memory();
    wk_writer writer = wk_writer_for(problem, wk_saturating_mul(all.blocks.value, config->block));
    wk_write_block_number(&writer);
    if (all.prologue.stage)
        WK_TRY(wk_write_prologue(&writer, problem, &all.prologue, config->block, steps));
    WK_TRY(write_products(&writer, problem, &all, steps));
    return wk_add_product_kernel(problem, &writer,
                                 all.prologue.stage ? "product/prologue.hpp" : "few_rows.hpp",
                                 (wk_step){.entry = "wk_bundle",
                                           WK_GRID(all.blocks),
                                           .block = config->block,
                                           .lds_bytes = (int)all.lds_bytes},
                                 steps);
}

const wk_algorithm wk_bundle_algorithm = {
    "bundle",
    WK_STAGE_BUNDLE,
    "products of few rows that share their activations, and the norm of those, take one launch",
    applies,
    candidates,
    lower,
    WK_PRODUCT_KNOBS,
    .configure = configure,
    .resizes = WK_RESIZES_ALL};

static wk_fit always(const wk_problem *problem) {
    (void)problem;
    return WK_FIT_PREFERRED;
}

static void offer_the_one(const wk_problem *problem, wk_candidates *list) {
    wk_offer(problem, list, (wk_config){0});
}

static wk_status lower_in_turn(const wk_problem *problem, const wk_config *config, wk_steps *steps) {
    (void)config;
    for (int i = 0; i < problem->stage->piece_count; i++)
        WK_TRY(wk_lower_part(problem, &problem->stage->pieces[i], steps));
    return WK_OK;
}

const wk_algorithm wk_unbundled_algorithm = {"unbundled",
                                             WK_STAGE_BUNDLE,
                                             "no one kernel can run these products, so each has its own",
                                             always,
                                             offer_the_one,
                                             lower_in_turn,
                                             .resizes = WK_RESIZES_ALL};
