// A slot whose batch is written to its pinned buffer and copied to the device.
#pragma once

#include <tensorloader/arch/cuda/buffers.hpp>
#include <tensorloader/arch/cuda/copy_streams.hpp>
#include <tensorloader/arch/cuda/runtime.hpp>

#include <cuda_runtime.h>

#include <concepts>
#include <memory>
#include <new>
#include <optional>
#include <utility>

namespace tensorloader::detail::cuda {

/// Three waits order the work on it:
///
/// - The host waits for the last copy before it rewrites the pinned buffer.
/// - The copy waits for the caller's work on the last batch.
/// - The caller's stream waits for the copy when the batch is handed over.
class CopiedBuffers : public DeviceBuffers {
public:
    /// A fill copies the first `copied_bytes` of the pinned buffer to the start of the device buffer.
    CopiedBuffers(Consumer consumer, const SlotBytes& bytes, Index copied_bytes, std::shared_ptr<CopyStreams> streams,
                  std::shared_ptr<const void> kernel_inputs = nullptr)
        : DeviceBuffers(consumer, bytes, std::move(kernel_inputs)), copied_bytes_(copied_bytes),
          streams_(std::move(streams)) {}

    ~CopiedBuffers() override { wait_for_copy(); }

    /// Waits until the pinned memory is free, calls `write_pinned()` and queues the copy.
    template <std::invocable WritePinned> void fill(WritePinned write_pinned) {
        std::optional<DeviceScope> scope;
        if (!thread_has_context) scope.emplace(gpu);
        check(cudaEventSynchronize(copied_.get()), {"waiting for a batch's copy"});
        write_pinned();

        cudaStream_t stream = streams_->next();
        try {
            users().wait_on(stream);
            copy(device(), pinned(), copied_bytes_, cudaMemcpyHostToDevice, stream);
            copy_further(stream);
            check(cudaEventRecord(copied_.get(), stream), {"marking a batch's copy"});
        } catch (const Error&) {
            tolerate(cudaStreamSynchronize(stream)); // No event covers what was queued.
            throw;
        }
    }

    void hand_over() final {
        const DeviceScope scope(gpu); // Stream 0 means that of the current device.
        check(cudaStreamWaitEvent(consumer().stream, copied_.get(), 0), {"ordering the caller's stream after a batch"});
        after_copy();
    }

protected:
    void wait_for_copy() const noexcept {
        const DeviceScope scope(gpu, std::nothrow);
        tolerate(cudaEventSynchronize(copied_.get()));
    }

    /// Queues the copy of whatever else the batch has in pinned memory.
    virtual void copy_further(cudaStream_t /*stream*/) {}
    /// Queues on the consumer's stream whatever else the batch needs.
    virtual void after_copy() {}

private:
    Index copied_bytes_;
    std::shared_ptr<CopyStreams> streams_;
    Event copied_ = make_event();
};

} // namespace tensorloader::detail::cuda
