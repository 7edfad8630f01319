// The arithmetic that cuts an epoch into batches, given the batch size, the shard and the tail.
#pragma once

#include <tensorloader/core/paged.hpp>
#include <tensorloader/loader/batch_info.hpp>
#include <tensorloader/loader/options.hpp>

#include <algorithm>

namespace tensorloader::detail {

/// An epoch's order is cut into global batches of `world` * `batch_size` positions, and each rank takes a contiguous
/// part of each.
class Schedule {
public:
    explicit Schedule(const LoaderOptions& options)
        : batch_size_(options.batch_size), tail_(options.tail), shard_(options.shard),
          global_size_(capped_product(options.batch_size, options.shard.world)),
          batches_per_update_(options.batches_per_update) {}

    /// The batches that each rank gets from an epoch of `samples`.
    Index batches(Index samples) const {
        return tail_ == Tail::drop ? usable(samples) / global_size_ : divide_up(samples, global_size_);
    }

    /// Whether an epoch of `samples` has another global batch from `offset` on.
    bool has_batch(Index offset, Index samples) const {
        return tail_ == Tail::drop ? usable(samples) - offset >= global_size_ : offset < samples;
    }

    /// The most rows in a batch of an epoch of `samples`.
    Index most_rows(Index samples) const {
        return tail_ == Tail::pad ? batch_size_ : std::min(batch_size_, divide_up(samples, shard_.world));
    }

    /// This rank's part of the global batch that starts `at`, in an epoch of `samples`. A short global batch is divided
    /// evenly, and the lowest ranks take one more each of the samples that are left over.
    BatchInfo batch_at(Position at, Index samples) const {
        const Index end = end_of(at, samples);
        const Index each = (end - at.offset) / shard_.world;
        const Index left_over = (end - at.offset) % shard_.world;
        BatchInfo info;
        info.epoch = at.epoch;
        info.first_row = each * shard_.rank + std::min<Index>(shard_.rank, left_over);
        info.first = at.offset + info.first_row;
        info.valid = each + (shard_.rank < left_over ? 1 : 0);
        info.size = tail_ == Tail::pad ? batch_size_ : info.valid;
        info.epoch_size = samples;
        // nvcc 13.0 crashes on a conditional between two aggregates inside a braced return, so this is an `if`.
        info.next = {at.epoch, end};
        if (!has_batch(end, samples)) info.next = {at.epoch + 1, 0};
        return info;
    }

    /// The same global batch, for the advice on paging. With `slots` in the ring, that many may be being read at once.
    Progress progress_at(Position at, Index samples, Index slots, bool after_seek) const {
        const Index lag = std::min(global_size_, max_size / max_slots) * slots;
        return {.first = at.offset, .end = end_of(at, samples), .lag = lag, .after_seek = after_seek};
    }

private:
    /// A product that would overflow becomes a size that no epoch reaches, which behaves the same.
    static Index capped_product(Index a, Index b) { return a > max_size / b ? max_size + 1 : a * b; }

    /// Under `Tail::drop`, the samples that are not in a short last update.
    Index usable(Index samples) const {
        if (batches_per_update_ == 1) return samples;
        return samples - samples % capped_product(global_size_, batches_per_update_);
    }

    Index end_of(Position at, Index samples) const { return at.offset + std::min(global_size_, samples - at.offset); }

    Index batch_size_;
    Tail tail_;
    Shard shard_;
    Index global_size_;
    Index batches_per_update_;
};

} // namespace tensorloader::detail
