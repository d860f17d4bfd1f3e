/* The axes over which a body is built: the graph's, split wherever a reshape's factors nest in them.
 *
 *   reshape(x, (24,)) of a strided x (4, 6)     k / 6 and k % 6 along one axis, or (i, j) along two */
#include "fuse/builder.h"

wk_axes wk_axes_of_group(const wk_fuser *fuser, const wk_group *group) {
    wk_axes axes = {fuser->graph->rank, group->reduced};
    for (int axis = 0; axis < axes.rank; axis++)
        wk_set_length(&axes, axis, wk_shape_length(group->shape, axis));
    return axes;
}

wk_domain wk_domain_of(const wk_fuser *fuser, const wk_group *group) {
    wk_domain domain = {wk_axes_of_group(fuser, group)};
    for (int axis = 0; axis < domain.axes.rank; axis++)
        domain.of[axis] = axis;
    return domain;
}

typedef struct {
    const wk_axes *axes;
    int axis;
    int64_t factor;
} split;

static void find_split(void *context, const wk_index_map *map, const wk_operand *owner) {
    (void)owner;
    split *const found = context;
    for (int i = 0; i < map->lookup_count; i++)
        for (int axis = 0; !found->factor && map->lookups[i].dividend && axis < found->axes->rank; axis++)
            *found = (split){found->axes, axis, wk_nesting_factor(found->axes, &map->lookups[i], axis)};
}

bool wk_refine_domain(wk_domain *domain, const wk_body *body) {
    wk_axes *const axes = &domain->axes;
    split found = {axes};
    for (int i = 0; i < wk_operand_count(body); i++)
        wk_visit_maps(&wk_operand_at(body, i)->map, NULL, find_split, &found);
    if (!found.factor || axes->rank >= WK_MAX_RANK)
        return false;

    for (int axis = axes->rank++; axis > found.axis; axis--) {
        wk_set_length(axes, axis, wk_length(axes, axis - 1));
        domain->of[axis] = domain->of[axis - 1];
    }
    wk_set_length(axes, found.axis, wk_covered(wk_length(axes, found.axis), found.factor));
    wk_set_length(axes, found.axis + 1, wk_fixed(found.factor));
    const uint32_t up_to_it = (2u << found.axis) - 1;
    axes->reduced = (axes->reduced & up_to_it) | (axes->reduced << 1 & ~up_to_it);
    return true;
}

void wk_start_body(wk_body_builder *builder, wk_fuser *fuser, int group, const wk_domain *domain,
                   bool per_row, wk_body *body) {
    const wk_axes *const axes = &domain->axes;
    *body = (wk_body){0};
    *builder = (wk_body_builder){fuser, group, body, axes, .visit = ++fuser->visits, .straddle = {-1}};
    int64_t stride = 1;
    for (int axis = axes->rank - 1; axis >= 0; axis--) {
        if (axes->lengths[axis] != 1 && !(per_row && wk_is_reduced(axes, axis)))
            builder->coordinates[domain->of[axis]].affine.strides[axis] = stride;
        stride = axis && domain->of[axis - 1] == domain->of[axis] ? stride * axes->lengths[axis] : 1;
    }
}

void wk_move_body(wk_body_builder *builder, const wk_extent *by) {
    builder->visit = ++builder->fuser->visits;
    for (int axis = 0; axis < builder->fuser->graph->rank; axis++)
        wk_set_offset(&builder->coordinates[axis].affine, by[axis]);
}
