// A slot on a device: a pinned buffer, a device buffer, a stream, and the events that order their use.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/arch/cuda/runtime.hpp>
#include <tensorloader/arch/cuda/stage_expanders.cuh>
#include <tensorloader/arch/host_buffers.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/schema.hpp>

#include <cuda_runtime.h>

#include <concepts>
#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <utility>
#include <vector>

namespace tensorloader::detail::cuda {

/// Where the caller works on its batches.
struct Consumer {
    int device;
    cudaStream_t stream;
};

/// The sizes of a slot's buffers.
struct SlotBytes {
    Index pinned = 0;
    Index copied = 0;      ///< A fill copies so much of the pinned buffer's start to the device buffer's start.
    Index device_only = 0; ///< The device buffer has so much more, for what kernels write.
};

/// A slot is filled on a stream of its own, and used on the consumer's stream. Three events order that work:
///
/// - `copied_` follows the copy out of the pinned buffer. The host waits for it before it rewrites that buffer.
/// - `ready_` follows a whole fill. The consumer's stream waits for it when the batch is handed over.
/// - `consumed_` follows the consumer's work on the batch. The slot's stream waits for it before the next fill.
class DeviceBuffers final : public Buffers {
public:
    /// `kernel_inputs` is kept alive for as long as queued work may read it.
    DeviceBuffers(Consumer consumer, const SlotBytes& bytes, std::shared_ptr<const void> kernel_inputs = nullptr)
        : consumer_(consumer), copied_bytes_(bytes.copied), kernel_inputs_(std::move(kernel_inputs)) {
        const DeviceScope scope(consumer.device);
        gpu = consumer.device;
        pinned_ = allocate_pinned(bytes.pinned);
        device_ = allocate_device(bytes.copied + bytes.device_only);
        copied_ = make_event();
        ready_ = make_event();
        consumed_ = make_event();
        stream_ = make_stream();
    }

    /// Waits for the consumer's work. Destroying `stream_` then waits for the slot's own, before the memory is freed.
    ~DeviceBuffers() override { tolerate(cudaEventSynchronize(consumed_.get())); }

    Consumer consumer() const { return consumer_; }
    std::byte* pinned() const { return pinned_.get(); }
    std::byte* device() const { return device_.get(); }
    std::byte* device_only() const { return device_.get() + copied_bytes_; }

    /// Queues one fill. If `crosses_bus` is true, `write_pinned()` is called and the pinned buffer is copied to the
    /// device. Then `launch(stream)` queues the kernels.
    template <std::invocable WritePinned, std::invocable<cudaStream_t> Launch>
    void fill(bool crosses_bus, WritePinned write_pinned, Launch launch) {
        const DeviceScope scope(consumer_.device);
        const cudaError_t earlier_status = std::exchange(release_status_, cudaSuccess);
        check(earlier_status, {"releasing an earlier batch"});
        cudaStream_t stream = stream_.get();
        // After a failure, the events may not cover what was queued.
        if (queuing_unfinished_) check(cudaStreamSynchronize(stream), {"waiting for a slot's stream"});
        if (crosses_bus) {
            // The copy may still be reading the pinned buffer.
            check(cudaEventSynchronize(copied_.get()), {"waiting for a batch's copy"});
            write_pinned();
        }
        queuing_unfinished_ = true;
        check(cudaStreamWaitEvent(stream, consumed_.get(), 0), {"ordering a fill after the caller's work"});
        if (crosses_bus) {
            copy(device(), pinned(), copied_bytes_, cudaMemcpyHostToDevice, stream);
            check(cudaEventRecord(copied_.get(), stream), {"marking a batch's copy"});
        }
        launch(stream);
        check(cudaEventRecord(ready_.get(), stream), {"marking a batch as ready"});
        queuing_unfinished_ = false;
    }

    void hand_over() override {
        const DeviceScope scope(consumer_.device); // Stream 0 means that of the current device.
        // The query reports a failure of earlier work. "Not ready" is no failure, and must not stay as the last error.
        const cudaError_t status = cudaEventQuery(ready_.get());
        if (status != cudaErrorNotReady)
            check(status, {"making a batch"});
        else if (cudaPeekAtLastError() == cudaErrorNotReady)
            cudaGetLastError();
        check(cudaStreamWaitEvent(consumer_.stream, ready_.get(), 0), {"ordering the caller's stream after a batch"});
    }

    void take_back() noexcept override {
        const DeviceScope scope(consumer_.device, std::nothrow);
        release_status_ = scope.status();
        if (release_status_ == cudaSuccess) release_status_ = cudaEventRecord(consumed_.get(), consumer_.stream);
        if (release_status_ == cudaSuccess) return;
        // Without the event, only waiting here keeps the next fill from overtaking the caller's work.
        tolerate(release_status_);
        tolerate(cudaStreamSynchronize(consumer_.stream));
    }

    std::unique_ptr<Buffers> clone(const Schema& schema, Index rows) const override {
        const HostLayout layout(schema, {}, rows);
        const SlotBytes sizes{.pinned = rows * Index{sizeof(Index)}, .device_only = layout.output_bytes()};
        auto twin = std::make_unique<DeviceBuffers>(consumer_, sizes);
        twin->indices = reinterpret_cast<Index*>(twin->pinned());
        for (std::size_t i = 0; i < schema.size(); ++i)
            twin->outputs.push_back(twin->device_only() + layout.output_offset(i));
        copy_to(*twin, schema, rows, cudaMemcpyDeviceToDevice);
        return twin;
    }

    /// Copies the first `rows` rows to host memory, and waits for the consumer's stream.
    std::unique_ptr<Buffers> to_host(const Schema& schema, Index rows) const {
        auto result = std::make_unique<HostBuffers>(HostLayout(schema, {}, rows), Pages::ordinary);
        copy_to(*result, schema, rows, cudaMemcpyDeviceToHost);
        return result;
    }

    BetweenStages between{};
    Workspace workspace; ///< The host's scratch memory.
    /// Where the streaming backend gathers each field's stored rows, in the pinned buffer.
    std::vector<std::byte*> gathered;

private:
    /// Copies on the consumer's stream, so the copy has whatever the caller has written to the batch.
    void copy_to(Buffers& target, const Schema& schema, Index rows, cudaMemcpyKind kind) const {
        const DeviceScope scope(consumer_.device);
        std::memcpy(target.indices, indices, rows * sizeof(Index));
        try {
            for (std::size_t i = 0; i < schema.size(); ++i)
                copy(target.outputs[i], outputs[i], rows * bytes_of(schema[i]), kind, consumer_.stream);
        } catch (const Error&) {
            tolerate(cudaStreamSynchronize(consumer_.stream)); // The target is about to be freed.
            throw;
        }
        if (kind == cudaMemcpyDeviceToHost)
            check(cudaStreamSynchronize(consumer_.stream), {"copying a batch to the host"});
    }

    Consumer consumer_;
    Index copied_bytes_;
    std::shared_ptr<const void> kernel_inputs_;
    PinnedMemory pinned_;
    DeviceMemory device_;
    Event copied_;
    Event ready_;
    Event consumed_;
    Stream stream_;                            ///< It is declared after the memory, so that it is drained first.
    cudaError_t release_status_ = cudaSuccess; ///< `take_back` cannot throw, so the next fill reports this.
    bool queuing_unfinished_ = false;          ///< It stays true if a fill throws while it queues its work.
};

} // namespace tensorloader::detail::cuda
