/* Decides what one product hands to the next. Every block of the next reads all of its activations, so the
 * first stores the value that is fewest bytes to read: silu(g) * u in 16 bits, say, and not the two sums. */
#include "fuse/fuser.h"

/* Deeper values are left alone, which keeps the pass linear in the program. */
enum { MOST_STEPS = 64 };

static bool has_matmul(const wk_fuser *fuser, const wk_group *group) {
    bool found = false;
    for (int i = 0; i < group->reduction_count; i++)
        found |= fuser->graph->nodes[group->reductions[i]].is_matmul;
    return found;
}

typedef struct {
    int group;
    int bytes;      /* of the memory behind one element */
    int other_uses; /* of the group's results and what follows from them, by nodes that the walk did not meet
                     */
} recomputation;

static void weigh_arguments(wk_fuser *fuser, int node, recomputation *cost) {
    const wk_node *const at = &fuser->graph->nodes[node];
    for (int i = 0; i < at->arg_count; i++) {
        wk_node_facts *const arg = &fuser->facts[at->args[i]];
        const bool is_new = arg->visit != fuser->visits;
        arg->visit = fuser->visits;
        if (arg->latest == cost->group)
            cost->other_uses += (is_new ? arg->uses : 0) - 1;
        if (is_new &&
            (fuser->graph->nodes[at->args[i]].op == WK_OP_LOAD || wk_is_boundary(fuser, at->args[i])))
            cost->bytes += wk_dtypes[arg->exact_type].size;
        else if (is_new)
            weigh_arguments(fuser, at->args[i], cost);
    }
}

/* It is fewer bytes than what it is made of, and takes the place of the sums, which nothing else needs. */
static bool saves_bytes(wk_fuser *fuser, int node) {
    recomputation cost = {fuser->facts[node].latest};
    fuser->visits++;
    weigh_arguments(fuser, node, &cost);
    return !cost.other_uses && cost.bytes > wk_dtypes[fuser->facts[node].exact_type].size;
}

/* A product's stage could compute it, once for each of its results. */
static bool is_epilogue(const wk_fuser *fuser, int node) {
    const wk_node *const at = &fuser->graph->nodes[node];
    const wk_node_facts *const facts = &fuser->facts[node];
    const wk_group *const group = &fuser->groups[facts->latest];
    return facts->direct && wk_operators[at->op].kind == WK_KIND_POINTWISE && has_matmul(fuser, group) &&
           (int)facts->exact_type < WK_DTYPE_COUNT &&
           (facts->via ? facts->via->per_row : wk_is_row_shape(fuser->graph, group, wk_shape_of(at)));
}

static wk_status store_below(wk_fuser *fuser, int node, int reader, int *steps) {
    const wk_node *const at = &fuser->graph->nodes[node];
    const wk_node_facts *const facts = &fuser->facts[node];
    /* What lies under an exponential may be attention's scores, which are never stored. */
    if (facts->latest < 0 || wk_is_boundary(fuser, node) || at->op == WK_OP_EXP || at->op == WK_OP_EXP2 ||
        ++*steps > MOST_STEPS)
        return WK_OK;
    if (facts->latest < reader && is_epilogue(fuser, node) && saves_bytes(fuser, node))
        return wk_store_with_results(fuser, node);
    for (int i = 0; i < at->arg_count; i++)
        WK_TRY(store_below(fuser, at->args[i], reader, steps));
    return WK_OK;
}

wk_status wk_store_epilogues(wk_fuser *fuser) {
    for (int node = 0; node < fuser->graph->node_count; node++) {
        const wk_node *const at = &fuser->graph->nodes[node];
        if (!at->is_matmul || !wk_reduced_axes(fuser->graph, node))
            continue;
        const wk_node *const terms = &fuser->graph->nodes[at->args[0]];
        for (int side = 0; side < terms->arg_count; side++)
            WK_TRY(store_below(fuser, terms->args[side], fuser->facts[node].group, &(int){0}));
    }
    return WK_OK;
}
