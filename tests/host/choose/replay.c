/* The generated trees score and rank as LightGBM does. VECTORS names its scores for the model that is linked.
 */
#include <math.h>

#include "choose/picker.h"
#include "testing.h"
#include VECTORS

static double score_of(int vector) {
    wk_features features;
    for (int i = 0; i < WK_FEATURE_COUNT; i++)
        features.at[i] = NAN;
    for (int i = 0; i < WK_COUNT(vector_features); i++)
        features.at[vector_features[i]] = vectors[vector].values[i];
    double score;
    wk_score(&wk_picker_model, &features, 1, &score);
    return score;
}

static void scores_and_ranks_agree(void **state) {
    (void)state;
    int ordered_pairs = 0;
    for (int a = 0; a < WK_COUNT(vectors); a++) {
        assert_true(fabs(score_of(a) - vectors[a].score) < 1e-5);
        for (int b = 0; b < WK_COUNT(vectors); b++) {
            if (vectors[a].problem != vectors[b].problem)
                continue;
            assert_int_equal(score_of(a) > score_of(b), vectors[a].score > vectors[b].score);
            ordered_pairs += vectors[a].score > vectors[b].score;
        }
    }
    assert_true(ordered_pairs > 40);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(scores_and_ranks_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
