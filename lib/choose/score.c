/* Sums the picker's trees. Candidates mostly go the same way, so they go down a tree together, as a set of
 * bits that is divided only where they differ. */
#include <math.h>

#include "choose/picker.h"

enum { LANES = 4, MOST_VECTORS = WK_MOST_SCORED / LANES };
typedef float floats __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t integers __attribute__((vector_size(sizeof(floats))));

/* One feature of every candidate. */
typedef struct {
    floats values[MOST_VECTORS];
    unsigned missing;
    bool varies;
} column;

static column column_of(const wk_features *features, int count, int feature) {
    column found = {0};
    for (int i = 0; i < count; i++) {
        const float value = features[i].at[feature];
        found.values[i / LANES][i % LANES] = value;
        found.missing |= (unsigned)(isnan(value) != 0) << i;
        found.varies |= value != features->at[feature];
    }
    return found;
}

/* The candidates that go to the node's first child. */
static unsigned going_first(const wk_tree_node *node, const column *feature, int count) {
    if (!feature->varies)
        return feature->values[0][0] <= node->value ? ~0u : 0;
    integers bits = {0}, places = {1, 2, 4, 8};
    for (int i = 0; i * LANES < count; i++, places <<= LANES)
        bits |= (feature->values[i] <= node->value) & places;
    return (unsigned)(bits[0] | bits[1] | bits[2] | bits[3]) |
           (node->missing_goes_first ? feature->missing : 0);
}

static void descend(const wk_tree_node *node, unsigned set, const column *columns, int count,
                    double *scores) {
    while (node->to_second) {
        const unsigned first = set & going_first(node, &columns[node->feature], count);
        if (first && first != set)
            descend(node + node->to_second, set & ~first, columns, count, scores);
        node += first ? 1 : node->to_second;
        set = first ? first : set;
    }
    for (; set; set &= set - 1)
        scores[__builtin_ctz(set)] += node->value;
}

void wk_score(const wk_model_trees *model, const wk_features *features, int count, double *scores) {
    column columns[WK_FEATURE_COUNT];
    for (int feature = 0; feature < WK_FEATURE_COUNT; feature++)
        columns[feature] = column_of(features, count, feature);
    for (int i = 0; i < count; i++)
        scores[i] = 0;
    for (int tree = 0; tree < model->tree_count; tree++)
        descend(&model->nodes[model->roots[tree]], (1u << count) - 1, columns, count, scores);
}
