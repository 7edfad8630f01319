// The kernels for stages that have an operation or an eraser. Those do the work, so these are small.
#pragma once

#include <tensorloader/arch/cpu/kernel.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/transform/operation.hpp>
#include <tensorloader/transform/plan.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace tensorloader::detail::cpu {

class OperationKernel final : public Kernel {
public:
    /// `inner_kernels` has one for each of the operation's inner plans.
    OperationKernel(const Plan& plan, std::vector<std::unique_ptr<Kernel>> inner_kernels, Isa isa)
        : operation_(plan.operation), inner_kernels_(std::move(inner_kernels)), output_bytes_(bytes_of(plan.output)),
          isa_(isa) {}

    void run(const FieldJob& job) const override {
        for (Index row = 0; row < job.rows.count; ++row)
            operation_->run(job.rows[row], job.output + row * output_bytes_, Context(*this, job, row));
    }

private:
    class Context final : public SampleContext {
    public:
        Context(const OperationKernel& kernel, const FieldJob& job, Index row)
            : SampleContext(job.sample_key(row), kernel.isa_, *job.scratch), kernel_(kernel), job_(job), row_(row) {}

        void run_plan(const Plan& plan, const std::byte* source, std::byte* output) const override {
            std::size_t inner = 0;
            while (kernel_.operation_->inner_plans[inner].get() != &plan) ++inner;
            const Index only_row = 0;
            kernel_.inner_kernels_[inner]->run(
                {{source, 0, &only_row, 1}, output, job_.key, job_.first_position + row_});
        }

    private:
        const OperationKernel& kernel_;
        const FieldJob& job_;
        Index row_;
    };

    std::shared_ptr<const Operation> operation_;
    std::vector<std::unique_ptr<Kernel>> inner_kernels_;
    Index output_bytes_;
    Isa isa_;
};

/// It has another kernel make a few samples at a time, and paints over them while they are in the nearest cache.
class ErasingKernel final : public Kernel {
public:
    ErasingKernel(Plan plan, std::unique_ptr<Kernel> formula)
        : plan_(std::move(plan)), formula_(std::move(formula)), output_bytes_(bytes_of(plan_.output)),
          rows_at_once_(std::max<Index>(nearest_cache_bytes / output_bytes_, 1)) {}

    void check(const BatchJob& job, const StoredRows& rows) const override { formula_->check(job, rows); }

    void run(const FieldJob& job) const override {
        for (Index first = 0; first < job.rows.count; first += rows_at_once_) {
            const FieldJob part = job.part(first, std::min(rows_at_once_, job.rows.count - first), output_bytes_);
            formula_->run(part);
            for (Index row = 0; row < part.rows.count; ++row)
                plan_.eraser->paint(plan_, part.sample_key(row), part.output + row * output_bytes_);
        }
    }

private:
    Plan plan_;
    std::unique_ptr<Kernel> formula_;
    Index output_bytes_;
    Index rows_at_once_;
};

} // namespace tensorloader::detail::cpu
