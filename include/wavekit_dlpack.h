/* wavekit and DLPack, the tensor exchange format of PyTorch, JAX, CuPy and NumPy. */
#ifndef WAVEKIT_DLPACK_H
#define WAVEKIT_DLPACK_H

#include <dlpack/dlpack.h>
#include <wavekit.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Describes the same memory, with no copy: `out` borrows the name, and the DLTensor's shape and strides.
 * Memory that the context's device cannot reach is refused. With a NULL context that is not checked, which
 * suits a scalar for host(). */
WK_API wk_status wk_tensor_from_dlpack(const wk_context *context, const char *name, const DLTensor *tensor,
                                       wk_tensor *out);

#ifdef __cplusplus
}
#endif

#endif
