#include <stdlib.h>

#include "device/backend.h"
#include "device/blas/vendor.h"

static wk_status check(const wk_blas *blas, int status, const char *action) {
    if (!status)
        return WK_OK;
    return wk_fail(status == blas->vendor->out_of_memory ? WK_ERROR_OUT_OF_MEMORY : WK_ERROR_DEVICE,
                   "cannot %s: %s (%s status %d)", action, blas->api.status_text(status), blas->vendor->title,
                   status);
}

static wk_status create_handle(void *argument) {
    wk_blas *const blas = argument;
    void *handle;
    WK_TRY(check(blas, blas->api.create(&handle), "start BLAS"));
    blas->handle = handle;
    return check(blas, blas->api.set_mode(handle, blas->vendor->mode), "configure BLAS");
}

static wk_status destroy_handle(void *argument) {
    const wk_blas *const blas = argument;
    blas->api.destroy(blas->handle);
    return WK_OK;
}

static void destroy(wk_blas *blas) {
    if (blas->handle)
        wk_device_call(blas->device, destroy_handle, blas);
    pthread_mutex_destroy(&blas->calling);
    free(blas);
}

static wk_status create(wk_device *device, wk_blas **out) {
    wk_blas *const blas = malloc(sizeof *blas);
    if (!blas)
        return wk_out_of_memory();
    *blas = (wk_blas){device->props.vendor == WK_VENDOR_AMD ? &wk_rocblas_vendor : &wk_cublas_vendor, device,
                      .calling = PTHREAD_MUTEX_INITIALIZER};
    wk_status status = blas->vendor->load(blas);
    if (status == WK_ERROR_NO_DEVICE)
        wk_set_error("%s; install %s for this GPU, or name its file in %s", wk_last_error(),
                     blas->vendor->title, blas->vendor->override);
    if (status == WK_OK)
        status = wk_device_call(device, create_handle, blas);
    if (status == WK_OK)
        *out = blas;
    else
        destroy(blas);
    return status;
}

/* Under a lock, since a spare handle could only be destroyed by waiting for the whole device. */
wk_status wk_blas_of(wk_device *device, wk_blas **out) {
    pthread_mutex_lock(&device->loading_blas);
    const wk_status status = device->blas ? WK_OK : create(device, &device->blas);
    *out = device->blas;
    pthread_mutex_unlock(&device->loading_blas);
    return status;
}

void wk_blas_close(wk_device *device) {
    if (device->blas)
        destroy(device->blas);
}

typedef struct {
    const wk_blas *blas;
    const wk_gemm *gemm;
    const wk_gemm_memory *memory;
    void *stream;
} gemm_request;

static wk_status queue_gemm(void *argument) {
    static const float floats[] = {1, 0};
    static const double doubles[] = {1, 0};
    const gemm_request *const request = argument;
    const wk_blas *const blas = request->blas;
    const wk_gemm_memory *const memory = request->memory;
    /* In this order: cuBLAS forgets its workspace when it is given a stream. */
    int status = blas->api.set_stream(blas->handle, request->stream);
    if (!status)
        status = blas->api.set_workspace(blas->handle, memory->workspace, memory->workspace_bytes);
    if (!status)
        status = request->gemm->type == WK_F64
                     ? blas->vendor->gemm(blas, request->gemm, memory, doubles, doubles + 1)
                     : blas->vendor->gemm(blas, request->gemm, memory, floats, floats + 1);
    return check(blas, status, "queue a matrix product");
}

wk_status wk_blas_gemm(wk_blas *blas, const wk_gemm *gemm, const wk_gemm_memory *memory, void *stream) {
    pthread_mutex_lock(&blas->calling);
    const wk_status status =
        wk_device_call(blas->device, queue_gemm, &(gemm_request){blas, gemm, memory, stream});
    pthread_mutex_unlock(&blas->calling);
    return status;
}
