// The making of one batch: positions become indices, and the backend makes those samples' rows.
#pragma once

#include <tensorloader/loader/schedule.hpp>
#include <tensorloader/loader/slot.hpp>

namespace tensorloader::detail {

/// Rearranges a sampler's orders into batches of its own choosing.
class Batching {
public:
    virtual ~Batching() = default;

    /// Two with the same fingerprint cut the same batches from the same order.
    virtual std::string fingerprint() const = 0;
    /// The result has `batch_starts`, and must not outlive this object.
    virtual std::shared_ptr<const AnyOrder> cut(std::shared_ptr<const AnyOrder> sampled,
                                                const EpochInfo& info) const = 0;
};

/// A batch is a pure function of (data, options, epoch, position), and `make` is that function. Nothing here changes
/// after construction, so any number of threads call it at once, each with a slot of its own and no lock.
class BatchMaker {
public:
    /// A burst is some consecutive batches that one thread makes at once. Its indices are worked out together if it has
    /// no more than these rows.
    static constexpr Index most_burst_batches = 256;
    static constexpr Index most_burst_rows = 2048;

    /// `batching` is null unless the options have one.
    BatchMaker(const Pipeline& pipeline, const Backend& backend, const LoaderOptions& options,
               std::unique_ptr<const Batching> batching)
        : data_(pipeline.data), mixer_(pipeline.mixer), backend_(backend), sampler_(options.sampler),
          batching_(std::move(batching)), schedule_(options), seed_(options.seed), bad_samples_(options.bad_samples),
          is_large_(is_large(*data_)) {
        for (const Stages& stages : pipeline.fields) {
            const Index bytes = bytes_of(stages.output()) + (stages.is_copy() ? 0 : bytes_of(stages.source()));
            row_bytes_ += stages.sequence ? likely_sequence_bytes(stages) : bytes;
        }
        for (std::size_t field = 0; field < data_->schema.size(); ++field)
            if (!data_->in_memory(field)) reads_only_memory_ = false;
    }

    /// Names all that decides the orders, apart from the seed and the dataset's size.
    std::string fingerprint() const {
        return batching_ ? join({batching_->fingerprint(), ":", sampler_.fingerprint()}) : sampler_.fingerprint();
    }

    const Schedule& schedule() const { return schedule_; }
    const DatasetBody& data() const { return *data_; }
    bool takes_spare_slots() const { return backend_.takes_spare_slots; }
    /// Whether the rows are gathered with no call to a dataset's `read`.
    bool reads_only_memory() const { return reads_only_memory_; }
    /// How many lists FreeSlots should have. Each thread keeps slots of its own, unless the dataset is read. A slot may
    /// then grow with the samples that it meets, and the limit on that memory counts on few slots being used.
    int free_lists(int workers) const { return reads_only_memory_ ? workers + 1 : 1; }

    /// Asks the sampler for an epoch's order, which maps each position of the epoch to an index of the dataset. The
    /// order must not outlive this object, because it may refer to the sampler.
    std::shared_ptr<const AnyOrder> make_order(Index epoch) const {
        const EpochInfo info{.size = data_->size, .seed = seed_, .epoch = epoch};
        std::shared_ptr<const AnyOrder> sampled = sampler_.order(info).order;
        return batching_ ? batching_->cut(std::move(sampled), info) : sampled;
    }

    /// Allocates buffers that are large enough for the largest batch of this order.
    std::unique_ptr<Buffers> allocate(const AnyOrder& order) const {
        return backend_.allocate(schedule_.most_rows(order));
    }

    /// About how many such buffers fit in `bytes`.
    Index batches_in(Index bytes, const AnyOrder& order) const {
        return bytes / row_bytes_ / std::max<Index>(schedule_.most_rows(order), 1);
    }

    /// Returns the indices of a burst's batches end to end, in `room`, because a shuffle is several times as fast on
    /// many at once. It returns none for a single batch, or if the sampler fails. `make` then asks it, and reports
    /// that.
    std::span<Index> indices_of_burst(std::span<Slot* const> burst, const AnyOrder& order,
                                      std::span<Index> room) const {
        Index rows = 0;
        for (const Slot* slot : burst) rows += slot->info.valid;
        if (burst.size() == 1 || rows == 0 || rows > std::ssize(room)) return {};
        const std::span<Index> indices = room.first(rows);
        const Index first = burst.front()->info.first;
        const bool is_one_stretch = burst.back()->info.first + burst.back()->info.valid == first + rows;
        try {
            if (is_one_stretch)
                order.fill(first, indices);
            else
                fill_each(burst, order, indices);
        } catch (...) {
            return {};
        }
        const bool is_in_range = is_surely_in_range(order) || first_out_of_range(indices) == rows;
        return is_in_range ? indices : std::span<Index>();
    }

    /// Makes the batch that `slot.info` describes, in the slot's buffers. `order` is that of the batch's epoch. `known`
    /// is empty, or has the indices of this batch and of the rest of its burst. It throws an Error if the sampler or
    /// the dataset fails.
    void make(Slot& slot, const AnyOrder& order, std::span<Index> known, bool starts_burst) const {
        const BatchInfo& info = slot.info;
        // A slot may have no memory yet. Or it was sized for a first epoch that is shorter than a batch, and a user's
        // sampler has made this one longer.
        if (!slot.buffers || info.size > slot.buffers->capacity) slot.buffers = allocate(order);

        // First, the order turns the batch's positions into indices, unless that has been done or the backend does it.
        const bool is_known = !known.empty();
        const std::span<Index> indices(is_known ? known.data() : slot.buffers->indices, info.valid);
        const bool backend_shuffles = backend_.shuffles && is_surely_in_range(order);
        try {
            if (!is_known && !indices.empty() && !backend_shuffles) order.fill(info.first, indices);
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
                           .replacing = bad_samples_ == BadSamples::replace ? &replacing : nullptr,
                           .neighbours = mixer_ ? &slot.neighbours : nullptr,
                           .following = is_known ? std::ssize(known) - info.valid : 0,
                           .follows_another = is_known && !starts_burst};
        if (!is_known && !is_surely_in_range(order)) check_indices(job);
        if (mixer_)
            mixer_->make_neighbours(job, order, data_->size, backend_.on_host ? *backend_.on_host : backend_,
                                    slot.neighbours);

        // Then the backend reads those samples, replaces any that are rejected, and runs each field's stages on them.
        // It zeroes the rows of padding.
        backend_.fill(*slot.buffers, job);
        if (is_known) std::copy(indices.begin(), indices.end(), slot.buffers->indices);
    }

    /// Lets the order have a large dataset's next pages read ahead, and its finished ones released. This changes no
    /// batch. The step starts `at`, and `own` is this rank's part of it.
    void advise_paging(const AnyOrder& order, Position at, const BatchInfo& own, Index slots, bool after_seek) const {
        // A shuffle of the whole dataset has no pages that come next.
        if (!is_large_ || order.permutation() != nullptr) return;
        order.advise_paging(*data_, schedule_.progress_at(at, own, order, slots, after_seek));
    }

private:
    /// Smaller data is left in memory, because releasing its pages would only cost faults.
    static bool is_large(const DatasetBody& data) {
        constexpr double large_bytes = 256 << 20;
        return static_cast<double>(data.size) * data.stored_row_bytes() > large_bytes;
    }

    /// What a row of a variable field takes in a slot is known only when it has been read, unless it is padded to a
    /// length.
    Index likely_sequence_bytes(const Stages& stages) const {
        const double stored_length = data_->row_bytes() / static_cast<double>(bytes_of(stages.source()));
        const double length =
            std::min({stored_length, static_cast<double>(stages.sequence->longest), double{max_entries}});
        const auto width = static_cast<double>(stages.sequence->width(static_cast<Index>(length)));
        return static_cast<Index>(std::min(width * static_cast<double>(bytes_of(stages.output())), double{max_bytes}));
    }

    /// A rank's batches lie apart in the order.
    static void fill_each(std::span<Slot* const> burst, const AnyOrder& order, std::span<Index> indices) {
        for (const Slot* slot : burst) {
            if (slot->info.valid > 0) order.fill(slot->info.first, indices.first(slot->info.valid));
            indices = indices.subspan(slot->info.valid);
        }
    }

    /// Shuffle's permutation gives only indices below its size, so it needs no check if the dataset is that long.
    bool is_surely_in_range(const AnyOrder& order) const {
        return order.permutation() != nullptr && order.size() <= data_->size;
    }

    /// Returns the count of the indices if all are in range.
    Index first_out_of_range(std::span<const Index> indices) const {
        // A negative index is a huge unsigned one, so one comparison checks both ends.
        const auto limit = static_cast<std::uint64_t>(data_->size);
        const Index rows = std::ssize(indices);
#pragma GCC unroll 8
        for (Index row = 0; row < rows; ++row)
            if (static_cast<std::uint64_t>(indices[row]) >= limit) return row;
        return rows;
    }

    void check_indices(const BatchJob& job) const {
        const Index row = first_out_of_range(job.indices);
        if (row < job.valid()) fail_index(job, row);
    }

    [[noreturn]] TENSORLOADER_COLD void fail_index(const BatchJob& job, Index row) const {
        fail({"the sampler asked for ", job.describe(row), ", but the dataset has ", data_->size, " samples."});
    }

    Body data_;
    std::shared_ptr<const Mixer> mixer_;
    const Backend& backend_;
    AnySampler sampler_;
    std::unique_ptr<const Batching> batching_;
    Schedule schedule_;
    std::uint64_t seed_;
    BadSamples bad_samples_;
    bool is_large_;
    bool reads_only_memory_ = true;
    Index row_bytes_ = 2 * sizeof(Index); ///< In a slot, at most: two indices, the outputs and the stored rows.
};

} // namespace tensorloader::detail
