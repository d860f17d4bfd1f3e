/* The stage of an operator that works along lines. Its group has the shape of its results, so the stores that
 * follow from them element by element join it as they would any other. */
#include "fuse/builder.h"

/* How many of the newest groups are searched for the other half of an ordering. */
enum { GROUPS_TRIED = 64 };

static bool gives_positions(wk_op op) { return wk_operators[op].typing == WK_TYPING_POSITION; }

static wk_op by_value(wk_op op) {
    return op == WK_OP_ARGTOPK ? WK_OP_TOPK : op == WK_OP_ARGSORT ? WK_OP_SORT : op;
}

/* All but kth_largest's k have an element for each of the line's. */
static bool is_fed(const wk_node *node, int arg) { return node->op != WK_OP_KTH_LARGEST || arg != 1; }

/* A narrow type has fewer bits to order by. */
static wk_dtype ordered_type(const wk_fuser *fuser, const wk_node *node) {
    const wk_dtype exact = fuser->facts[node->args[0]].exact_type;
    return (int)exact < WK_DTYPE_COUNT ? exact : wk_dtypes[exact].compute;
}

void wk_study_line(wk_fuser *fuser, int node) {
    const wk_node *const at = &fuser->graph->nodes[node];
    if (wk_op_picks(at->op))
        fuser->facts[node].exact_type = ordered_type(fuser, at);
}

static bool orders_alike(const wk_graph *graph, const wk_node *a, const wk_node *b) {
    return a->op != b->op && by_value(a->op) == by_value(b->op) && a->args[0] == b->args[0] &&
           a->axis == b->axis && wk_shapes_equal(graph, wk_shape_of(a), wk_shape_of(b));
}

wk_status wk_place_line(wk_fuser *fuser, int node) {
    const wk_node *const at = &fuser->graph->nodes[node];
    wk_node_facts *const facts = &fuser->facts[node];
    for (facts->group = (int)wk_max(facts->latest + 1, fuser->group_count - GROUPS_TRIED);
         facts->group < fuser->group_count; facts->group++) {
        const wk_node *const other = fuser->groups[facts->group].line;
        if (other && orders_alike(fuser->graph, other, at))
            break;
    }
    if (facts->group == fuser->group_count)
        WK_APPEND(fuser->arena, fuser->groups, fuser->group_count,
                  (wk_group){wk_shape_of(at), .source = facts->source, .tensors = facts->tensors,
                             .given_rank = facts->given_rank, .line = at});
    facts->pieces = 1;
    wk_group *const group = &fuser->groups[facts->group];
    WK_APPEND(fuser->arena, group->reductions, group->reduction_count, node);
    return WK_OK;
}

wk_value wk_line_result(const wk_body_builder *builder, int node) {
    return (wk_value){WK_VALUE_RESULT, builder->fuser->facts[node].exact_type,
                      gives_positions(builder->fuser->graph->nodes[node].op)};
}

static wk_extent fed_length(const wk_graph *graph, const wk_node *node) {
    wk_extent length = wk_fixed(1);
    for (int i = 0; i < node->arg_count; i++)
        if (is_fed(node, i) && wk_is(length, 1))
            length = wk_node_length(&graph->nodes[node->args[i]], node->axis);
    return length;
}

/* The body that gives the arguments that are fed, or else those that are not. */
static wk_status build_arguments(wk_fuser *fuser, int group, wk_domain domain, bool fed, wk_stage *piece) {
    const wk_node *const node = fuser->groups[group].line;
    wk_set_length(&domain.axes, node->axis, fed ? fed_length(fuser->graph, node) : wk_fixed(1));
    *piece = (wk_stage){WK_STAGE_LINE, domain.axes};
    wk_body *const body = &piece->elements;
    wk_body_builder builder;
    wk_start_body(&builder, fuser, group, &domain, false, body);
    for (int i = 0; i < node->arg_count; i++) {
        if (is_fed(node, i) != fed)
            continue;
        const bool is_ordered = i == 0 && wk_op_picks(by_value(node->op));
        wk_operand given = {WK_OPERAND_COMPUTED,
                            is_ordered ? ordered_type(fuser, node) : fuser->graph->nodes[node->args[i]].type,
                            -1};
        const wk_frame root = wk_root_frame(&builder);
        WK_TRY(wk_value_in(&builder, &root, node->args[i], &given.value));
        WK_TRY(wk_convert_value(&builder, given.dtype, &given.value));
        WK_APPEND(fuser->arena, body->outputs, body->output_count, given);
    }
    return WK_OK;
}

static wk_status build_stores(wk_fuser *fuser, int group, const wk_domain *domain, wk_stage *piece) {
    const wk_group *const own = &fuser->groups[group];
    *piece = (wk_stage){WK_STAGE_LINE, domain->axes};
    wk_body_builder builder;
    wk_start_body(&builder, fuser, group, domain, false, &piece->elements);
    for (int i = 0; i < own->store_count; i++)
        WK_TRY(wk_build_store(&builder, &own->stores[i]));
    for (int i = 0; i < own->reduction_count; i++)
        if (fuser->facts[own->reductions[i]].buffer)
            WK_TRY(wk_build_store(&builder, &(wk_store){own->reductions[i], -1}));
    return WK_OK;
}

/* The results become the body's last inputs. */
static wk_status take_results(wk_arena *arena, wk_stage *stage) {
    wk_body *const body = &stage->pieces[WK_LINE_WRITTEN].elements;
    for (wk_value *value = body->values; value < body->values + body->value_count; value++) {
        if (value->kind != WK_VALUE_RESULT)
            continue;
        stage->line.gives_positions |= value->source == 1;
        *value = (wk_value){WK_VALUE_INPUT, value->type, body->input_count + value->source};
    }
    const wk_dtype types[] = {stage->pieces[WK_LINE_FED].elements.outputs[0].dtype, WK_I64};
    for (int i = 0; i < wk_line_result_count(stage); i++)
        WK_APPEND(arena, body->inputs, body->input_count, (wk_operand){WK_OPERAND_COMPUTED, types[i], -1});
    return WK_OK;
}

/* All the pieces are simplified as one. A leading count along the line keeps its direction. */
static wk_status simplify(wk_fuser *fuser, wk_stage *stage) {
    wk_operand count = {WK_OPERAND_COUNTER, WK_I64, -1};
    count.map.affine.strides[wk_line_axis(stage)] = 1;
    wk_stage all = {WK_STAGE_POINTWISE, stage->axes, {.output_count = 1, .outputs = &count}};
    all.axes.lengths[wk_line_axis(stage)] = wk_max(stage->axes.lengths[wk_line_axis(stage)], 2);
    for (const wk_stage *piece = stage->pieces; piece < stage->pieces + stage->piece_count; piece++)
        for (int i = 0; i < wk_operand_count(&piece->elements); i++)
            WK_APPEND(fuser->arena, all.elements.inputs, all.elements.input_count,
                      *wk_operand_at(&piece->elements, i));
    WK_TRY(wk_simplify_stage(fuser->arena, &all, fuser->order));

    const wk_operand *simplified = all.elements.inputs;
    for (wk_stage *piece = stage->pieces; piece < stage->pieces + stage->piece_count; piece++) {
        for (int i = 0; i < wk_operand_count(&piece->elements); i++)
            *(wk_operand *)wk_operand_at(&piece->elements, i) = *simplified++;
        const wk_extent length = wk_length(&piece->axes, wk_line_axis(piece));
        piece->axes = all.axes;
        wk_set_length(&piece->axes, wk_line_axis(piece), length);
    }
    stage->axes = stage->pieces[WK_LINE_FED].axes;
    return WK_OK;
}

wk_status wk_build_line(wk_fuser *fuser, int group, wk_stage *stage) {
    const wk_node *const node = fuser->groups[group].line;
    wk_domain domain = wk_domain_of(fuser, &fuser->groups[group]);
    domain.axes.reduced = 1u << node->axis;
    *stage = (wk_stage){WK_STAGE_LINE, .line = {by_value(node->op)}};
    WK_NEW(fuser->arena, stage->pieces, WK_LINE_GOAL + 1);
    WK_TRY(build_stores(fuser, group, &domain, &stage->pieces[WK_LINE_WRITTEN]));
    if (!stage->pieces[WK_LINE_WRITTEN].elements.output_count)
        return WK_OK;
    stage->piece_count = node->op == WK_OP_KTH_LARGEST ? WK_LINE_GOAL + 1 : WK_LINE_GOAL;
    WK_TRY(build_arguments(fuser, group, domain, true, &stage->pieces[WK_LINE_FED]));
    WK_TRY(build_arguments(fuser, group, domain, false, &stage->pieces[WK_LINE_GOAL]));
    stage->axes = stage->pieces[WK_LINE_FED].axes;
    WK_TRY(simplify(fuser, stage));
    return take_results(fuser->arena, stage);
}
