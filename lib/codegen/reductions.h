/* Writes the parts of a phase from the table of reducers. Reductions that have no state are left out. */
#pragma once

#include "codegen/writer.h"

/* The types of the phase's states, as a list. `forwards`: lanes walk the axes in order. */
void wk_write_reducers(wk_writer *writer, const wk_stage *stage, int phase, bool forwards);

/* What each of them is fed, likewise. */
void wk_write_feeds(wk_writer *writer, const wk_stage *stage, int phase);

/* A lambda's parameter for the result of that reduction. */
void wk_declare_result(wk_writer *writer, const wk_stage *stage, int reduction);
