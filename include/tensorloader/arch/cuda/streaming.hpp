// Streaming: a batch's stored bytes are gathered into pinned memory, cross the bus in one copy, and are expanded there.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/cpu/filler.hpp>
#include <tensorloader/arch/cuda/buffers.hpp>
#include <tensorloader/arch/cuda/device_backend.hpp>
#include <tensorloader/arch/cuda/kernel.cuh>
#include <tensorloader/arch/cuda/label_check.hpp>
#include <tensorloader/arch/cuda/stage_expanders.cuh>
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
class StreamingBackend final : public DeviceBackend {
public:
    StreamingBackend(const SharedPipeline& pipeline, Consumer consumer)
        : DeviceBackend(consumer), pipeline_(pipeline), gatherer_(without_steps(*pipeline), best_isa()),
          expanders_(
              std::make_shared<const std::vector<StageExpanders>>(pipeline->fields.begin(), pipeline->fields.end())),
          label_checks_(pipeline->fields.begin(), pipeline->fields.end()) {}

    std::unique_ptr<Buffers> allocate(Index rows) const override {
        const std::vector<Stages>& fields = pipeline_->fields;
        const HostLayout pinned_layout = gatherer_.layout(rows);

        // A field that its steps only copy needs neither a kernel nor room: the rows that cross the bus are its
        // output.
        Carver kernel_outputs;
        std::vector<Index> offsets(fields.size());
        for (std::size_t i = 0; i < fields.size(); ++i)
            offsets[i] = kernel_outputs.add(rows, fields[i].is_copy() ? 0 : bytes_of(fields[i].output()));
        const BetweenStagesLayout between(kernel_outputs, fields, rows);

        const SlotBytes sizes{.pinned = pinned_layout.bytes(),
                              .copied = pinned_layout.output_bytes(),
                              .device_only = kernel_outputs.bytes()};
        auto slot = std::make_unique<DeviceBuffers>(consumer_, sizes, expanders_);

        // This points the outputs into the pinned buffer. The rows are gathered there, and the caller sees the device.
        pinned_layout.place(slot->pinned(), *slot, slot->workspace);
        slot->gathered = slot->outputs;
        slot->between = between.place(slot->device_only());
        for (std::size_t i = 0; i < fields.size(); ++i)
            slot->outputs[i] = fields[i].is_copy() ? gathered_on_device(*slot, i) : slot->device_only() + offsets[i];
        return slot;
    }

    void fill(Buffers& buffers, const BatchJob& job) const override {
        auto& slot = static_cast<DeviceBuffers&>(buffers);
        const auto gather = [&] {
            gatherer_.fill(job, slot.gathered, slot.workspace);
            check_gathered_labels(slot, job);
        };
        const auto launch_kernels = [&](cudaStream_t stream) {
            for (std::size_t i = 0; i < pipeline_->fields.size(); ++i) {
                if (pipeline_->fields[i].is_copy()) continue;
                (*expanders_)[i].launch(job, gathered_on_device(slot, i), same_rows_, slot.outputs[i], slot.between,
                                        stream);
            }
        };
        slot.fill(/*crosses_bus=*/true, gather, launch_kernels);
    }

private:
    static SharedPipeline without_steps(const Pipeline& pipeline) {
        auto result = std::make_shared<Pipeline>();
        result->data = pipeline.data;
        for (const Field& field : pipeline.data->schema) {
            const Plan copying{.source = field, .output = field};
            result->fields.push_back({.plans = {copying}});
        }
        return result;
    }

    /// Where the copy puts a field's gathered rows.
    static std::byte* gathered_on_device(const DeviceBuffers& slot, std::size_t field) {
        return slot.device() + (slot.gathered[field] - slot.pinned());
    }

    void check_gathered_labels(DeviceBuffers& slot, const BatchJob& job) const {
        for (std::size_t i = 0; i < label_checks_.size(); ++i) {
            if (label_checks_[i].empty()) continue;
            const std::span<Index> in_order(slot.workspace.row_indices, job.valid());
            count_from(0, in_order);
            const StoredRows rows{slot.gathered[i], bytes_of(pipeline_->data->schema[i]), in_order.data(), job.valid()};
            label_checks_[i].run(job, rows, slot.workspace.scratch);
        }
    }

    SharedPipeline pipeline_;
    cpu::Filler gatherer_;
    std::shared_ptr<const std::vector<StageExpanders>> expanders_; ///< Slots share it, as they may outlive the backend.
    std::vector<LabelCheck> label_checks_;
    RowMap same_rows_;
};

} // namespace tensorloader::detail::cuda
