/* A request for a plan, as a line of text. It has fields between tabs: the options, the program, and for each
 * tensor "NAME TYPE FIRST OFFSET SHAPE [STRIDES]". FIRST is the first tensor with the same pointer, and
 * OFFSET is how far that is past an aligned address. */
#pragma once

#include "base/text.h"

/* Of a request that has been planned, and so is valid. It does not end the line. */
void wk_write_request(wk_text *text, const wk_request *request);

/* The request keeps pointers into the line. */
wk_status wk_parse_request(wk_arena *arena, char *line, wk_request *out);
