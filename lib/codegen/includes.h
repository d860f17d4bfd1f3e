/* The first lines of a kernel's source. Parsing is much of a compile, so they name only what it uses. */
#pragma once

#include "base/text.h"

/* <kernels/`algorithm`>, and the headers of whatever else the kernel's statements call. */
void wk_write_includes(wk_text *text, const char *algorithm, const char *statements);
