/* For an algorithm that does part of its work as stages of its own making. */
#pragma once

#include "algorithms/algorithm.h"

/* The problem of such a stage, whose operands may lie in the scratch that `steps` has so far. */
wk_status wk_problem_of_part(const wk_problem *whole, const wk_steps *steps, const wk_stage *part,
                             wk_problem *out);

/* Lowers it as the rules would. */
wk_status wk_lower_part(const wk_problem *whole, const wk_stage *part, wk_steps *steps);

/* Gives scratch to an operand of so many elements. */
wk_status wk_place_in_scratch(wk_arena *arena, wk_steps *steps, int64_t elements, wk_operand *operand);
