/* Handles that wait for the next device to be opened on their CUDA context. cublasDestroy synchronises the
 * GPU, which ends every capture on it, of any thread and in any mode. So like its library, a handle stays. */
#include <stdlib.h>

#include "device/blas/vendor.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static wk_blas *spares;

void wk_keep_spare_blas(wk_blas *blas) {
    blas->device = NULL;
    pthread_mutex_lock(&lock);
    blas->next_spare = spares;
    spares = blas;
    pthread_mutex_unlock(&lock);
}

void *wk_take_spare_handle(const wk_blas *wanted) {
    pthread_mutex_lock(&lock);
    wk_blas **link = &spares;
    while (*link &&
           ((*link)->context_id != wanted->context_id || (*link)->library.handle != wanted->library.handle))
        link = &(*link)->next_spare;
    wk_blas *const spare = *link;
    if (spare)
        *link = spare->next_spare;
    pthread_mutex_unlock(&lock);
    void *const handle = spare ? spare->handle : NULL;
    free(spare);
    return handle;
}
