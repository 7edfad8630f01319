// Runs all of one field's stages on the host.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/cpu/choose_kernel.hpp>
#include <tensorloader/arch/cpu/kernel.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/dataset/scratch_stack.hpp>
#include <tensorloader/transform/stages.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

namespace tensorloader::detail::cpu {

/// A kernel for each stage. A few samples at a time go through all of them, so what lies between two stages stays in
/// the cache. A kernel finds its input through a StoredRows, which gives each row an address of its own. So it reads
/// from the dataset's memory and from the stage before it alike, and nothing ties it to rows at even distances.
class StageKernels {
public:
    /// It has no kernel, and `run` does nothing.
    StageKernels() = default;

    TENSORLOADER_COLD StageKernels(const Stages& stages, Isa isa) : bytes_between_(stages.bytes_between()) {
        if (bytes_of(stages.output()) == 0) return;
        stages_ = std::vector<Stage>(stages.plans.size());
        int label_checks = 0;
        for (std::size_t i = 0; i < stages_.size(); ++i) {
            const Plan& plan = stages.plans[i];
            stages_[i] = {.kernel = choose_kernel(plan, isa), .output_bytes = bytes_of(plan.output)};
            if (plan.classes != 0) ++label_checks;
        }
        // If two stages can fail, only a row at a time makes the error that of the first bad row.
        if (label_checks < 2) rows_at_once_ = std::clamp<Index>(cached_bytes / (bytes_between_ + 1), 1, most_rows);
    }

    bool empty() const { return stages_.empty(); }

    /// `job` names the samples in errors. If `field` has no output, the labels are only checked.
    void run(const BatchJob& job, FieldJob&& field, ScratchStack& scratch) const {
        field.scratch = &scratch;
        if (stages_.size() == 1) run_kernel(*stages_[0].kernel, job, field);
        if (stages_.size() > 1) run_in_parts(job, field, scratch);
    }

private:
    static constexpr Index cached_bytes = 32 << 10;
    static constexpr Index most_rows = 512;

    struct Stage {
        std::unique_ptr<Kernel> kernel;
        Index output_bytes; ///< Of one row.
    };

    static void run_kernel(const Kernel& kernel, const BatchJob& job, const FieldJob& field) {
        kernel.check(job, field.rows);
        if (field.output != nullptr) kernel.run(field);
    }

    TENSORLOADER_COLD void run_in_parts(const BatchJob& job, const FieldJob& field, ScratchStack& scratch) const {
        // The stages write to these two in turn.
        const Borrowed<std::byte> even(scratch, rows_at_once_ * bytes_between_);
        const Borrowed<std::byte> odd(scratch, rows_at_once_ * bytes_between_);
        const Borrowed<Index> in_order(scratch, rows_at_once_);
        for (Index row = 0; row < rows_at_once_; ++row) in_order.values[row] = row;

        for (Index first = 0; first < field.rows.count; first += rows_at_once_) {
            const Index count = std::min(rows_at_once_, field.rows.count - first);
            const BatchJob part_job = job.part(first, count);
            FieldJob part{field.rows.part(first, count), nullptr, field.key, field.first_position + first, &scratch};
            for (std::size_t i = 0; i + 1 < stages_.size(); ++i) {
                part.output = i % 2 == 0 ? even.values.data() : odd.values.data();
                run_kernel(*stages_[i].kernel, part_job, part);
                part.rows = {part.output, stages_[i].output_bytes, in_order.values.data(), count};
            }
            part.output = field.output != nullptr ? field.output + first * stages_.back().output_bytes : nullptr;
            run_kernel(*stages_.back().kernel, part_job, part);
        }
    }

    std::vector<Stage> stages_;
    Index bytes_between_ = 0;
    Index rows_at_once_ = 1;
};

} // namespace tensorloader::detail::cpu
