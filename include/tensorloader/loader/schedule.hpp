// The arithmetic of steps, shards and tails.
#pragma once

#include <tensorloader/loader/options.hpp>

#include <algorithm>

namespace tensorloader::detail {

/// A place in the endless sequence of epochs, counted over all ranks.
struct Position {
    Index epoch = 0, offset = 0;

    bool operator==(const Position&) const = default;
};

/// This rank's part of one step.
struct BatchInfo {
    Index epoch = 0, first = 0; ///< Where its samples start.
    Index valid = 0, size = 0;  ///< Its samples, and its rows with padding.
    Position next{};            ///< Where the next step starts.
    Index epoch_size = 0;       ///< The samples in its epoch.
    Index first_row = 0;        ///< In the ranks' batches, joined.
};

class Schedule {
public:
    explicit Schedule(const LoaderOptions& options)
        : batch_size_(options.batch_size), tail_(options.tail), shard_(options.shard),
          step_(batch_size_ > max_size / shard_.world ? max_size + 1 : batch_size_ * shard_.world) {}

    /// The steps that `samples` positions make.
    Index steps(Index samples) const { return tail_ == Tail::drop ? samples / step_ : divide_up(samples, step_); }

    bool has_step(Index samples) const { return samples >= (tail_ == Tail::drop ? step_ : 1); }

    /// The most rows in a batch of an epoch of `samples`.
    Index most_rows(Index samples) const {
        return tail_ == Tail::pad ? batch_size_ : std::min(batch_size_, divide_up(samples, shard_.world));
    }

    /// The step that starts `at`, in an epoch of `samples`. The lower ranks take the odd samples of a short step.
    BatchInfo share(Position at, Index samples) const {
        const Index taken = std::min(step_, samples - at.offset), end = at.offset + taken;
        const Index each = taken / shard_.world, odd = taken % shard_.world;
        const Index valid = each + (shard_.rank < odd ? 1 : 0);
        Position next{at.epoch, end}; // nvcc 13.0 crashes on a conditional between two of these in the braces below.
        if (!has_step(samples - end)) next = {at.epoch + 1, 0};
        const Index row = each * shard_.rank + std::min<Index>(shard_.rank, odd);
        return {at.epoch, at.offset + row, valid, tail_ == Tail::pad ? batch_size_ : valid, next, samples, row};
    }

    /// The same step over all ranks, in a ring of `slots`.
    Progress progress(Position at, Index samples, Index slots, bool fresh) const {
        return {at.offset, at.offset + std::min(step_, samples - at.offset),
                std::min(step_, max_size / max_slots) * slots, fresh};
    }

private:
    Index batch_size_;
    Tail tail_;
    Shard shard_;
    Index step_;
};

} // namespace tensorloader::detail
