// Streaming: a batch's stored bytes are gathered into pinned memory, cross the bus in one copy, and are expanded there.
#pragma once

#include <tensorloader/arch/cpu/filler.hpp>
#include <tensorloader/arch/cuda/buffers.cuh>
#include <tensorloader/arch/cuda/expander.cuh>

namespace tensorloader::detail::cuda {

class StreamingBackend final : public DeviceBackend {
public:
    StreamingBackend(const SharedPipeline& pipeline, Consumer consumer)
        : DeviceBackend(consumer), pipeline_(pipeline), gatherer_(unchanged(*pipeline), best_isa()),
          expanders_(std::make_shared<const std::vector<Expander>>(pipeline->plans.begin(), pipeline->plans.end())) {}

    std::unique_ptr<Buffers> allocate(Index rows) const override {
        const HostLayout layout = gatherer_.layout(rows);
        Carver carver;
        std::vector<Index> offsets;
        for (const Plan& plan : pipeline_->plans)
            offsets.push_back(carver.add(rows, plan.is_copy() ? 0 : bytes_of(plan.output)));
        auto slot = std::make_unique<DeviceBuffers>(consumer_, layout.bytes(), layout.output_bytes(), carver.bytes(),
                                                    expanders_);
        layout.place(slot->pinned(), *slot, slot->workspace);
        slot->gathered = slot->outputs;
        // A field with no steps needs no kernel: the copy is its output.
        for (std::size_t i = 0; i < offsets.size(); ++i)
            slot->outputs[i] = pipeline_->plans[i].is_copy() ? on_device(*slot, i) : slot->own() + offsets[i];
        return slot;
    }

    void fill(Buffers& buffers, const BatchJob& job) const override {
        auto& slot = static_cast<DeviceBuffers&>(buffers);
        const std::vector<Plan>& plans = pipeline_->plans;
        const auto stage = [&] {
            gatherer_.fill(job, slot.gathered, slot.workspace);
            for (std::size_t i = 0; i < plans.size(); ++i)
                for (Index row = 0; plans[i].classes != 0 && row < job.valid(); ++row)
                    check_labels(plans[i], job, row, slot.gathered[i] + row * bytes_of(plans[i].source));
        };
        slot.fill(true, stage, [&](cudaStream_t stream) {
            for (std::size_t i = 0; i < plans.size(); ++i)
                if (!plans[i].is_copy())
                    (*expanders_)[i].launch(job, on_device(slot, i), same_rows_, slot.outputs[i], stream);
        });
    }

private:
    /// The same data with no steps.
    static SharedPipeline unchanged(const Pipeline& pipeline) {
        auto result = std::make_shared<Pipeline>(Pipeline{pipeline.data, {}});
        for (const Plan& plan : pipeline.plans) result->plans.push_back({plan.source, plan.source});
        return result;
    }

    static std::byte* on_device(const DeviceBuffers& slot, std::size_t field) {
        return slot.device() + (slot.gathered[field] - slot.pinned());
    }

    SharedPipeline pipeline_;
    cpu::Filler gatherer_;
    std::shared_ptr<const std::vector<Expander>> expanders_;
    RowMap same_rows_;
};

} // namespace tensorloader::detail::cuda
