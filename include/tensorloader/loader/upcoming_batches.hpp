// Shows a DecodeAhead the samples that a rank is about to read.
#pragma once

#include <tensorloader/dataset/decode_ahead.hpp>
#include <tensorloader/loader/schedule.hpp>

namespace tensorloader::detail {

class UpcomingBatches final : public Upcoming {
public:
    /// These are the batches from `first` on, of a dataset of `samples`. The references must outlive this.
    UpcomingBatches(const Schedule& schedule, const AnyOrder& order, Position first, Index samples)
        : schedule_(schedule), order_(order), first_(first), samples_(samples) {}

    Index batches() const override { return schedule_.steps_from(first_.offset, order_); }
    Index batch_size() const override { return std::max<Index>(schedule_.most_rows(order_.size()), 1); }

    Index sample(Index batch, Index row) const override {
        const BatchInfo info = schedule_.batch_at(schedule_.after(first_, batch, order_), order_);
        if (row >= info.valid) return -1;
        Index index = -1;
        try {
            order_.fill(info.first + row, {&index, 1});
        } catch (...) {
            return -1; // The batch itself will meet the failure, and report it at its turn.
        }
        return index >= 0 && index < samples_ ? index : -1;
    }

private:
    const Schedule& schedule_;
    const AnyOrder& order_;
    Position first_;
    Index samples_;
};

} // namespace tensorloader::detail
