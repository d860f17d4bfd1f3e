/* Every algorithm. Where the rules prefer several, the earlier wins, so the special comes before the general.
 */
#include "algorithms/algorithm.h"

/* clang-format off */
#define ALGORITHMS(X) \
    X(planes) \
    X(transpose) \
    X(pointwise) \
    X(block_tile) \
    X(simple) \
    X(windows) \
    X(bundle) \
    X(unbundled) \
    X(many_rows) \
    X(few_rows) \
    X(one_pass) \
    X(cluster) \
    X(split) \
    X(staged) \
    X(columns) \
    X(subwave) \
    X(block) \
    X(large_block) \
    X(nest) \
    X(dot) \
    X(blas) \
    X(tiled_product) \
    X(held) \
    X(select) \
    X(radix_sort) \
    X(threshold) \
    X(scan) \
    X(scatter) \
    X(chain) \
    X(attention) \
    /* A row X(name) stands for wk_name_algorithm. */
/* clang-format on */

#define DECLARE(name) extern const wk_algorithm wk_##name##_algorithm;
#define ADDRESS(name) &wk_##name##_algorithm,

ALGORITHMS(DECLARE)
const wk_algorithm *const wk_algorithms[WK_MOST_ALGORITHMS] = {ALGORITHMS(ADDRESS)};
const int wk_algorithm_count = WK_COUNT(((const wk_algorithm *[]){ALGORITHMS(ADDRESS)}));
