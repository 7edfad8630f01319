// CUDA's errors as tl::Error.
#pragma once

#include <tensorloader/core/error.hpp>

#include <cuda_runtime.h>

#include <initializer_list>

#if CUDART_VERSION < 12040
#error "tensorloader needs CUDA 12.4 or later."
#endif

namespace tensorloader::detail::cuda {

/// What an error message advises the user to do.
inline const char* remedy(cudaError_t status) {
    switch (status) {
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary: return "Install an NVIDIA driver as new as the CUDA toolkit, or use tl::Cpu.";
    case cudaErrorNoDevice: return "Check nvidia-smi and CUDA_VISIBLE_DEVICES, or use tl::Cpu.";
    case cudaErrorMemoryAllocation:
        return "Use a smaller batch_size, fewer slots or Residency::host, or free some memory.";
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorNoKernelImageForDevice: return "Compile for this GPU, with nvcc -arch=native.";
    case cudaErrorInvalidResourceHandle: return "Keep the stream alive for as long as the loader and its batches.";
    default: return "The cause may be earlier work on this device: run the program under compute-sanitizer.";
    }
}

/// Throws if `status` is a failure. `doing` completes "CUDA failed while ...". It also clears this thread's last error,
/// where the caller's own checks would find the failure again.
inline void check(cudaError_t status, std::initializer_list<Piece> doing) {
    if (status == cudaSuccess) return;
    cudaGetLastError();
    fail({"CUDA failed while ", join(doing), ": ", cudaGetErrorName(status), " (", cudaGetErrorString(status), "). ",
          remedy(status)});
}

/// Ignores a failure, and clears this thread's last error. It is for code that must not throw, such as destructors,
/// which may run after the runtime has been unloaded or the device has failed.
inline void tolerate(cudaError_t status) {
    if (status != cudaSuccess) cudaGetLastError();
}

} // namespace tensorloader::detail::cuda
