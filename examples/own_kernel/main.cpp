// Launches normalize.hpp with the vendor's own runtime, and checks the result. With wavekit installed, and
// CUDA's nvcc or ROCm's clang++:
//
//   nvcc -x cu -std=c++17 -arch=native -I PREFIX/include/wavekit main.cpp
//   clang++ -x hip -std=c++17 --offload-arch=gfx942 -I PREFIX/include/wavekit main.cpp -lamdhip64
#include <cmath>
#include <cstdio>
#include <vector>

#if defined(__HIP__)
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#define GPU(name) cuda##name
#endif

#include "normalize.hpp"

namespace {

constexpr int rows = 1001, exit_skipped = 77;

bool succeeded(GPU(Error_t) status) {
    if (status != GPU(Success))
        std::fprintf(stderr, "%s\n", GPU(GetErrorString)(status));
    return status == GPU(Success);
}

bool normalize_on_gpu(std::vector<float> &values) {
    const size_t bytes = values.size() * sizeof(float);
    GPU(Error_t) status;
    int wave_size = 0;
#if defined(__HIP__)
    status = hipDeviceGetAttribute(&wave_size, hipDeviceAttributeWarpSize, 0);
#else
    status = cudaDeviceGetAttribute(&wave_size, cudaDevAttrWarpSize, 0);
#endif
    matrix m{nullptr, rows};
    if (!succeeded(status) || !succeeded(GPU(Malloc)(&m.data, bytes)))
        return false;
    bool done = succeeded(GPU(Memcpy)(m.data, values.data(), bytes, GPU(MemcpyHostToDevice)));
    if (done) {
        const int rows_per_block = block_threads / wave_size;
        normalize_rows<<<(rows + rows_per_block - 1) / rows_per_block, block_threads>>>(m);
        done = succeeded(GPU(GetLastError)()) &&
               succeeded(GPU(Memcpy)(values.data(), m.data, bytes, GPU(MemcpyDeviceToHost)));
    }
    return succeeded(GPU(Free)(m.data)) && done;
}

} // namespace

int main() {
    int devices = 0;
    if (GPU(GetDeviceCount)(&devices) != GPU(Success) || devices == 0) {
        std::puts("no GPU to run on");
        return exit_skipped;
    }
    std::vector<float> values(size_t(rows) * columns);
    for (size_t i = 0; i < values.size(); i++)
        values[i] = float(i % 17) - 8;
    if (!normalize_on_gpu(values))
        return 1;

    int right = 0;
    for (size_t row = 0; row < rows; row++) {
        double squares = 0;
        for (size_t i = row * columns; i < (row + 1) * columns; i++)
            squares += double(values[i]) * values[i];
        right += std::abs(squares - 1) < 1e-4;
    }
    std::printf("%d of %d rows have unit length\n", right, rows);
    return right == rows ? 0 : 1;
}
