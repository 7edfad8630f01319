// The oracle: plain loops in the caller's thread that share no kernel with the other architectures.
#pragma once

#include <tensorloader/arch/host_buffers.hpp>
#include <tensorloader/arch/reference/element.hpp>
#include <tensorloader/core/tensor_view.hpp>

namespace tensorloader {

/// Slow and plainly right. It starts no threads, whatever `workers` says.
struct Reference {};

namespace detail {

/// Reads every field through the dataset's `read`, resident or not.
class ReferenceBackend final : public Backend {
public:
    explicit ReferenceBackend(SharedPipeline pipeline) : pipeline_(std::move(pipeline)) { uses_workers = false; }

    std::unique_ptr<Buffers> allocate(Index rows) const override {
        std::vector<Index> staged;
        for (const Plan& plan : pipeline_->plans) staged.push_back(bytes_of(plan.source));
        return std::make_unique<HostBuffers>(HostLayout(output_schema(pipeline_->plans), staged, rows));
    }

    void fill(Buffers& buffers, const BatchJob& job) const override {
        Workspace& workspace = static_cast<HostBuffers&>(buffers).workspace;
        read_rows(*pipeline_->data, job, workspace.columns.data(), workspace.scratch);
        for (std::size_t field = 0; field < pipeline_->plans.size(); ++field) {
            const Plan& plan = pipeline_->plans[field];
            const Index row_bytes = bytes_of(plan.output), elements = plan.output.shape.elements();
            std::memset(buffers.outputs[field], 0, job.size * row_bytes);
            for (Index row = 0; row < job.valid(); ++row) {
                const std::byte* stored = workspace.columns[field].data + row * bytes_of(plan.source);
                if (plan.classes != 0) check_labels(plan, job, row, stored);
                const Key sample = derive(job.transform_key(), job.first_position + row);
                for (Index element = 0; element < elements; ++element)
                    reference::make_element(plan, sample, stored, buffers.outputs[field] + row * row_bytes, element);
            }
        }
    }

private:
    SharedPipeline pipeline_;
};

template <> struct ArchTraits<Reference> {
    template <class T> using View = TensorView<T>;
    static std::unique_ptr<Backend> make_backend(const Reference& /*arch*/, const SharedPipeline& pipeline) {
        return std::make_unique<ReferenceBackend>(pipeline);
    }
};

} // namespace detail
} // namespace tensorloader
