// Included by force before anything else, it lets a host compiler take the kernels as they are. A kernel's threads run
// one after another, so it may have one __syncthreads and no shuffles.
#pragma once

#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP
#define STAND_IN

#include "stand_in.hpp"

#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/cuda/execution_policy.h>

#include <stdexcept>

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
inline thread_local uint3 threadIdx;
inline thread_local uint3 blockIdx;
inline thread_local dim3 blockDim;
inline thread_local dim3 gridDim;

inline void __syncthreads() { stand_in::barrier(); }
template <class T> T __ldg(const T* address) { return *address; }
// NOLINTEND(readability-identifier-naming)

// Blocks run one at a time, so they can all use the same memory.
#undef __shared__
#define __shared__ static
// Unoptimised, a kernel with everything inlined has a huge frame, and a block's threads are all on one stack.
#undef __forceinline__
#define __forceinline__ inline
#undef __launch_bounds__
#define __launch_bounds__(...)

namespace stand_in {

/// Copies the arguments, as a launch does.
template <class... Parameters, class... Arguments>
cudaError_t launch(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...), const Arguments&... arguments) {
    return queue_kernel(*config, [=] { kernel(arguments...); });
}

} // namespace stand_in

THRUST_NAMESPACE_BEGIN

/// Thrust's own needs nvcc. The elements run from the last to the first, since a device promises no order.
template <class Function>
void for_each_n(const cuda_cub::execute_on_stream_nosync& policy, counting_iterator<int> first, int count,
                const Function& function) {
    // The real one takes this thread's last error, whoever left it, for a failure to find the current device.
    if (cudaGetLastError() != cudaSuccess) throw std::runtime_error("parallel_for failed: cudaErrorInvalidDevice");
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(1);
    config.blockDim = dim3(1);
    config.stream = get_stream(policy);
    const auto all = [=] {
        for (int i = count - 1; i >= 0; --i) function(*first + i);
    };
    if (stand_in::queue_kernel(config, all) != cudaSuccess) throw std::runtime_error("parallel_for failed");
}

THRUST_NAMESPACE_END

#define cudaLaunchKernelEx stand_in::launch
