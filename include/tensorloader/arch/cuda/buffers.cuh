// A slot on a device: a pinned buffer, a device buffer, a stream, and the events that order their use.
#pragma once

#include <tensorloader/arch/cuda/runtime.cuh>
#include <tensorloader/arch/host_buffers.hpp>

namespace tensorloader::detail::cuda {

/// Where the caller works on its batches.
struct Consumer {
    int device;
    cudaStream_t stream;
};

class DeviceBackend : public Backend {
public:
    explicit DeviceBackend(Consumer consumer) : consumer_(consumer) { reuse = Reuse::oldest; }

    /// Failures are left for the worker's first fill to meet again.
    void start_worker() const noexcept override {
        // A new thread is on device 0, and going back to it after each fill would make a context there.
        tolerate(cudaSetDevice(consumer_.device));
        // Otherwise a worker's waits would spoil a graph that the caller is capturing.
        cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
        tolerate(cudaThreadExchangeStreamCaptureMode(&mode));
    }

protected:
    Consumer consumer_;
};

class DeviceBuffers final : public Buffers {
public:
    /// The device buffer starts with a twin of the pinned buffer's first `copied_bytes`, and has `own_bytes` more.
    /// `used` is kept alive for as long as queued work may read it.
    DeviceBuffers(Consumer consumer, Index pinned_bytes, Index copied_bytes, Index own_bytes,
                  std::shared_ptr<const void> used)
        : consumer_(consumer), copied_bytes_(copied_bytes), used_(std::move(used)) {
        const DeviceScope scope(consumer.device);
        gpu = consumer.device;
        pinned_ = allocate_pinned(pinned_bytes);
        device_ = allocate_device(copied_bytes + own_bytes);
        copied_ = make_event(), ready_ = make_event(), consumed_ = make_event();
        stream_ = make_stream();
    }

    ~DeviceBuffers() override { tolerate(cudaEventSynchronize(consumed_.get())); }

    Consumer consumer() const { return consumer_; }
    std::byte* pinned() const { return pinned_.get(); }
    std::byte* device() const { return device_.get(); }
    std::byte* own() const { return device_.get() + copied_bytes_; }

    /// One fill. `stage()` writes the pinned buffer, and is left out if `crosses_bus` is false; `launch(stream)` queues
    /// the kernels.
    template <std::invocable Stage, std::invocable<cudaStream_t> Launch>
    void fill(bool crosses_bus, Stage stage, Launch launch) {
        const DeviceScope scope(consumer_.device);
        check(std::exchange(release_status_, cudaSuccess), {"releasing an earlier batch"});
        cudaStream_t stream = stream_.get();
        // After a failure, the events may not cover what was queued.
        if (interrupted_) check(cudaStreamSynchronize(stream), {"waiting for a slot's stream"});
        if (crosses_bus) {
            // The copy may still be reading the pinned buffer.
            check(cudaEventSynchronize(copied_.get()), {"waiting for a batch's copy"});
            stage();
        }
        interrupted_ = true;
        check(cudaStreamWaitEvent(stream, consumed_.get(), 0), {"ordering a fill after the caller's work"});
        if (crosses_bus) {
            copy(device(), pinned(), copied_bytes_, cudaMemcpyHostToDevice, stream);
            check(cudaEventRecord(copied_.get(), stream), {"marking a batch's copy"});
        }
        launch(stream);
        check(cudaEventRecord(ready_.get(), stream), {"marking a batch as ready"});
        interrupted_ = false;
    }

    void hand_over() override {
        const DeviceScope scope(consumer_.device); // Stream 0 means that of the current device.
        const cudaError_t status = cudaEventQuery(ready_.get());
        if (status != cudaErrorNotReady)
            check(status, {"making a batch"});
        else if (cudaPeekAtLastError() == cudaErrorNotReady)
            cudaGetLastError();
        check(cudaStreamWaitEvent(consumer_.stream, ready_.get(), 0), {"ordering the caller's stream after a batch"});
    }

    void take_back() noexcept override {
        const DeviceScope scope(consumer_.device, std::nothrow);
        release_status_ =
            scope.status() == cudaSuccess ? cudaEventRecord(consumed_.get(), consumer_.stream) : scope.status();
        if (release_status_ == cudaSuccess) return;
        // Without the event, only waiting here keeps the next fill from overtaking the caller's work.
        tolerate(release_status_);
        tolerate(cudaStreamSynchronize(consumer_.stream));
    }

    std::unique_ptr<Buffers> clone(const Schema& schema, Index rows) const override {
        const HostLayout layout(schema, {}, rows);
        auto twin =
            std::make_unique<DeviceBuffers>(consumer_, rows * Index{sizeof(Index)}, 0, layout.output_bytes(), nullptr);
        twin->indices = reinterpret_cast<Index*>(twin->pinned());
        for (std::size_t i = 0; i < schema.size(); ++i) twin->outputs.push_back(twin->own() + layout.output_offset(i));
        copy_to(*twin, schema, rows, cudaMemcpyDeviceToDevice);
        return twin;
    }

    std::unique_ptr<Buffers> to_host(const Schema& schema, Index rows) const {
        auto result = std::make_unique<HostBuffers>(HostLayout(schema, {}, rows));
        copy_to(*result, schema, rows, cudaMemcpyDeviceToHost);
        return result;
    }

    /// For a streaming fill: where each field's stored rows are gathered in the pinned buffer, and the rest that takes.
    std::vector<std::byte*> gathered;
    Workspace workspace;

private:
    /// On the caller's stream, so it sees what the caller has written.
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
    std::shared_ptr<const void> used_;
    PinnedMemory pinned_;
    DeviceMemory device_;
    Event copied_, ready_, consumed_;
    Stream stream_;
    cudaError_t release_status_ = cudaSuccess;
    bool interrupted_ = false;
};

} // namespace tensorloader::detail::cuda
