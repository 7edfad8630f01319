// Streaming: a batch's stored bytes are gathered into pinned memory, cross the bus in one copy, and are expanded there.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/carver.hpp>
#include <tensorloader/arch/cpu/filler.hpp>
#include <tensorloader/arch/cuda/copy_streams.hpp>
#include <tensorloader/arch/cuda/device_sequences.hpp>
#include <tensorloader/arch/cuda/label_check.hpp>
#include <tensorloader/arch/cuda/slot_launches.hpp>
#include <tensorloader/arch/cuda/stage_tasks.hpp>
#include <tensorloader/arch/cuda/streamed_buffers.hpp>
#include <tensorloader/arch/early_stages.hpp>
#include <tensorloader/arch/host_buffers.hpp>
#include <tensorloader/arch/pipeline.hpp>
#include <tensorloader/core/isa.hpp>

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace tensorloader::detail::cuda {

/// The pinned buffer is laid out as a Cpu slot for the same data without steps, and Cpu's own code gathers the rows
/// into it. The steps then run on the device, so the bus carries the stored type, which is usually the smaller one.
class StreamingBackend final : public Backend {
public:
    /// The consumer's device must be current.
    StreamingBackend(const SharedPipeline& pipeline, Consumer consumer)
        : pipeline_(pipeline), consumer_(consumer), gatherer_(without_steps(*pipeline), best_isa()),
          inputs_(std::make_shared<const KernelInputs>(pipeline->fields, streams_->next())),
          label_checks_(pipeline->fields.begin(), pipeline->fields.end()) {
        reuse = Reuse::oldest;
    }

    std::unique_ptr<Buffers> allocate(Index rows) const override {
        const DeviceScope scope(consumer_.device);
        const HostLayout pinned_layout = gatherer_.layout(rows);
        const Index copied_bytes = pinned_layout.output_bytes();
        Carver device;
        device.add(1, copied_bytes);
        // A field that its steps only copy needs neither the kernel nor room: the rows that cross the bus are its
        // output.
        const KernelLayout layout(device, pipeline_->fields, rows, /*makes_copies=*/false);
        const SlotBytes sizes{.pinned = pinned_layout.bytes() + SlotMixing::pinned_bytes(*pipeline_),
                              .device = device.bytes()};
        auto slot = std::make_unique<StreamedBuffers>(consumer_, sizes, copied_bytes, streams_, inputs_);

        // This points the outputs into the pinned buffer. The rows are gathered there, and the caller sees the device.
        pinned_layout.place(slot->pinned(), *slot, slot->workspace);
        slot->gathered.outputs = slot->outputs;
        for (std::size_t i = 0; i < slot->outputs.size(); ++i)
            slot->outputs[i] = slot->device() + pinned_layout.output_offset(i);
        const std::vector<const std::byte*> stored(slot->outputs.begin(), slot->outputs.end());
        for (const KernelLayout::FieldPlaces& places : layout.places)
            slot->outputs[places.field] = slot->device() + places.output;
        slot->outputs.resize(output_schema(pipeline_->fields).size()); // Masks come last.
        slot->launches.prepare(inputs_->tasks, layout, stored, slot->device(), streams_->next());
        slot->launches.mixing.prepare(*pipeline_, slot->outputs, slot->pinned() + pinned_layout.bytes());
        return slot;
    }

    void fill(Buffers& buffers, const BatchJob& job) const override {
        auto& slot = static_cast<StreamedBuffers&>(buffers);
        slot.fill([&] {
            gatherer_.fill(job, slot.gathered, slot.workspace);
            if (!inputs_->sequences.empty()) slot.place_sequences_on_device(inputs_->sequences, job);
            check_gathered_labels(slot, job);
        });
        slot.launches.set_batch(job, same_rows_);
    }

    /// A failure here is ignored, because the thread's first fill will meet it again and can report it.
    void start_worker() const noexcept override {
        // A new thread is on device 0, and a user's code on it would make a context there.
        tolerate(cudaSetDevice(consumer_.device));
        // In the default mode, a worker's waits would spoil a graph that the caller is capturing.
        cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
        tolerate(cudaThreadExchangeStreamCaptureMode(&mode));
    }

private:
    /// What the kernels read, beside the slots.
    struct KernelInputs {
        KernelInputs(const std::vector<Stages>& fields, cudaStream_t upload_stream) : tasks(fields, upload_stream) {
            for (std::size_t i = 0; i < fields.size(); ++i)
                if (fields[i].sequence) sequences.emplace_back(fields[i], i, tasks, upload_stream);
        }

        StageTasks tasks;
        std::vector<DeviceSequences> sequences;
    };

    /// Truncation stays, so that what it drops is not gathered.
    static SharedPipeline without_steps(const Pipeline& pipeline) {
        auto result = std::make_shared<Pipeline>();
        result->data = pipeline.data;
        for (const Stages& stages : pipeline.fields) result->fields.push_back(copying_source(stages));
        return result;
    }

    void check_gathered_labels(StreamedBuffers& slot, const BatchJob& job) const {
        for (std::size_t i = 0; i < label_checks_.size(); ++i) {
            if (label_checks_[i].empty()) continue;
            if (pipeline_->fields[i].sequence) {
                // The arena may be gone by now, so the gathered copies are checked.
                const std::span<Sequence> rows = sequences_in(slot.workspace.columns[i], job);
                for (Index row = 0; row < job.valid(); ++row)
                    rows[row].data = slot.gathered.outputs[i] +
                                     slot.gathered.sequences[i].offsets[row] * bytes_of(pipeline_->fields[i].source());
                label_checks_[i].run(job, rows, slot.workspace.scratch);
                continue;
            }
            const std::span<Index> in_order(slot.workspace.row_indices, job.valid());
            count_from(0, in_order);
            const StoredRows rows{slot.gathered.outputs[i], bytes_of(pipeline_->data->schema[i]), in_order.data(),
                                  job.valid()};
            label_checks_[i].run(job, rows, slot.workspace.scratch);
        }
    }

    SharedPipeline pipeline_;
    Consumer consumer_;
    cpu::Filler gatherer_;
    // Slots share these two, as they may outlive the backend.
    std::shared_ptr<CopyStreams> streams_ = std::make_shared<CopyStreams>();
    std::shared_ptr<const KernelInputs> inputs_;
    std::vector<LabelCheck> label_checks_;
    RowMap same_rows_;
};

} // namespace tensorloader::detail::cuda
