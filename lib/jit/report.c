#include "jit/report.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "device/gpu/gpu.h"
#include "jit/disk_cache.h"
#include "jit/rtc.h"

#define LABEL "%-12s"

/* Returns the driver's major version, or 0. */
static int report_driver(wk_text *out, wk_vendor vendor) {
    wk_gpu gpu = {0};
    const wk_status status = wk_gpu_start_driver(&gpu, vendor);
    const int major = gpu.version / gpu.vendor->major_unit;
    wk_text_printf(out, LABEL, gpu.vendor->title);
    if (gpu.version)
        wk_text_printf(out, "%s, version %d.%d: ", gpu.library.path, major,
                       gpu.version % gpu.vendor->major_unit / gpu.vendor->minor_unit);
    if (status == WK_OK)
        wk_text_printf(out, "%d GPU%s\n", gpu.device_count, gpu.device_count == 1 ? "" : "s");
    else
        wk_text_printf(out, "%s\n", wk_last_error());

    if (vendor == WK_VENDOR_AMD && gpu.library.handle) {
        wk_library hsa;
        wk_text_printf(out, LABEL "%s\n", "HSA",
                       wk_hsa_open(&gpu.library, &hsa) == WK_OK ? hsa.path : wk_last_error());
        wk_text_printf(out, LABEL "%s\n", "/dev/kfd",
                       access("/dev/kfd", R_OK | W_OK) == 0 ? "readable and writable" : strerror(errno));
    }
    return major;
}

static void report_compiler(wk_text *out, wk_vendor vendor, int driver_major) {
    wk_rtc rtc = {0};
    if (wk_rtc_load(&rtc, vendor, driver_major) != WK_OK) {
        wk_text_printf(out, LABEL "%s\n", rtc.vendor->title, wk_last_error());
    } else if (vendor == WK_VENDOR_AMD) {
        wk_text_printf(out, LABEL "%s\n" LABEL "%s\n", rtc.vendor->title, rtc.library.path, "comgr",
                       rtc.support.path);
    } else {
        int major = 0, minor = 0;
        rtc.api.version(&major, &minor);
        wk_text_printf(out, LABEL "%s, version %d.%d\n", rtc.vendor->title, rtc.library.path, major, minor);
    }
}

static void report_cache(wk_text *out) {
    wk_disk_cache cache;
    wk_disk_cache_init(&cache);
    if (wk_disk_cache_check(&cache) == WK_OK)
        wk_text_printf(out, LABEL "%s, up to %lld MiB%s\n", "disk cache", cache.path,
                       (long long)(cache.max_bytes >> 20),
                       access(cache.path, W_OK) == 0 ? "" : ", read-only");
    else
        wk_text_printf(out, LABEL "off: %s\n", "disk cache", wk_last_error());
}

void wk_report_libraries(wk_text *out) {
    report_compiler(out, WK_VENDOR_AMD, report_driver(out, WK_VENDOR_AMD));
    report_compiler(out, WK_VENDOR_NVIDIA, report_driver(out, WK_VENDOR_NVIDIA));
    report_cache(out);
}
