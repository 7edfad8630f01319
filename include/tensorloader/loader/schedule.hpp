// The arithmetic that cuts an epoch into batches, given the batch size, the shard and the tail.
#pragma once

#include <tensorloader/core/paged.hpp>
#include <tensorloader/loader/batch_info.hpp>
#include <tensorloader/loader/options.hpp>
#include <tensorloader/sampler/any_sampler.hpp>

#include <algorithm>
#include <span>

namespace tensorloader::detail {

/// An epoch's order is cut into steps, and each rank takes a contiguous part of each. A step is a global batch, of
/// `world` times `batch_size` positions. But if the order comes cut into batches, as ByLength's does, a step is `world`
/// of those. Samples in the first case, and batches in the second, are here called units.
class Schedule {
public:
    explicit Schedule(const LoaderOptions& options)
        : batch_size_(options.batch_size), tail_(options.tail), shard_(options.shard),
          step_units_(options.batching ? options.shard.world : capped_product(options.batch_size, options.shard.world)),
          batches_per_update_(options.batches_per_update) {}

    /// The batches that each rank gets from an epoch.
    Index batches(const AnyOrder& order) const {
        const Index units = Units(order).count();
        return tail_ == Tail::drop ? usable(units) / step_units_ : divide_up(units, step_units_);
    }

    /// Whether the epoch has another step from `offset` on.
    bool has_batch(Index offset, const AnyOrder& order) const {
        const Units units(order);
        return has_step(units.unit_at(offset), units.count());
    }

    /// The steps that the epoch has from `offset` on.
    Index steps_from(Index offset, const AnyOrder& order) const {
        const Units units(order);
        const Index first = units.unit_at(offset);
        if (tail_ != Tail::drop) return divide_up(units.count() - first, step_units_);
        return std::max<Index>(usable(units.count()) - first, 0) / step_units_;
    }

    /// Where the step starts that comes `steps` after the one at `at`. The epoch has that step.
    Position after(Position at, Index steps, const AnyOrder& order) const {
        const Units units(order);
        return {at.epoch, units.start_of(units.unit_at(at.offset) + steps * step_units_)};
    }

    /// The most rows in a batch of an epoch of `samples` that does not come cut into batches.
    Index most_rows(Index samples) const {
        return tail_ == Tail::pad ? batch_size_ : std::min(batch_size_, divide_up(samples, shard_.world));
    }

    /// The same for any epoch.
    Index most_rows(const AnyOrder& order) const {
        const std::span<const Index> starts = order.batch_starts();
        if (starts.empty() || tail_ == Tail::pad) return most_rows(order.size());
        Index most = 0;
        for (std::size_t batch = 1; batch < starts.size(); ++batch)
            most = std::max(most, starts[batch] - starts[batch - 1]);
        return most;
    }

    /// This rank's part of the step that starts `at`. A short step is divided evenly, and the lowest ranks take one
    /// more each of the units that are left over.
    BatchInfo batch_at(Position at, const AnyOrder& order) const {
        BatchInfo info;
        describe_batch(at, order, info);
        return info;
    }

    /// The same, written in place. Copying a struct straight after its members were set stalls the processor.
    void describe_batch(Position at, const AnyOrder& order, BatchInfo& info) const {
        const Units units(order);
        const Index first = units.unit_at(at.offset);
        const Index in_step = std::min(step_units_, units.count() - first);
        const Index each = shard_.world == 1 ? in_step : in_step / shard_.world; // The usual case saves a division.
        const Index left_over = in_step - each * shard_.world;
        const Index own_first = first + each * shard_.rank + std::min<Index>(shard_.rank, left_over);
        const Index own_count = each + (shard_.rank < left_over ? 1 : 0);
        info.epoch = at.epoch;
        info.first = units.start_of(own_first);
        info.first_row = info.first - at.offset;
        info.valid = units.start_of(own_first + own_count) - info.first;
        info.size = tail_ == Tail::pad ? batch_size_ : info.valid;
        // nvcc 13.0 crashes on a conditional between two aggregates inside a braced return, so this is an `if`.
        info.next = {at.epoch, units.start_of(first + in_step)};
        if (!has_step(first + in_step, units.count())) info.next = {at.epoch + 1, 0};
    }

    /// The same step, for the advice on paging. With `slots` in the ring, that many may be being read at once.
    Progress progress_at(Position at, const BatchInfo& own, const AnyOrder& order, Index slots, bool after_seek) const {
        const Units units(order);
        const Index first = units.unit_at(at.offset);
        const Index end = units.start_of(first + std::min(step_units_, units.count() - first));
        const Index step_size = order.batch_starts().empty() ? step_units_ : end - at.offset;
        const Index lag = std::min(step_size, max_size / max_slots) * slots;
        return {.first = at.offset,
                .end = end,
                .lag = lag,
                .after_seek = after_seek,
                .own_first = own.first,
                .own_end = own.first + own.valid};
    }

    /// Whether a step can start at this position.
    static bool is_between_batches(Index offset, const AnyOrder& order) {
        const Units units(order);
        return units.start_of(units.unit_at(offset)) == offset;
    }

private:
    /// Converts between an order's positions and its units.
    class Units {
    public:
        explicit Units(const AnyOrder& order) : starts_(order.batch_starts()), samples_(order.size()) {}

        Index count() const { return starts_.empty() ? samples_ : std::ssize(starts_) - 1; }
        Index start_of(Index unit) const { return starts_.empty() ? unit : starts_[unit]; }
        /// The first that starts at the position or after it.
        Index unit_at(Index offset) const {
            return starts_.empty() ? offset
                                   : std::lower_bound(starts_.begin(), starts_.end(), offset) - starts_.begin();
        }

    private:
        std::span<const Index> starts_;
        Index samples_;
    };

    /// A product that would overflow becomes a size that no epoch reaches, which behaves the same.
    static Index capped_product(Index a, Index b) { return a > max_size / b ? max_size + 1 : a * b; }

    /// Under `Tail::drop`, the units that are not in a short last update.
    Index usable(Index units) const {
        if (batches_per_update_ == 1) return units;
        return units - units % capped_product(step_units_, batches_per_update_);
    }

    bool has_step(Index first, Index units) const {
        return tail_ == Tail::drop ? usable(units) - first >= step_units_ : first < units;
    }

    Index batch_size_;
    Tail tail_;
    Shard shard_;
    Index step_units_;
    Index batches_per_update_;
};

} // namespace tensorloader::detail
