/* The lengths of a reduce stage's rows, and which of its inputs need not be read past them. */
#include "fuse/builder.h"

wk_status wk_build_lengths(wk_fuser *fuser, int group, const wk_domain *domain, wk_stage *stage) {
    const wk_group *const own = &fuser->groups[group];
    const wk_node *const within = &fuser->graph->nodes[own->within];
    wk_body_builder builder;
    wk_operand length = {WK_OPERAND_COMPUTED};
    int position;
    stage->term_count = 1;
    WK_NEW(fuser->arena, stage->terms, 1);
    wk_start_body(&builder, fuser, group, domain, false, stage->terms);
    WK_TRY(wk_add_counter(&builder, &builder.coordinates[__builtin_ctz(own->reduced)], &position));
    WK_TRY(wk_build_value(&builder, NULL, within->args[1], &length.value));
    length.dtype = stage->terms->values[length.value].type;
    WK_APPEND(fuser->arena, stage->terms->outputs, stage->terms->output_count, length);
    return WK_OK;
}

wk_status wk_find_reads_past(wk_body_builder *builder, wk_stage *stage) {
    const wk_body *const body = builder->body;
    const wk_node_facts *const within = &builder->fuser->facts[builder->fuser->groups[builder->group].within];
    const int mask = within->visit == builder->visit ? within->value : -1;
    bool *needed;
    WK_NEW(builder->fuser->arena, needed, (size_t)body->value_count);
    for (int i = 0; i < body->output_count; i++)
        needed[body->outputs[i].value] = true;
    for (int i = body->value_count - 1; i >= 0; i--) {
        const wk_value *const value = &body->values[i];
        if (needed[i] && value->kind == WK_VALUE_INPUT)
            stage->read_past |= (uint64_t)1 << value->source % 64;
        if (!needed[i] || value->kind != WK_VALUE_OPERATION)
            continue;
        const bool is_masked = value->op == WK_OP_WHERE && value->args[0] == mask;
        for (int arg = 0; arg < wk_operators[value->op].arity; arg++)
            needed[value->args[arg]] |= !is_masked || arg != 1;
    }
    return WK_OK;
}
