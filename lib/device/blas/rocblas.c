/* rocBLAS, with atomics off. In a workspace of ours it allocates nothing, so its calls can be captured. */
#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "device/blas/vendor.h"

#define SHARED(member, result, parameters, rocblas, cublas) {#rocblas, offsetof(wk_blas_api, member), false},
#define OWN(member, result, parameters, name) {#name, offsetof(wk_rocblas_api, member), false},

/* So that glob takes a folder's name as it is. */
static void escape(const char *folder, char out[2 * PATH_MAX]) {
    for (const char *at = folder; *at && at < folder + PATH_MAX - 1; *out++ = *at++)
        if (strchr("\\*?[{", *at))
            *out++ = '\\';
    *out = '\0';
}

/* rocBLAS aborts the process if it has no kernels for the GPU, so they are looked for where it would. */
static wk_status check_kernels(wk_library library, const char *arch) {
    const char *const named = secure_getenv("ROCBLAS_TENSILE_LIBPATH");
    const char *const folder = named ? named : dirname(library.path);
    char escaped[2 * PATH_MAX], pattern[sizeof escaped + 128];
    escape(folder, escaped);
    snprintf(pattern, sizeof pattern, "%s/%s*%s*", escaped, named ? "" : "{rocblas/,rocblas/*/,}library/",
             arch);
    glob_t found;
    const int error = glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found);
    globfree(&found);
    return error ? wk_fail(WK_ERROR_NO_DEVICE, "rocBLAS has no kernels for %s under %s", arch, folder)
                 : WK_OK;
}

static wk_status load(wk_blas *blas) {
    static const wk_symbol shared[] = {WK_BLAS_FUNCTIONS(SHARED)};
    static const wk_symbol own[] = {WK_ROCBLAS_FUNCTIONS(OWN)};
    /* That of another ROCm would bring a second HIP runtime, which knows none of our streams. */
    wk_library hip;
    const wk_library_search search = {
        .title = blas->vendor->title,
        .override = blas->vendor->override,
        .vendor = WK_VENDOR_AMD,
        .names = {wk_device_driver_major(blas->device) >= 7 ? "librocblas.so.5" : "librocblas.so.4"},
        .beside = wk_library_loaded("libamdhip64", &hip) ? &hip : NULL,
        .share = true};
    WK_TRY(wk_library_open(&search, &blas->library));
    WK_TRY(check_kernels(blas->library, wk_device_props_of(blas->device)->arch));
    WK_TRY(wk_library_bind(&blas->library, shared, WK_COUNT(shared), &blas->api));
    return wk_library_bind(&blas->library, own, WK_COUNT(own), &blas->rocblas);
}

static int operation(const wk_gemm_matrix *matrix) {
    return matrix->transposed ? WK_ROCBLAS_TRANSPOSED : WK_ROCBLAS_PLAIN;
}

/* It computes d = a b + 0 c, where d may be c. */
static int gemm(const wk_blas *blas, const wk_gemm *g, const wk_gemm_memory *at, const void *one,
                const void *zero) {
    static const int types[] = {[WK_F16] = WK_ROCBLAS_F16,
                                [WK_BF16] = WK_ROCBLAS_BF16,
                                [WK_F32] = WK_ROCBLAS_F32,
                                [WK_F64] = WK_ROCBLAS_F64};
    const int type = types[g->type], result_type = types[g->result_type];
    const int compute_type = g->type == WK_F64 ? WK_ROCBLAS_F64 : WK_ROCBLAS_F32;
    const int lda = (int)g->a.leading, ldb = (int)g->b.leading, ldc = (int)g->c.leading;
    if (g->batch == 1)
        return blas->rocblas.gemm(blas->handle, operation(&g->a), operation(&g->b), g->m, g->n, g->k, one,
                                  at->a, type, lda, at->b, type, ldb, zero, at->c, result_type, ldc, at->c,
                                  result_type, ldc, compute_type, WK_ROCBLAS_DEFAULT_ALGORITHM, 0, 0);
    return blas->rocblas.gemm_batch(blas->handle, operation(&g->a), operation(&g->b), g->m, g->n, g->k, one,
                                    at->a, type, lda, g->a.batch_stride, at->b, type, ldb, g->b.batch_stride,
                                    zero, at->c, result_type, ldc, g->c.batch_stride, at->c, result_type, ldc,
                                    g->c.batch_stride, g->batch, compute_type, WK_ROCBLAS_DEFAULT_ALGORITHM,
                                    0, 0);
}

const wk_blas_vendor wk_rocblas_vendor = {
    "rocBLAS", "WAVEKIT_ROCBLAS_LIBRARY", WK_ROCBLAS_NO_ATOMICS, WK_ROCBLAS_OUT_OF_MEMORY, load, gemm};
