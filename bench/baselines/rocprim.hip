// rocPRIM's device-wide reductions. Row offsets are computed, so that they cost no memory traffic.
#include <cmath>

#include <hip/hip_runtime.h>
#include <rocprim/rocprim.hpp>

#include "vendor.h"

const char vendor_name[] = "rocPRIM", vendor_device[] = "hip:0";

namespace {

struct row_start {
    int length;
    __host__ __device__ int operator()(int row) const { return row * length; }
};

using place = rocprim::key_value_pair<int64_t, float>;

struct first_highest {
    __host__ __device__ place operator()(const place &a, const place &b) const {
        return b.value > a.value || (b.value == a.value && b.key < a.key) ? b : a;
    }
};

template <class Op>
hipError_t reduce(Op op, float identity, const vendor_job &job, const float *x, float *y, void *scratch,
                  size_t &bytes, hipStream_t stream) {
    if (job.rows == 1)
        return rocprim::reduce(scratch, bytes, x, y, identity, job.length, op, stream);
    const auto starts =
        rocprim::make_transform_iterator(rocprim::make_counting_iterator(0), row_start{job.length});
    return rocprim::segmented_reduce(scratch, bytes, x, y, job.rows, starts, starts + 1, op, identity,
                                     stream);
}

hipError_t run(const vendor_job &job, const float *x, void *y, void *scratch, size_t &bytes,
               hipStream_t stream) {
    auto *const values = static_cast<float *>(y);
    if (job.op == VENDOR_SUM)
        return reduce(rocprim::plus<float>(), 0, job, x, values, scratch, bytes, stream);
    if (job.op == VENDOR_MAX)
        return reduce(rocprim::maximum<float>(), -INFINITY, job, x, values, scratch, bytes, stream);
    return rocprim::reduce(scratch, bytes, rocprim::arg_index_iterator<const float *, int64_t>(x),
                           static_cast<place *>(y), place(0, -INFINITY), job.length, first_highest(), stream);
}

} // namespace

const char *vendor_reduce(const vendor_job *job, const float *x, void *y, void *scratch, size_t scratch_bytes,
                          void *stream) {
    const hipError_t error = run(*job, x, y, scratch, scratch_bytes, static_cast<hipStream_t>(stream));
    return error == hipSuccess ? nullptr : hipGetErrorString(error);
}
