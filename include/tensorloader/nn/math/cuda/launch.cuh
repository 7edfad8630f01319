// The two ways to queue the net's work on a stream: through Thrust, or as a kernel of our own.
#pragma once

#include <tensorloader/arch/cuda/runtime.hpp>
#include <tensorloader/nn/math/math.hpp>

#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/cuda/execution_policy.h>

#include <concepts>
#include <exception>

namespace tensorloader::nn::detail {

/// Thrust copies the job for each thread. A job that indexes an array of its own with a variable would be copied to
/// local memory, which is slow, so such a job needs a kernel with a `__grid_constant__` parameter.
template <ElementJob Kind> void launch_elements(const Kind& job, cudaStream_t stream) {
    if (job.count == 0) return;
    try {
        thrust::for_each_n(thrust::cuda::par_nosync.on(stream), thrust::counting_iterator<int>(0),
                           static_cast<int>(job.count), job);
    } catch (const std::exception&) {
        cudaGetLastError();
        fail_nested({"CUDA failed while starting one of the net's kernels"});
    }
}

struct LaunchSize {
    Index blocks;
    Index threads; ///< In each block.
};

template <std::copyable Task>
void launch_kernel(void (*kernel)(Task), const Task& task, LaunchSize size, cudaStream_t stream) {
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(size.blocks));
    config.blockDim = dim3(static_cast<unsigned>(size.threads));
    config.stream = stream;
    cuda::check(cudaLaunchKernelEx(&config, kernel, task), {"starting one of the net's kernels"});
}

} // namespace tensorloader::nn::detail
