// Defines the entry points of reference.hpp.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/check_labels.hpp>
#include <tensorloader/arch/host_buffers.hpp>
#include <tensorloader/arch/pipeline.hpp>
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
    explicit ReferenceBackend(SharedPipeline pipeline) : pipeline_(std::move(pipeline)) { uses_workers = false; }

    std::unique_ptr<Buffers> allocate(Index rows) const override {
        std::vector<Index> stored_row_bytes;
        for (const Field& field : pipeline_->data->schema) stored_row_bytes.push_back(bytes_of(field));
        return std::make_unique<HostBuffers>(HostLayout(output_schema(pipeline_->fields), stored_row_bytes, rows));
    }

    void fill(Buffers& buffers, const BatchJob& job) const override {
        Workspace& workspace = static_cast<HostBuffers&>(buffers).workspace;
        read_rows(*pipeline_->data, job, workspace.columns.data(), workspace.scratch);
        for (std::size_t field = 0; field < pipeline_->fields.size(); ++field)
            make_field(pipeline_->fields[field], job, workspace.columns[field].data, buffers.outputs[field],
                       workspace.scratch);
    }

private:
    /// Makes one field of a batch from its stored rows. The rows that pad a short batch become zeros.
    static void make_field(const Stages& stages, const BatchJob& job, const std::byte* stored_rows,
                           std::byte* output_rows, ScratchStack& scratch) {
        const Index output_bytes = bytes_of(stages.output());
        const Borrowed<std::byte> one(scratch, stages.bytes_between());
        const Borrowed<std::byte> other(scratch, stages.bytes_between());
        std::memset(output_rows, 0, job.size * output_bytes);
        for (Index row = 0; row < job.valid(); ++row) {
            const std::byte* source = stored_rows + row * bytes_of(stages.source());
            for (const Plan& plan : stages.plans) {
                std::byte* output = source == one.values.data() ? other.values.data() : one.values.data();
                if (&plan == &stages.plans.back()) output = output_rows + row * output_bytes;
                run_stage(plan, job, row, source, output);
                source = output;
            }
        }
    }

    static void run_stage(const Plan& plan, const BatchJob& job, Index row, const std::byte* source,
                          std::byte* output) {
        if (plan.classes != 0) check_labels(plan, job, row, source);
        const Key sample_key = derive(job.transform_key(), job.first_position + row);
        const Index elements = plan.output.shape.elements();
        for (Index element = 0; element < elements; ++element)
            reference::make_element(plan, sample_key, source, output, element);
    }

    SharedPipeline pipeline_;
};

TENSORLOADER_ENTRY std::unique_ptr<Backend> make_reference_backend(const SharedPipeline& pipeline) {
    return std::make_unique<ReferenceBackend>(pipeline);
}

} // namespace tensorloader::detail
