/* Reading, writing and rounding single elements, on the host. One of 4 bits takes a byte. */
#pragma once

#include "program/graph.h"

/* The element as a value of its compute type. */
wk_constant wk_element_load(const void *element, wk_dtype dtype);

/* Converts a value of the compute type `from`, as a store does. */
void wk_element_store(void *element, wk_dtype dtype, wk_constant value, wk_dtype from);

/* What a cast gives: the value, stored and loaded again. */
wk_constant wk_element_round(wk_constant value, wk_dtype from, wk_dtype dtype);

/* The distance between a narrow float's values around `value`; 0 for the other types. */
double wk_element_last_place(double value, wk_dtype dtype);
