// The reductions. Each is a state, so that each can be split over lanes, blocks and launches:
//
//   init()                                  the state of no elements
//   accumulate(state, x, counted, is_first) adds the elements of an array that count; a first state is init()
//   merge(a, b)                             the state of both; `ordered` if swapping them may change its bits
//   finish(state, count)                    the result; at a count of 0, that of an empty row
//
// A state is whole 32-bit words with no padding. Compares, selects and maxima run at half the rate of
// arithmetic on some devices, and at two bytes an element they are what runs out first.
#pragma once

#include <kernels/reduce/exponentials.hpp>
#include <kernels/reduce/moments.hpp>
#include <kernels/reduce/monoids.hpp>
#include <kernels/reduce/positions.hpp>
#include <kernels/reduce/weighted.hpp>
