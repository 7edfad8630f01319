// How many slots a loader has, and how many of them it may fill ahead of the caller.
#pragma once

#include <tensorloader/loader/batch_maker.hpp>

#include <algorithm>

namespace tensorloader::detail {

/// Beside the slots that the caller may hold, a loader on the host has spare ones, unless the option `slots` is given.
/// With them it can run ahead by a time, where a count of short batches would last only a moment.
struct RingSize {
    static constexpr Index spare_bytes = Index{32} << 20;

    int least_ahead = 1;   ///< It is filled this far at any pace.
    int most_ahead = 1;    ///< This many slots get their memory when the loader is made.
    int spare_slots = 0;   ///< Those beyond what the caller may hold.
    int longest_burst = 1; ///< The most batches whose indices are worked out together.
};

/// `order` is that of the first epoch. `held` is the most batches that the caller may hold.
inline RingSize choose_ring_size(const BatchMaker& maker, const AnyOrder& order, const LoaderOptions& options, int held,
                                 int workers) {
    constexpr Index fewest_ahead = 2;
    constexpr Index most_spare_slots = 1024;
    const Index fitting = std::max(maker.batches_in(options.prefetch_bytes, order), fewest_ahead);
    const int least = static_cast<int>(std::min<Index>(fitting, held));
    // Workers that ran far ahead of a slow one would push the chunks that it still needs out of the cache.
    if (maker.data().origin.decode_ahead != nullptr) return {least, least};
    // Without workers, a user's dataset is read only for the batch that is asked for.
    if (options.slots || !maker.takes_spare_slots() || (workers == 0 && !maker.reads_only_memory()))
        return {least, least};

    const Index rows = std::max<Index>(maker.schedule().most_rows(order), 1);
    const Index burst = std::clamp<Index>(BatchMaker::most_burst_rows / rows, 1, BatchMaker::most_burst_batches);
    const Index wanted = std::min(workers == 0 ? burst : most_spare_slots, maker.schedule().batches(order));
    const Index affordable = std::min({wanted, fitting, maker.batches_in(RingSize::spare_bytes, order)});
    const int most = static_cast<int>(std::max<Index>(affordable, least));
    return {.least_ahead = least,
            .most_ahead = most,
            .spare_slots = most - least,
            .longest_burst = static_cast<int>(burst)};
}

} // namespace tensorloader::detail
