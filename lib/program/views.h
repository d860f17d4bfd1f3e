/* Views and reshapes of terms, in the forms that graph.h promises. All take literals and nodes. */
#pragma once

#include "program/checker.h"

/* A view of some x, as it is drawn up from its first axis to its last. All zeros has no axes yet. */
typedef struct {
    int rank; /* may pass the limit, which wk_term_view then reports */
    struct {
        wk_extent length;
        int64_t step;
        int source;
    } axes[WK_MAX_RANK];
    wk_extent first[WK_MAX_RANK]; /* by x's axis */
} wk_view_draft;

/* An axis that moves by `step` along x's axis `source`. With a step of 0 it repeats x. */
void wk_draft_add(wk_view_draft *draft, wk_extent length, int source, int64_t step);

/* The whole of x's axes from `from` up to, but not with, `to`. */
void wk_draft_keep(wk_view_draft *draft, const wk_lengths *of, int from, int to);

wk_status wk_term_view(wk_checker *checker, wk_term x, const wk_view_draft *draft, wk_span text,
                       wk_term *out);

/* x with `count` axes of length 1 before its last `after` axes, or without the one axis before them. */
wk_status wk_term_insert_axes(wk_checker *checker, wk_term x, int count, int after, wk_span text,
                              wk_term *out);
wk_status wk_term_drop_axis(wk_checker *checker, wk_term x, int after, wk_span text, wk_term *out);

/* `to` has as many elements as x. */
wk_status wk_term_reshape(wk_checker *checker, wk_term x, const wk_lengths *to, int rank, wk_span text,
                          wk_term *out);

/* The term of a node that only moves x's elements, and so keeps their bits. If it has no elements, or x is
 * a constant, it is a constant. */
wk_status wk_term_moved(wk_checker *checker, wk_term x, wk_node node, int rank, wk_span text, wk_term *out);

wk_status wk_check_rank(const wk_checker *checker, int rank, wk_span text);
