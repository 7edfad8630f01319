// Owners for CUDA's resources. Each is made on the current device, and any thread may destroy it.
#pragma once

#include <tensorloader/arch/cuda/device_scope.hpp>
#include <tensorloader/arch/cuda/errors.hpp>
#include <tensorloader/core/index.hpp>

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <new>

namespace tensorloader::detail::cuda {

// A release selects the resource's device, because almost any call makes a context on the device that is current.

struct FreeDevice {
    int device = 0;

    void operator()(std::byte* memory) const {
        const DeviceScope scope(device, std::nothrow);
        tolerate(cudaFree(memory));
    }
};

struct FreePinned {
    int device = 0;

    void operator()(std::byte* memory) const {
        const DeviceScope scope(device, std::nothrow);
        tolerate(cudaFreeHost(memory));
    }
};

struct DestroyEvent {
    int device = 0;

    void operator()(cudaEvent_t event) const {
        const DeviceScope scope(device, std::nothrow);
        tolerate(cudaEventDestroy(event));
    }
};

/// Waits first, because neither destroying a stream nor freeing memory does. Declare a stream after the memory it uses.
struct DrainStream {
    int device = 0;

    void operator()(cudaStream_t stream) const {
        const DeviceScope scope(device, std::nothrow);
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
    const int device = current_device();
    void* memory = nullptr;
    check(cudaMalloc(&memory, static_cast<std::size_t>(bytes > 0 ? bytes : 1)),
          {"allocating ", bytes, " bytes of device memory"});
    return {static_cast<std::byte*>(memory), FreeDevice{device}};
}

/// Kernels can read this memory too, at the same address.
inline PinnedMemory allocate_pinned(Index bytes) {
    const int device = current_device();
    void* memory = nullptr;
    check(cudaHostAlloc(&memory, static_cast<std::size_t>(bytes > 0 ? bytes : 1), cudaHostAllocMapped),
          {"allocating ", bytes, " bytes of pinned memory"});
    return {static_cast<std::byte*>(memory), FreePinned{device}};
}

/// By default, a thread that waits for the event sleeps, and does not spin.
inline Event make_event(unsigned flags = cudaEventDisableTiming | cudaEventBlockingSync) {
    const int device = current_device();
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, flags), {"creating an event"});
    return {event, DestroyEvent{device}};
}

/// Makes a stream that never synchronises with stream 0.
inline Stream make_stream() {
    const int device = current_device();
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), {"creating a stream"});
    return {stream, DrainStream{device}};
}

/// Queues a copy on `stream`.
inline void copy(void* to, const void* from, Index bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    if (bytes > 0)
        check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), kind, stream), {"copying ", bytes, " bytes"});
}

/// Copies host memory to the device, and returns when it has arrived.
inline void upload(void* to, const void* from, Index bytes, cudaStream_t stream) {
    if (bytes == 0) return;
    copy(to, from, bytes, cudaMemcpyHostToDevice, stream);
    check(cudaStreamSynchronize(stream), {"uploading ", bytes, " bytes"});
}

} // namespace tensorloader::detail::cuda
