// A slot whose batch is written to its pinned buffer and copied to the device.
#pragma once

#include <tensorloader/arch/cuda/buffers.hpp>
#include <tensorloader/arch/cuda/copy_streams.hpp>
#include <tensorloader/arch/cuda/runtime.hpp>

#include <cuda_runtime.h>

#include <concepts>
#include <memory>
#include <new>
#include <utility>

namespace tensorloader::detail::cuda {

/// Two waits order the work on it. The consumer's stream waits for the copy when the batch is handed over. And the
/// thread that refills the slot first waits for the caller's work, which came after the copy, so that both buffers are
/// then free. A copy stream never waits, so no slot can hold up another's copy.
class CopiedBuffers : public DeviceBuffers {
public:
    /// A fill copies the first `copied_bytes` of the pinned buffer to the start of the device buffer.
    CopiedBuffers(Consumer consumer, const SlotBytes& bytes, Index copied_bytes, std::shared_ptr<CopyStreams> streams,
                  std::shared_ptr<const void> kernel_inputs = nullptr)
        : DeviceBuffers(consumer, bytes, std::move(kernel_inputs)), copied_bytes_(copied_bytes),
          streams_(std::move(streams)) {}

    ~CopiedBuffers() override {
        const DeviceScope scope(gpu, std::nothrow);
        tolerate(cudaEventSynchronize(copied_.get()));
    }

    /// Waits until the buffers are free, calls `write_pinned()` and queues the copy.
    template <std::invocable WritePinned> void fill(WritePinned write_pinned) {
        const DeviceScope scope(gpu);
        // A batch that a seek discarded was never handed over, so nothing has waited for its copy.
        if (copy_is_unawaited_) check(cudaEventSynchronize(copied_.get()), {"waiting for a batch's copy"});
        users().wait_on_host();
        write_pinned();

        cudaStream_t stream = streams_->next();
        copy(device(), pinned(), copied_bytes_, cudaMemcpyHostToDevice, stream);
        copy_is_unawaited_ = true;
        const cudaError_t marked = cudaEventRecord(copied_.get(), stream);
        if (marked != cudaSuccess) tolerate(cudaStreamSynchronize(stream)); // No event covers the copy.
        check(marked, {"marking a batch's copy"});
    }

    void hand_over() final {
        const DeviceScope scope(gpu); // Stream 0 means that of the current device.
        users().begin(scope);
        check(cudaStreamWaitEvent(consumer().stream, copied_.get(), 0), {"ordering the caller's stream after a batch"});
        copy_is_unawaited_ = false;
        after_copy();
    }

protected:
    /// Queues on the consumer's stream whatever else the batch needs.
    virtual void after_copy() {}

private:
    Index copied_bytes_;
    std::shared_ptr<CopyStreams> streams_;
    Event copied_ = make_event();
    bool copy_is_unawaited_ = false;
};

} // namespace tensorloader::detail::cuda
