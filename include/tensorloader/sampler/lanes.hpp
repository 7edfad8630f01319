// How several streams of samples share one order.
#pragma once

#include <tensorloader/core/index.hpp>

#include <algorithm>

namespace tensorloader::detail {

/// The lanes take turns, and each gives `run` positions at its turn.
struct Lanes {
    Index count = 1;
    Index run = 1;
};

/// Cuts a line of samples into lanes, whose lengths differ by one at most, and deals their samples out to positions. A
/// sample's distance from the line's start is its *offset*. In a *round*, each lane has one turn. The last round is
/// short, and is divided evenly among the lanes, just as a loader divides its last step among the ranks.
class LaneLayout {
public:
    LaneLayout(Index size, Lanes lanes)
        : count_(lanes.count), run_(lanes.count == 1 ? std::max<Index>(size, 1) : lanes.run),
          in_whole_rounds_(size / count_ / run_ * run_), short_run_(size / count_ - in_whole_rounds_),
          longer_lanes_(size % count_) {}

    Index count() const { return count_; }

    /// The offset at which a lane starts. For the lane after the last, that is the line's size.
    Index start_of(Index lane) const { return lane * (in_whole_rounds_ + short_run_) + std::min(lane, longer_lanes_); }

    /// The offset of the first sample that a lane gives in the short round.
    Index tail_of(Index lane) const { return start_of(lane) + in_whole_rounds_; }

    struct Place {
        Index lane;
        Index offset;
        Index left_in_run; ///< The positions, from this one on, whose offsets are consecutive.
    };

    Place place_of(Index position) const {
        const Index in_short_round = position - in_whole_rounds_ * count_;
        if (in_short_round < 0) {
            const Index turn = position / run_;
            const Index within = position % run_;
            const Index lane = turn % count_;
            return {lane, start_of(lane) + turn / count_ * run_ + within, run_ - within};
        }
        const Index in_longer_lanes = longer_lanes_ * (short_run_ + 1);
        const bool is_longer = in_short_round < in_longer_lanes;
        const Index run = is_longer ? short_run_ + 1 : short_run_;
        const Index counted = is_longer ? in_short_round : in_short_round - in_longer_lanes;
        const Index lane = (is_longer ? 0 : longer_lanes_) + counted / run;
        return {lane, tail_of(lane) + counted % run, run - counted % run};
    }

    /// The inverse of `place_of`.
    Index position_of(Index lane, Index offset) const {
        const Index within = offset - start_of(lane);
        if (within < in_whole_rounds_) return (within / run_ * count_ + lane) * run_ + within % run_;
        return in_whole_rounds_ * count_ + lane * short_run_ + std::min(lane, longer_lanes_) + offset - tail_of(lane);
    }

private:
    Index count_;
    Index run_;             ///< A lane that is alone has one turn, for all its samples.
    Index in_whole_rounds_; ///< The samples that each lane gives before the short round.
    Index short_run_;       ///< The samples that each lane gives in the short round.
    Index longer_lanes_;    ///< This many of the first lanes give one more there.
};

} // namespace tensorloader::detail
