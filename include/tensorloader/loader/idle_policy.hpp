// How a worker waits when it has nothing to do.
#pragma once

#include <tensorloader/loader/slot_pool.hpp>

namespace tensorloader::detail {

/// Waking a sleeping worker costs the caller up to 25 microseconds, so an idle worker follows the caller's pace, which
/// is the time that the caller spent on its last batch. At a fast pace it spins before it sleeps. At a moderate pace
/// one worker naps for that long and wakes by its own clock. At a slow pace, or after a few naps in vain, it sleeps
/// until it is woken. The caller of each member holds the pool's lock.
class IdlePolicy {
public:
    explicit IdlePolicy(SlotPool& pool) : pool_(pool) {}

    void set_pace(Clock::duration pace) { pace_ = pace; }

    /// Waits once. `naps` counts the worker's naps since it last had work.
    void wait(Lock& lock, int& naps) {
        const bool is_fast = pace_ <= Signal::spin_time;
        const bool is_moderate = !is_fast && pace_ < longest_nap;
        if (is_moderate && naps < most_naps && !pool_.producer_is_napping) {
            ++naps;
            nap(lock);
        } else {
            pool_.to_producers.wait(lock, /*spins=*/is_fast);
        }
    }

private:
    static constexpr std::chrono::milliseconds longest_nap{20};
    static constexpr int most_naps = 3;

    void nap(Lock& lock) {
        pool_.producer_is_napping = true;
        pool_.to_producers.wait_until(lock, Clock::now() + pace_);
        pool_.producer_is_napping = false;
        // This worker takes one free slot, and wakes another worker for each of the rest.
        for (int slot = 1; slot < pool_.free_count(); ++slot) pool_.to_producers.notify_one();
    }

    SlotPool& pool_;
    Clock::duration pace_{};
};

} // namespace tensorloader::detail
