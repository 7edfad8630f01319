#include "library.hpp"

#include "increment.cuh"

namespace {

__global__ void double_each(int* values) { values[threadIdx.x] *= 2; }

} // namespace

void increment_and_double(int* values, unsigned count) {
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(1);
    config.blockDim = dim3(count);
    cudaLaunchKernelEx(&config, increment<int>, values);
    cudaLaunchKernelEx(&config, double_each, values);
}
