// The few functions of CUDA's driver that its runtime has no match for. The runtime finds them, so a program need not
// link to the driver, and still starts on a machine without one.
#pragma once

#include <tensorloader/arch/cuda/errors.hpp>

#include <cuda.h>
#include <cuda_runtime.h>

namespace tensorloader::detail::cuda {

class Driver {
public:
    /// The first call looks the functions up.
    static const Driver& get() noexcept {
        static const Driver driver;
        return driver;
    }

    cudaError_t status = cudaSuccess; ///< The functions may be called only if this is no failure.
    decltype(&cuDeviceGet) get_device = nullptr;
    decltype(&cuDevicePrimaryCtxRetain) retain_context = nullptr;
    decltype(&cuDevicePrimaryCtxRelease) release_context = nullptr;
    decltype(&cuCtxPushCurrent) push_context = nullptr;
    decltype(&cuCtxPopCurrent) pop_context = nullptr;

private:
    Driver() noexcept {
        find("cuDeviceGet", get_device);
        find("cuDevicePrimaryCtxRetain", retain_context);
        find("cuDevicePrimaryCtxRelease", release_context);
        find("cuCtxPushCurrent", push_context);
        find("cuCtxPopCurrent", pop_context);
    }

    template <class Result, class... Parameters> void find(const char* name, Result (*&function)(Parameters...)) {
        void* address = nullptr;
#if CUDART_VERSION >= 13000
        constexpr unsigned signatures_as_in_version = 12000;
        cudaError_t found =
            cudaGetDriverEntryPointByVersion(name, &address, signatures_as_in_version, cudaEnableDefault, nullptr);
#else
        cudaError_t found = cudaGetDriverEntryPoint(name, &address, cudaEnableDefault, nullptr);
#endif
        tolerate(found);
        if (found == cudaSuccess && address == nullptr) found = cudaErrorInsufficientDriver;
        if (found != cudaSuccess) status = found;
        function = reinterpret_cast<Result (*)(Parameters...)>(address);
    }
};

/// The runtime gives a failure the same number as the driver does.
inline cudaError_t as_runtime_status(CUresult result) { return static_cast<cudaError_t>(result); }

} // namespace tensorloader::detail::cuda
