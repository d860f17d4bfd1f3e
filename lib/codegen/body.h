/* Writes a body as lambdas of single elements: its inputs are x0, x1, ... and the results r0, r1, ... */
#pragma once

#include "codegen/operand.h"

/* A value as an expression, and the statement that defines one that is an operation. */
void wk_write_value(wk_writer *writer, const wk_body *body, int index);
void wk_write_operation(wk_writer *writer, const wk_body *body, int index);

void wk_write_constant(wk_writer *writer, wk_dtype type, wk_constant constant);

/* Gives a pack with a value for each of the body's outputs. */
void wk_write_outputs_lambda(wk_writer *writer, const wk_stage *stage, const wk_body *body);

/* Three more arguments of a call: the body's inputs, its outputs and that lambda. */
void wk_write_mapping(wk_writer *writer, const wk_stage *stage, const wk_body *body,
                      const wk_access *accesses);

/* A wk::phase: its reductions, and the lambda that feeds them. `forwards`: lanes walk the axes in order. */
void wk_write_phase(wk_writer *writer, const wk_stage *stage, int phase, bool forwards);
