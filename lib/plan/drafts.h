/* Makes variants, and has the kernels that they lack compiled together.
 *
 * A variant is first planned with only the kernels that are in memory. It orders the others, takes them to be
 * free of spills, and is thrown away. Once all orders are filled it is planned again, and may then order the
 * next candidate of a stage that spilled. So a warm plan takes one round, and a cold one nearly always two.
 */
#pragma once

#include "algorithms/steps.h"
#include "fuse/fuse.h"
#include "jit/kernels.h"

/* For the planned lengths; for any that fulfil its hopes; and, if that one has some, for any at all. */
typedef enum { WK_VARIANT_EXACT, WK_VARIANT_HOPEFUL, WK_VARIANT_GENERAL } wk_variant_kind;

typedef struct wk_variant_draft {
    wk_plan *plan;
    const wk_binding *bindings; /* which the variant copies */
    wk_variant_kind kind;

    struct wk_variant *variant; /* once it is whole */
    struct wk_order_book *orders;
    bool is_waiting; /* for an order of this round */
    int compiled;
} wk_variant_draft;

/* The drafts' plans have one context. After a failure, `failed` is that draft's place and none has a variant.
 */
wk_status wk_make_variants(wk_variant_draft *drafts, int count, int *failed);

/* The step's kernel, which the caller releases; or NULL, and then it is on order. */
wk_status wk_kernel_or_order(wk_variant_draft *draft, const wk_step *step, const wk_kernel **out);
