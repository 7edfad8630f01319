// Included by force before anything else, it lets a host compiler take the kernels as they are. A kernel's threads run
// one after another, so there is no __syncthreads.
#pragma once

#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP
#define STAND_IN

#include "stand_in.hpp"

inline thread_local uint3 threadIdx, blockIdx; // NOLINT(readability-identifier-naming)
inline thread_local dim3 blockDim, gridDim;    // NOLINT(readability-identifier-naming)

namespace stand_in {

/// Copies the arguments, as a launch does.
template <class... Parameters, class... Arguments>
cudaError_t launch(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...), const Arguments&... arguments) {
    return queue_kernel(*config, [=] { kernel(arguments...); });
}

} // namespace stand_in

#define cudaLaunchKernelEx stand_in::launch
