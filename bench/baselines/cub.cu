// CUB's device-wide reductions. Row offsets are computed, so that they cost no memory traffic.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "vendor.h"

const char vendor_name[] = "CUB", vendor_device[] = "cuda:0";

namespace {

struct row_start {
    int length;
    __host__ __device__ int operator()(int row) const { return row * length; }
};

cudaError_t reduce(const vendor_job &job, const float *x, float *y, void *scratch, size_t &bytes,
                   cudaStream_t stream) {
    if (job.op == VENDOR_ARGMAX)
        return cub::DeviceReduce::ArgMax(scratch, bytes, x, y + 2, reinterpret_cast<int64_t *>(y), job.length,
                                         stream);
    if (job.rows == 1)
        return job.op == VENDOR_SUM ? cub::DeviceReduce::Sum(scratch, bytes, x, y, job.length, stream)
                                    : cub::DeviceReduce::Max(scratch, bytes, x, y, job.length, stream);
    const auto starts =
        thrust::make_transform_iterator(thrust::make_counting_iterator(0), row_start{job.length});
    return job.op == VENDOR_SUM
               ? cub::DeviceSegmentedReduce::Sum(scratch, bytes, x, y, job.rows, starts, starts + 1, stream)
               : cub::DeviceSegmentedReduce::Max(scratch, bytes, x, y, job.rows, starts, starts + 1, stream);
}

} // namespace

const char *vendor_reduce(const vendor_job *job, const float *x, void *y, void *scratch, size_t scratch_bytes,
                          void *stream) {
    const cudaError_t error =
        reduce(*job, x, static_cast<float *>(y), scratch, scratch_bytes, static_cast<cudaStream_t>(stream));
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
