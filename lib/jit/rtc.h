/* The state of the one GPU compiler, and the little that each vendor adds to it. */
#pragma once

#include "base/error.h"
#include "jit/compiler.h"
#include "jit/rtc_api.h"

typedef struct wk_rtc wk_rtc;

typedef struct {
    const char *title, *code_suffix;
    const char *options;         /* split at spaces */
    const char *without_library; /* those that leave the device library out */

    /* Finds the newest library whose code `driver_major` loads (0: any), fills the tables, and adds to
     * `identity` whatever but the library decides the output. */
    wk_status (*load)(wk_rtc *rtc, int driver_major);
    wk_status (*choose_target)(wk_rtc *rtc, const char *target); /* sets `target_option` and `gives_ptx` */
    wk_status (*read_resources)(const wk_rtc *rtc, const char *entry, wk_code *code);
} wk_rtc_vendor;

struct wk_rtc {
    wk_compiler compiler;
    const wk_rtc_vendor *vendor;
    wk_rtc_api api;
    union {
        wk_nvrtc_api nvrtc;
        wk_comgr_api comgr;
    };
    wk_library library, support; /* the second is comgr, or NVRTC's built-ins */
    char target_option[96], options[384];
    char version_options[128]; /* those that only some versions take */
    char identity[2048];
    bool gives_ptx; /* of an older target, as the GPU is newer than NVRTC; the driver finishes it */

    /* Why nothing can be compiled, if that is so. */
    wk_status obstacle;
    char obstacle_message[768];
};

extern const wk_rtc_vendor wk_hiprtc_vendor, wk_nvrtc_vendor;

/* Sets `vendor`, the tables, the libraries and `identity`. */
wk_status wk_rtc_load(wk_rtc *rtc, wk_vendor vendor, int driver_major);

void wk_rtc_identify(wk_rtc *rtc, const char *format, ...) WK_PRINTF(2, 3);
