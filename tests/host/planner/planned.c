#include "planned.h"

#include "algorithms/nest/nest.h"
#include "plan/options.h"

const char *const pinned[PINNED_COUNT] = {"gfx942", "gfx1100", "sm_90"};

void planned_start(planned *p, const char *arch, const char *program, const wk_tensor *tensors, size_t count,
                   const char *options) {
    *p = (planned){0};
    assert_ok(wk_arch_props(arch, &p->device));
    assert_ok(wk_parse_options(options, &p->options));
    assert_ok(wk_graph_build(&p->arena, program, tensors, count, &p->graph));
    wk_binding bindings[WK_MAX_TENSORS];
    for (size_t i = 0; i < count; i++)
        bindings[i] = (wk_binding){(uint8_t)wk_pow2_factor((intptr_t)tensors[i].data, WK_VECTOR_BYTES)};
    assert_ok(wk_fuse(&p->arena, &p->graph, bindings,
                      p->options.batch_invariant ? WK_ORDER_BY_ROWS : WK_ORDER_BY_MEMORY, &p->pipeline));
    assert_ok(wk_make_nests(&p->arena, &p->device, &p->options, &p->pipeline));
}

void planned_end(planned *p) { wk_arena_release(&p->arena); }

wk_problem planned_problem(planned *p, int stage) {
    assert_true(stage < p->pipeline.stage_count);
    return (wk_problem){&p->arena, &p->device, &p->options, p->pipeline.buffers, &p->pipeline.stages[stage]};
}

const wk_config *planned_choice(planned *p, int stage) {
    const wk_problem problem = planned_problem(p, stage);
    const wk_config *configs;
    int count;
    assert_ok(wk_list_candidates(&problem, &configs, &count));
    return configs;
}

wk_steps planned_steps(planned *p) {
    wk_steps steps = {.first_scratch_buffer = p->pipeline.buffer_count};
    for (int stage = 0; stage < p->pipeline.stage_count; stage++) {
        const wk_problem problem = planned_problem(p, stage);
        const wk_config *const config = planned_choice(p, stage);
        assert_ok(config->algorithm->lower(&problem, config, &steps));
    }
    return steps;
}

long_concat make_long_concat(wk_arena *arena, int count, wk_dtype dtype, int64_t rows, const int64_t *widths,
                             int width_count) {
    long_concat made = {.count = (size_t)count + 1};
    assert_non_null(made.tensors = wk_arena_alloc(arena, made.count, sizeof *made.tensors));
    wk_text program = {arena};
    wk_text_put(&program, "y = concat([");
    int64_t columns = 0;
    for (int i = 0; i <= count; i++) {
        const int64_t shape[] = {rows, i < count ? widths[i % width_count] : columns};
        columns += shape[1];
        made.tensors[i] = (wk_tensor){"y", NULL, dtype, 2, wk_arena_copy(arena, shape, 2, sizeof *shape)};
        if (i == count)
            break;
        wk_text name = {arena};
        wk_text_printf(&name, "x%d", i);
        assert_ok(wk_text_finish(&name, &made.tensors[i].name));
        wk_text_printf(&program, "%s, ", made.tensors[i].name);
    }
    wk_text_put(&program, "], axis=1)");
    assert_ok(wk_text_finish(&program, &made.program));
    return made;
}
