// Defines the entry points of reference.hpp.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/check_labels.hpp>
#include <tensorloader/arch/early_stages.hpp>
#include <tensorloader/arch/host_buffers.hpp>
#include <tensorloader/arch/padding_entry.hpp>
#include <tensorloader/arch/pipeline.hpp>
#include <tensorloader/arch/place_sequences.hpp>
#include <tensorloader/arch/read_rows.hpp>
#include <tensorloader/arch/reference/element.hpp>
#include <tensorloader/arch/reference/reference.hpp>
#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/transform/stages.hpp>

#include <cstddef>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

namespace tensorloader::detail {

/// Reads every field through the dataset's `read`, even one that is in memory, and makes each output element by itself.
class ReferenceBackend final : public Backend {
public:
    explicit ReferenceBackend(const SharedPipeline& pipeline)
        : pipeline_(with_decoding_done(pipeline, /*moves_all=*/false, Isa::portable)) {
        uses_workers = false;
        for (const Stages& stages : pipeline_->fields) {
            const bool pads = stages.sequence && stages.sequence->padding;
            padding_entries_.push_back(pads ? padding_entry(*stages.sequence->padding) : std::vector<std::byte>());
        }
    }

    std::unique_ptr<Buffers> allocate(Index rows) const override {
        std::vector<Index> stored_row_bytes;
        for (const Field& field : pipeline_->data->schema) stored_row_bytes.push_back(column_bytes(field));
        return std::make_unique<HostBuffers>(HostLayout(pipeline_->fields, stored_row_bytes, rows));
    }

    void fill(Buffers& buffers, const BatchJob& job) const override {
        Workspace& workspace = static_cast<HostBuffers&>(buffers).workspace;
        read_rows(*pipeline_->data, job, workspace.columns.data(), workspace.scratch);
        const std::vector<Stages>& fields = pipeline_->fields;
        if (has_sequences(fields))
            place_sequences(fields, job, workspace.columns.data(), workspace.sequence_memory, buffers);
        for (std::size_t field = 0; field < fields.size(); ++field) {
            if (fields[field].sequence)
                make_sequences(field, job, buffers, workspace);
            else
                make_field(fields[field], job, workspace.columns[field].data, buffers.outputs[field],
                           workspace.scratch);
        }
        if (job.neighbours != nullptr)
            pipeline_->mixer->mix(job, buffers, 0, job.valid(), Isa::portable, workspace.scratch);
    }

private:
    /// An operation runs with its plain loops, and any plans inside it run as all others do here.
    class Context final : public SampleContext {
    public:
        Context(Key sample_key, ScratchStack& memory) : SampleContext(sample_key, Isa::portable, memory) {}

        void run_plan(const Plan& plan, const std::byte* source, std::byte* output) const override {
            const Index elements = plan.output.shape.elements();
            for (Index element = 0; element < elements; ++element)
                reference::make_element(plan, sample, source, output, element);
            if (plan.eraser) reference::erase(plan, plan.eraser->box(sample), output);
        }
    };

    /// Makes one field of a batch from its stored rows. The rows that pad a short batch become zeros.
    static void make_field(const Stages& stages, const BatchJob& job, const std::byte* stored_rows,
                           std::byte* output_rows, ScratchStack& scratch) {
        const Index output_bytes = bytes_of(stages.output());
        std::memset(output_rows, 0, job.size * output_bytes);
        for (Index row = 0; row < job.valid(); ++row)
            run_stages(stages, job, row, stored_rows + row * bytes_of(stages.source()),
                       output_rows + row * output_bytes, scratch);
    }

    /// Makes a variable field and its mask, an entry at a time.
    void make_sequences(std::size_t field, const BatchJob& job, const BatchMemory& batch, Workspace& workspace) const {
        const Stages& stages = pipeline_->fields[field];
        const SequenceSteps& steps = *stages.sequence;
        const SequenceOutput& sizes = batch.sequences[field];
        const Index output_bytes = bytes_of(stages.output());
        Index written = 0;
        for (Index row = 0; row < job.size; ++row) {
            const Index length = sizes.lengths[row];
            const Index width = steps.padding ? sizes.width : length;
            const Index first_of_data = steps.padding && steps.padding->left ? width - length : 0;
            for (Index place = 0; place < width; ++place) {
                const Index entry = place - first_of_data;
                const bool is_data = entry >= 0 && entry < length;
                std::byte* output = batch.outputs[field] + written * output_bytes;
                if (is_data) {
                    const std::byte* stored = sequences_in(workspace.columns[field], job)[row].data;
                    run_stages(stages, job, row, stored + entry * bytes_of(stages.source()), output, workspace.scratch);
                } else {
                    std::memcpy(output, padding_entries_[field].data(), output_bytes);
                }
                if (steps.has_mask()) batch.outputs[stages.mask_field][written] = static_cast<std::byte>(is_data);
                ++written;
            }
        }
    }

    /// Makes one sample of a fixed field, or one entry of a variable one.
    static void run_stages(const Stages& stages, const BatchJob& job, Index row, const std::byte* source,
                           std::byte* last_output, ScratchStack& scratch) {
        const Borrowed<std::byte> one(scratch, stages.bytes_between());
        const Borrowed<std::byte> other(scratch, stages.bytes_between());
        const Context context(derive(job.transform_key(), job.first_position + row), scratch);
        for (const Plan& plan : stages.plans) {
            std::byte* output = source == one.values.data() ? other.values.data() : one.values.data();
            if (&plan == &stages.plans.back()) output = last_output;
            if (plan.classes != 0) check_labels(plan, job, row, source);
            if (plan.operation)
                plan.operation->run(source, output, context);
            else
                context.run_plan(plan, source, output);
            source = output;
        }
    }

    SharedPipeline pipeline_;
    std::vector<std::vector<std::byte>> padding_entries_; ///< For each field. It is empty unless the field is padded.
};

TENSORLOADER_ENTRY std::unique_ptr<Backend> make_reference_backend(const SharedPipeline& pipeline) {
    return std::make_unique<ReferenceBackend>(pipeline);
}

} // namespace tensorloader::detail
