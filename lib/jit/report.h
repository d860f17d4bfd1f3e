/* What this machine has installed, for a user to read and paste. */
#pragma once

#include "base/text.h"

/* A line each for HIP, HSA, hipRTC, comgr, CUDA, NVRTC and the disk cache: the file that was loaded and its
 * version, or why there is none. It loads and starts whatever it finds. */
void wk_report_libraries(wk_text *out);
