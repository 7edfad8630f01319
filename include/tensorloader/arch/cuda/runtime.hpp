// CUDA's errors as tl::Error, and owners for its resources.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <cuda_runtime.h>

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <new>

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

/// Makes a device current for as long as it lives, and then makes the caller's device current again.
class DeviceScope {
public:
    explicit DeviceScope(int device) : DeviceScope(device, std::nothrow) {
        check(status_, {"selecting device ", device});
    }

    /// Leaves a failure in `status()`.
    DeviceScope(int device, std::nothrow_t) noexcept : status_(cudaGetDevice(&previous_)) {
        if (status_ == cudaSuccess && previous_ != device) {
            status_ = cudaSetDevice(device);
            changed_ = true;
        }
        tolerate(status_);
    }

    DeviceScope(const DeviceScope&) = delete;
    DeviceScope& operator=(const DeviceScope&) = delete;
    ~DeviceScope() {
        if (changed_) tolerate(cudaSetDevice(previous_));
    }

    cudaError_t status() const { return status_; }

private:
    int previous_ = 0;
    cudaError_t status_;
    bool changed_ = false;
};

struct FreeDevice {
    void operator()(std::byte* memory) const { tolerate(cudaFree(memory)); }
};
struct FreePinned {
    void operator()(std::byte* memory) const { tolerate(cudaFreeHost(memory)); }
};
struct DestroyEvent {
    void operator()(cudaEvent_t event) const { tolerate(cudaEventDestroy(event)); }
};
/// Waits first, because neither destroying a stream nor freeing memory does. Declare a stream after the memory it uses.
struct DrainStream {
    void operator()(cudaStream_t stream) const {
        tolerate(cudaStreamSynchronize(stream));
        tolerate(cudaStreamDestroy(stream));
    }
};

using DeviceMemory = std::unique_ptr<std::byte, FreeDevice>;
using PinnedMemory = std::unique_ptr<std::byte, FreePinned>;
using Event = std::unique_ptr<CUevent_st, DestroyEvent>;
using Stream = std::unique_ptr<CUstream_st, DrainStream>;

/// The result is never null, even for no bytes.
inline DeviceMemory allocate_device(Index bytes) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, static_cast<std::size_t>(bytes > 0 ? bytes : 1)),
          {"allocating ", bytes, " bytes of device memory"});
    return DeviceMemory(static_cast<std::byte*>(memory));
}

inline PinnedMemory allocate_pinned(Index bytes) {
    void* memory = nullptr;
    check(cudaHostAlloc(&memory, static_cast<std::size_t>(bytes > 0 ? bytes : 1), cudaHostAllocDefault),
          {"allocating ", bytes, " bytes of pinned memory"});
    return PinnedMemory(static_cast<std::byte*>(memory));
}

/// A thread that waits for this event sleeps, and does not spin.
inline Event make_event() {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventBlockingSync), {"creating an event"});
    return Event(event);
}

/// Makes a stream that never synchronises with stream 0.
inline Stream make_stream() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), {"creating a stream"});
    return Stream(stream);
}

/// Queues a copy on `stream`.
inline void copy(void* to, const void* from, Index bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    if (bytes > 0)
        check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), kind, stream), {"copying ", bytes, " bytes"});
}

} // namespace tensorloader::detail::cuda
