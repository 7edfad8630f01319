// The making of one batch: positions become indices, and the backend makes those samples' rows.
#pragma once

#include <tensorloader/loader/schedule.hpp>
#include <tensorloader/loader/slot.hpp>

namespace tensorloader::detail {

/// A batch is a pure function of (data, options, epoch, position), and `make` is that function. Nothing here changes
/// after construction, so any number of threads call it at once, each with a slot of its own and no lock.
class BatchMaker {
public:
    BatchMaker(const Pipeline& pipeline, const Backend& backend, const LoaderOptions& options)
        : data_(pipeline.data), backend_(backend), sampler_(options.sampler), schedule_(options), seed_(options.seed),
          bad_samples_(options.bad_samples), is_large_(is_large(*data_)) {
        for (const Stages& stages : pipeline.fields)
            row_bytes_ += bytes_of(stages.output()) + (stages.is_copy() ? 0 : bytes_of(stages.source()));
    }

    const Schedule& schedule() const { return schedule_; }

    /// Asks the sampler for an epoch's order, which maps each position of the epoch to an index of the dataset. The
    /// order must not outlive this object, because it may refer to the sampler.
    std::shared_ptr<const AnyOrder> make_order(Index epoch) const {
        return sampler_.order({.size = data_->size, .seed = seed_, .epoch = epoch}).order;
    }

    /// Allocates buffers that are large enough for the largest batch of this order.
    std::unique_ptr<Buffers> allocate(const AnyOrder& order) const {
        return backend_.allocate(schedule_.most_rows(order.size()));
    }

    /// About how many such buffers fit in `bytes`.
    Index batches_in(Index bytes, const AnyOrder& order) const {
        return bytes / row_bytes_ / std::max<Index>(schedule_.most_rows(order.size()), 1);
    }

    /// Makes the batch that `slot.info` describes, in the slot's buffers. `order` is that of the batch's epoch. It
    /// throws an Error if the sampler or the dataset fails.
    void make(Slot& slot, const AnyOrder& order) const {
        const BatchInfo& info = slot.info;
        // A slot may have no memory yet. Or it was sized for a first epoch that is shorter than a batch, and a user's
        // sampler has made this one longer.
        if (!slot.buffers || info.size > slot.buffers->capacity) slot.buffers = allocate(order);

        // First, the order turns the batch's positions into indices.
        const std::span<Index> indices(slot.buffers->indices, info.valid);
        try {
            if (!indices.empty()) order.fill(info.first, indices);
        } catch (...) {
            fail_nested({"the sampler failed at position ", info.first, " of epoch ", info.epoch});
        }
        slot.rejected.clear();
        const Replacing replacing{.order = order, .indices = indices, .rejected = slot.rejected};
        const BatchJob job{.seed = seed_,
                           .epoch = info.epoch,
                           .first_position = info.first,
                           .indices = indices,
                           .size = info.size,
                           .permutation = order.permutation(),
                           .replacing = bad_samples_ == BadSamples::replace ? &replacing : nullptr};
        // Shuffle's permutation gives only indices below its size, so it needs no check if the dataset is that long.
        const bool is_surely_in_range = job.permutation != nullptr && order.size() <= data_->size;
        if (!is_surely_in_range) check_indices(job);

        // Then the backend reads those samples, replaces any that are rejected, and runs each field's stages on them.
        // It zeroes the rows of padding.
        backend_.fill(*slot.buffers, job);
    }

    /// Lets the order have a large dataset's next pages read ahead, and its finished ones released. This changes no
    /// batch.
    void advise_paging(const AnyOrder& order, const Progress& progress) const {
        if (is_large_) order.advise_paging(*data_, progress);
    }

private:
    /// Smaller data is left in memory, because releasing its pages would only cost faults.
    static bool is_large(const DatasetBody& data) {
        constexpr double large_bytes = 256 << 20;
        return static_cast<double>(data.size) * data.stored_row_bytes() > large_bytes;
    }

    void check_indices(const BatchJob& job) const {
        // A negative index is a huge unsigned one, so one comparison checks both ends.
        const auto limit = static_cast<std::uint64_t>(data_->size);
        const Index rows = job.valid();
#pragma GCC unroll 8
        for (Index row = 0; row < rows; ++row)
            if (static_cast<std::uint64_t>(job.indices[row]) >= limit) fail_index(job, row);
    }

    [[noreturn]] TENSORLOADER_COLD void fail_index(const BatchJob& job, Index row) const {
        fail({"the sampler asked for ", job.describe(row), ", but the dataset has ", data_->size, " samples."});
    }

    Body data_;
    const Backend& backend_;
    AnySampler sampler_;
    Schedule schedule_;
    std::uint64_t seed_;
    BadSamples bad_samples_;
    bool is_large_;
    Index row_bytes_ = 2 * sizeof(Index); ///< In a slot, at most: two indices, the outputs and the stored rows.
};

} // namespace tensorloader::detail
