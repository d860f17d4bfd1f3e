/* The learned picker: a sum of decision trees that scores each candidate. gen/picker trains it. */
#pragma once

#include "choose/features.h"

/* A node's first child follows it. */
typedef struct {
    float value; /* a leaf's score, or the most that goes to the first child */
    uint8_t feature;
    bool missing_goes_first;
    uint16_t to_second; /* nodes from here to the second child; 0 in a leaf */
} wk_tree_node;

typedef struct {
    const char *const *architectures, *const *algorithms; /* that it was trained on; NULL ends each */
    const wk_tree_node *nodes;
    const uint32_t *roots;
    int tree_count;
    float least_bytes_per_unit; /* of the stages that it was trained on */
    float margin;               /* by which a score must pass that of the rules' choice */
    float large_margin;         /* likewise, for a stage that is larger than the last-level cache */
    bool beats_the_rules;       /* on held-out problems; else it is used only on request */
} wk_model_trees;

extern const wk_model_trees wk_picker_model;

enum { WK_MOST_SCORED = 16 }; /* at once. No stage has more candidates, but in a wide search. */

void wk_score(const wk_model_trees *model, const wk_features *features, int count, double *scores);

/* The candidate to run: the first, which is the rules', wherever the model abstains or is not sure. */
int wk_pick(const wk_model_trees *model, const wk_problem *problem, const wk_config *candidates, int listed);
