// A kernel cannot throw, so the host checks the labels that `one_hot` will be given.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/cpu/entry_kernels.hpp>
#include <tensorloader/arch/cpu/stage_kernels.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/dataset/field_in_memory.hpp>
#include <tensorloader/dataset/scratch_stack.hpp>
#include <tensorloader/dataset/sequence.hpp>
#include <tensorloader/transform/stages.hpp>

#include <cstddef>
#include <optional>
#include <span>

namespace tensorloader::detail::cuda {

/// If earlier stages compute a field's labels, the host runs those stages too, in scratch memory.
class LabelCheck {
public:
    /// It checks nothing.
    LabelCheck() = default;

    explicit LabelCheck(Stages stages) {
        while (!stages.plans.empty() && stages.plans.back().classes == 0) stages.plans.pop_back();
        if (stages.plans.empty()) return;
        if (stages.sequence)
            entry_kernels_.emplace(stages.plans, best_isa());
        else
            kernels_ = cpu::StageKernels(stages, best_isa());
    }

    bool empty() const { return kernels_.empty() && !entry_kernels_; }

    /// `rows` are the job's stored rows, in host memory.
    void run(const BatchJob& job, const StoredRows& rows, ScratchStack& scratch) const {
        kernels_.run(job, {rows, nullptr, job.transform_key(), job.first_position}, scratch);
    }

    /// The same for a variable field.
    void run(const BatchJob& job, std::span<const Sequence> rows, ScratchStack& scratch) const {
        for (Index row = 0; row < std::ssize(rows); ++row)
            entry_kernels_->run(job, row, {rows[row].data, nullptr, rows[row].length}, scratch);
    }

private:
    std::optional<cpu::EntryKernels> entry_kernels_;
    cpu::StageKernels kernels_;
};

} // namespace tensorloader::detail::cuda
