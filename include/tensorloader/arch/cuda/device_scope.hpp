// Work on one device from any thread, without touching another device.
#pragma once

#include <tensorloader/arch/cuda/driver.hpp>
#include <tensorloader/arch/cuda/errors.hpp>

#include <cuda.h>
#include <cuda_runtime.h>

#include <new>
#include <optional>

namespace tensorloader::detail::cuda {

/// How many PushedContext objects this thread has now.
inline thread_local int pushed_contexts = 0;

/// Makes a device current for as long as it lives, and then leaves the thread just as it was.
///
/// cudaSetDevice cannot do that. A thread that has never used CUDA says that it is on device 0, and going back there
/// would make a context on that device, which takes hundreds of megabytes. So this pushes the device's context on the
/// driver's stack, which the runtime follows, and pops it at the end.
class PushedContext {
public:
    explicit PushedContext(int device) noexcept {
        ++pushed_contexts;
        status_ = push(device);
    }
    PushedContext(const PushedContext&) = delete;
    PushedContext& operator=(const PushedContext&) = delete;

    ~PushedContext() {
        --pushed_contexts;
        CUcontext popped = nullptr;
        if (status_ == cudaSuccess) driver_.pop_context(&popped);
        if (retained_) driver_.release_context(handle_);
    }

    cudaError_t status() const { return status_; }

private:
    cudaError_t push(int device) {
        if (driver_.status != cudaSuccess) return driver_.status;
        // This gives the runtime a hold of its own on the context, so our release never destroys it.
        const cudaError_t started = cudaInitDevice(device, 0, 0);
        if (started != cudaSuccess) return started;

        CUcontext context = nullptr;
        CUresult result = driver_.get_device(&handle_, device);
        if (result == CUDA_SUCCESS) result = driver_.retain_context(&context, handle_);
        retained_ = result == CUDA_SUCCESS;
        if (result == CUDA_SUCCESS) result = driver_.push_context(context);
        return as_runtime_status(result);
    }

    const Driver& driver_ = Driver::get();
    CUdevice handle_ = 0;
    bool retained_ = false;
    cudaError_t status_ = cudaSuccess;
};

/// Whether this thread has been seen on a device that we work on, and so has a context of its own. Calls that name
/// their streams and events then need no DeviceScope, which saves asking for the current device.
inline thread_local bool thread_has_context = false;

/// Makes a device current for as long as it lives. If the device is current already, it costs one call.
class DeviceScope {
public:
    explicit DeviceScope(int device) : DeviceScope(device, std::nothrow) {
        check(status_, {"selecting device ", device});
    }

    /// Leaves a failure in `status()`.
    DeviceScope(int device, std::nothrow_t) noexcept {
        int current = 0;
        status_ = cudaGetDevice(&current);
        if (status_ == cudaSuccess && current != device) status_ = pushed_.emplace(device).status();
        // Within an outer scope's push, the device is current though the thread has no context of its own.
        if (status_ == cudaSuccess && pushed_contexts == 0) thread_has_context = true;
        tolerate(status_);
    }

    cudaError_t status() const { return status_; }

private:
    std::optional<PushedContext> pushed_;
    cudaError_t status_ = cudaSuccess;
};

inline int current_device() {
    int device = 0;
    check(cudaGetDevice(&device), {"asking for the current device"});
    return device;
}

} // namespace tensorloader::detail::cuda
