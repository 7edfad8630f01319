// Runs the stages of a variable field, which treat each entry alike, over entries that lie end to end.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/check_labels.hpp>
#include <tensorloader/arch/cpu/chain.hpp>
#include <tensorloader/arch/cpu/converter.hpp>
#include <tensorloader/arch/cpu/one_hot.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/dataset/scratch_stack.hpp>
#include <tensorloader/transform/plan.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace tensorloader::detail::cpu {

/// Some entries of one sample.
struct EntryRun {
    const std::byte* from;
    std::byte* to; ///< If it is null, the labels are only checked.
    Index count;
};

class EntryKernels {
public:
    TENSORLOADER_COLD EntryKernels(std::span<const Plan> plans, Isa isa) {
        for (const Plan& plan : plans) {
            Stage& stage = stages_.emplace_back();
            stage.plan = plan;
            stage.elements = plan.source.shape.elements();
            stage.stored_bytes = bytes_of(plan.source);
            stage.output_bytes = bytes_of(plan.output);
            if (plan.classes != 0)
                stage.one_hot = std::make_unique<OneHotKernel>(plan);
            else
                stage.converter = std::make_unique<Converter>(plan, choose_chain(plan, isa));
            if (&plan != &plans.back()) bytes_between_ = std::max(bytes_between_, stage.output_bytes);
            if (plan.classes != 0) ++label_checks_;
        }
    }

    /// The entries are of the job's row `row`, which errors name.
    void run(const BatchJob& job, Index row, const EntryRun& entries, ScratchStack& scratch) const {
        if (stages_.size() == 1)
            stages_[0].run(job, row, entries);
        else
            run_in_parts(job, row, entries, scratch);
    }

private:
    /// What passes from one stage to the next stays in the cache.
    static constexpr Index cached_bytes = 32 << 10;

    struct Stage {
        void run(const BatchJob& job, Index row, const EntryRun& entries) const {
            if (converter && entries.to != nullptr)
                converter->run(entries.from, entries.to, entries.count * elements, /*first=*/0, /*ahead=*/entries.from);
            if (converter) return;
            for (Index entry = 0; entry < entries.count; ++entry) {
                const std::byte* labels = entries.from + entry * stored_bytes;
                check_labels(plan, job, row, labels);
                const Index only_row = 0;
                if (entries.to != nullptr)
                    one_hot->run({{labels, 0, &only_row, 1}, entries.to + entry * output_bytes, 0, 0});
            }
        }

        Plan plan;
        Index elements; ///< This and the two sizes are of one entry.
        Index stored_bytes;
        Index output_bytes;
        std::unique_ptr<Converter> converter; ///< A stage has either this or `one_hot`.
        std::unique_ptr<OneHotKernel> one_hot;
    };

    TENSORLOADER_COLD void run_in_parts(const BatchJob& job, Index row, const EntryRun& entries,
                                        ScratchStack& scratch) const {
        // If two stages can fail, only an entry at a time makes the error that of the first bad entry.
        const Index at_once = label_checks_ > 1 ? 1 : std::max<Index>(cached_bytes / bytes_between_, 1);
        // The stages write to these two in turn.
        const Borrowed<std::byte> even(scratch, at_once * bytes_between_);
        const Borrowed<std::byte> odd(scratch, at_once * bytes_between_);
        for (Index first = 0; first < entries.count; first += at_once) {
            const std::byte* from = entries.from + first * stages_[0].stored_bytes;
            for (std::size_t i = 0; i < stages_.size(); ++i) {
                std::byte* to = i % 2 == 0 ? even.values.data() : odd.values.data();
                if (i + 1 == stages_.size())
                    to = entries.to != nullptr ? entries.to + first * stages_[i].output_bytes : nullptr;
                stages_[i].run(job, row, {from, to, std::min(at_once, entries.count - first)});
                from = to;
            }
        }
    }

    std::vector<Stage> stages_;
    Index bytes_between_ = 0; ///< The size of the largest entry that passes from one stage to the next.
    int label_checks_ = 0;
};

} // namespace tensorloader::detail::cpu
