// Defines the entry points of reference.hpp.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/host_buffers.hpp>
#include <tensorloader/arch/pipeline.hpp>
#include <tensorloader/arch/read_rows.hpp>
#include <tensorloader/arch/reference/element.hpp>
#include <tensorloader/arch/reference/reference.hpp>
#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/transform/plan.hpp>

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
        for (const Plan& plan : pipeline_->plans) stored_row_bytes.push_back(bytes_of(plan.source));
        return std::make_unique<HostBuffers>(HostLayout(output_schema(pipeline_->plans), stored_row_bytes, rows));
    }

    void fill(Buffers& buffers, const BatchJob& job) const override {
        Workspace& workspace = static_cast<HostBuffers&>(buffers).workspace;
        read_rows(*pipeline_->data, job, workspace.columns.data(), workspace.scratch);
        for (std::size_t field = 0; field < pipeline_->plans.size(); ++field)
            make_field(pipeline_->plans[field], job, workspace.columns[field].data, buffers.outputs[field]);
    }

private:
    /// Makes one field of a batch from its stored rows. The rows that pad a short batch become zeros.
    static void make_field(const Plan& plan, const BatchJob& job, const std::byte* stored_rows,
                           std::byte* output_rows) {
        const Index output_bytes = bytes_of(plan.output);
        const Index elements = plan.output.shape.elements();
        std::memset(output_rows, 0, job.size * output_bytes);
        for (Index row = 0; row < job.valid(); ++row) {
            const std::byte* stored = stored_rows + row * bytes_of(plan.source);
            std::byte* output = output_rows + row * output_bytes;
            if (plan.classes != 0) check_labels(plan, job, row, stored);
            const Key sample_key = derive(job.transform_key(), job.first_position + row);
            for (Index element = 0; element < elements; ++element)
                reference::make_element(plan, sample_key, stored, output, element);
        }
    }

    SharedPipeline pipeline_;
};

TENSORLOADER_ENTRY std::unique_ptr<Backend> make_reference_backend(const SharedPipeline& pipeline) {
    return std::make_unique<ReferenceBackend>(pipeline);
}

} // namespace tensorloader::detail
