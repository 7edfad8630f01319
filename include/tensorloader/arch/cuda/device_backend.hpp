// What the resident and the streaming backend share.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/arch/cuda/buffers.hpp>
#include <tensorloader/arch/cuda/runtime.hpp>

#include <cuda_runtime.h>

namespace tensorloader::detail::cuda {

class DeviceBackend : public Backend {
public:
    /// The slot that was freed first is refilled first, because the GPU is most likely done with it.
    explicit DeviceBackend(Consumer consumer) : consumer_(consumer) { reuse = Reuse::oldest; }

    /// A failure here is ignored, because the worker's first fill will meet it again and can report it.
    void start_worker() const noexcept override {
        // A new thread is on device 0, and going back to it after each fill would make a context there.
        tolerate(cudaSetDevice(consumer_.device));
        // In the default mode, a worker's waits would spoil a graph that the caller is capturing.
        cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
        tolerate(cudaThreadExchangeStreamCaptureMode(&mode));
    }

protected:
    Consumer consumer_;
};

} // namespace tensorloader::detail::cuda
