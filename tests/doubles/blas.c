#include "blas.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/dtype.h"
#include "elements.h"
#include "machine.h"

blas_state blas_double;

/* The stream that this thread asked for, which another thread must not change before the product. */
static _Thread_local void *own_stream;

/* A handle belongs to the current GPU, and the library may allocate while another thread captures. */
static void check_thread(void) {
    const machine_thread *const thread = machine_this_thread();
    enum { RELAXED_CAPTURE = 2 };
    if (machine.gpu_count)
        blas_double.misuses +=
            thread->device != machine.gpu_count - 1 || thread->capture_mode != RELAXED_CAPTURE;
}

blas_handle *blas_create(void) {
    check_thread();
    blas_double.created++;
    blas_double.live_handles++;
    blas_handle *const handle = calloc(1, sizeof *handle);
    if (!handle)
        abort();
    return handle;
}

void blas_destroy(blas_handle *handle) {
    check_thread();
    blas_double.live_handles--;
    free(handle);
}

void blas_set_stream(blas_handle *handle, void *stream) {
    handle->stream = own_stream = stream;
    sched_yield();
}

static bool holds(const blas_matrix *matrix, int rows, int columns) {
    return matrix->data && matrix->leading >= 1 && matrix->leading >= (matrix->transposed ? columns : rows) &&
           matrix->batch_stride >= 0 && (uintptr_t)matrix->data % (size_t)wk_dtypes[matrix->dtype].size == 0;
}

static bool has_known_types(const blas_product *p) {
    const wk_dtype type = p->a.dtype;
    return wk_dtypes[type].is_float && p->b.dtype == type && p->compute_type == wk_dtypes[type].compute &&
           (p->c.dtype == type || p->c.dtype == p->compute_type);
}

static void *element(const blas_matrix *matrix, int batch, int64_t row, int64_t column) {
    const int64_t offset =
        matrix->transposed ? column + row * matrix->leading : row + column * matrix->leading;
    return (char *)matrix->data + (batch * matrix->batch_stride + offset) * wk_dtypes[matrix->dtype].size;
}

static double value(const blas_matrix *matrix, int batch, int row, int column) {
    return wk_element_load(element(matrix, batch, row, column), matrix->dtype).real;
}

static void compute(const blas_product *p, int batch, int row, int column) {
    const double beta = wk_element_load(p->beta, p->compute_type).real;
    double sum = 0;
    for (int i = 0; i < p->k; i++)
        sum += value(&p->a, batch, row, i) * value(&p->b, batch, i, column);
    sum *= wk_element_load(p->alpha, p->compute_type).real;
    if (beta != 0)
        sum += beta * value(&p->c, batch, row, column);
    wk_element_store(element(&p->c, batch, row, column), p->c.dtype, (wk_constant){.real = sum}, WK_F64);
}

/* The library may leave anything in its workspace. On the machine that is work on the stream. */
static void soil_workspace(const blas_handle *handle) {
    if (!handle->workspace || (uintptr_t)handle->workspace % 256)
        blas_double.misuses++;
    else if (machine.gpu_count)
        blas_double.misuses +=
            machine_fill(handle->workspace, 0xa5, handle->workspace_bytes, handle->stream) != 0;
    else
        memset(handle->workspace, 0xa5, handle->workspace_bytes);
}

bool blas_multiply(const blas_handle *handle, const blas_product *p) {
    if (p->m < 0 || p->n < 0 || p->k < 0 || p->batch < 0 || !has_known_types(p) ||
        !holds(&p->a, p->m, p->k) || !holds(&p->b, p->k, p->n) || !holds(&p->c, p->m, p->n))
        return false;
    check_thread();
    blas_double.misuses +=
        !handle->is_exact || handle->stream != own_stream || p->c.data == p->a.data || p->c.data == p->b.data;
    soil_workspace(handle);
    for (int batch = 0; batch < p->batch; batch++)
        for (int column = 0; column < p->n; column++)
            for (int row = 0; row < p->m; row++)
                compute(p, batch, row, column);
    blas_double.products++;
    blas_double.last = *p;
    blas_double.last_handle = *handle;
    return true;
}
