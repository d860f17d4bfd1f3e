/* Builds a wk::piece_table: as many pieces as one launch's arguments hold, sorted into kinds by their code.
 */
#pragma once

#include "algorithms/algorithm.h"

/* A kernel has the code of each of its kinds, so this bounds the time to compile it. */
enum { WK_MOST_KINDS = 8 };

typedef struct {
    int kind_count, piece_count, word_count, most_words;
    const char *kinds[WK_MOST_KINDS];
    struct wk_table_entry {
        int kind, word_count;
        wk_extent start;
        const wk_word *words;
    } * pieces;
    wk_extent end; /* where a piece after the last would start */
    wk_needs needs;
} wk_piece_table;

/* Adds the piece that `piece` has written, which is `size` long. `*added` is false if the table is full. */
wk_status wk_add_piece(const wk_problem *problem, wk_piece_table *table, wk_writer *piece, wk_extent size,
                       bool *added);

/* The arguments `table` and `kinds` of the concat kernels. They must be the last words of the kernel. */
void wk_write_table(wk_writer *writer, const wk_piece_table *table);

/* A kernel's blank writer, for its pieces. Where they have many shapes, it passes their lengths as words. */
wk_writer wk_piece_writer(wk_writer blank, const wk_stage *stage);
