// Every decision of a loader that depends on time: how far it runs ahead, how many batches a thread makes at once, and
// how a worker waits when there is no room. None of them changes a batch.
#pragma once

#include <tensorloader/loader/ring_size.hpp>
#include <tensorloader/loader/slot_pool.hpp>

#include <algorithm>

namespace tensorloader::detail {

/// It goes by two measured times: the *pace*, which the caller spent on its last batch, and what a thread took to make
/// one. The caller of each member holds the pool's lock.
///
/// Waking a sleeping worker costs the caller up to 25 microseconds. So an idle worker naps for a part of the time that
/// the ring will last, and wakes by its own clock. It spins if that time is too short for a nap. At a slow pace, or
/// after a few naps in vain, it sleeps until it is woken.
class Pacer {
public:
    Pacer(SlotPool& pool, const RingSize& size, int workers)
        : pool_(pool), size_(size), workers_(workers), depth_(size.least_ahead) {
        decide_on_waking();
    }

    /// The most batches that may be in the ring.
    int depth() const { return depth_; }

    /// The batches that a thread makes at once, which is called a burst. Taking work costs as much as making a few
    /// rows.
    int burst_length() const { return burst_length_; }

    /// The same for a worker that gathers from memory while `claimed` batches are in the ring. Each time that it takes
    /// the lock, the caller's next batch must fetch the pool's state from the worker's cache. So the further ahead a
    /// worker is, the more it makes at once.
    int burst_length_ahead(int claimed) const {
        // Small batches need their indices to be worked out together. Large ones lose little without that.
        const int longest = std::max(size_.longest_burst, longest_burst_of_large_batches);
        return std::clamp(claimed / (bursts_in_a_ring * std::max(workers_, 1)), burst_length_, longest);
    }

    void note_pace(Clock::duration pace) {
        // Most steps take as long as the one before, and then nothing needs to be decided again.
        if (pace >= pace_ - pace_ / 4 && pace <= pace_ + pace_ / 4) return;
        pace_ = std::max(pace, Clock::duration(1));
        decide();
    }

    /// The ring's size rests on a guess at what variable fields take. A slot keeps the memory of its largest batch, so
    /// one that turns out large means that fewer slots may be used from now on.
    void note_making(Clock::duration whole_burst, int batches, Index variable_bytes = 0) {
        const Index fitting = RingSize::spare_bytes / std::max<Index>(variable_bytes, 1);
        size_.most_ahead = static_cast<int>(std::clamp<Index>(fitting, size_.least_ahead, size_.most_ahead));
        making_ = std::max(whole_burst / batches, Clock::duration(1));
        decide();
    }

    /// Waits once. `naps` counts the worker's naps since it last had work.
    void idle(Lock& lock, int& naps) {
        const Clock::duration nap = std::min<Clock::duration>(pace_ * depth_ / naps_in_a_ring, longest_nap);
        const bool is_measured = pace_ > Clock::duration::zero();
        if (is_measured && pace_ < slow_pace && naps < most_naps) {
            // A slot that is freed during the spin may bring no notification, so only a nap may follow it. A worker
            // sleeps without a deadline only if it has held the lock since it last found no work.
            if (nap < Signal::spin_time && pool_.to_producers.spin_until_notified(lock)) return;
            ++naps;
            pool_.to_producers.wait_until(lock, Clock::now() + nap);
            return;
        }
        ++sleepers_;
        decide_on_waking();
        pool_.to_producers.wait(lock, /*spins=*/false);
        --sleepers_;
        decide_on_waking();
    }

private:
    /// The ring tries to hold this much time, which outlasts most of the moments for which a system holds a worker up.
    static constexpr std::chrono::milliseconds time_ahead{10};
    static constexpr std::chrono::microseconds burst_time{20};
    static constexpr int bursts_in_a_ring = 8;
    static constexpr int longest_burst_of_large_batches = 16;
    static constexpr int naps_in_a_ring = 4;
    static constexpr std::chrono::milliseconds longest_nap{20};
    static constexpr int most_naps = 3;
    /// At this pace, waking a worker is no more than a thousandth of the caller's time.
    static constexpr std::chrono::milliseconds slow_pace{25};

    void decide() {
        if (making_ == Clock::duration::zero()) return;
        burst_length_ = static_cast<int>(std::clamp<Index>(burst_time / making_, 1, size_.longest_burst));
        // Before the caller has come back for a second batch, it may want no more.
        Index wanted = 0;
        if (pace_ > Clock::duration::zero()) wanted = time_ahead / std::max(pace_, making_ / std::max(workers_, 1));
        depth_ = static_cast<int>(std::clamp<Index>(wanted, size_.least_ahead, size_.most_ahead));
        burst_length_ = std::min(burst_length_, std::max(depth_ / (workers_ + 1), 1));
        decide_on_waking();
    }

    /// While some worker is awake or napping, the caller wakes one only if the ring runs low.
    void decide_on_waking() {
        const int with_room = depth_ - burst_length_;
        const bool is_watched = sleepers_ < workers_ && pace_ < slow_pace;
        const int low = std::max(depth_ / 2, workers_ * burst_length_ + 1);
        pool_.wakes_producer_at = is_watched ? std::min(low, with_room) : with_room;
    }

    SlotPool& pool_;
    RingSize size_;
    int workers_;
    int sleepers_ = 0;
    Clock::duration pace_{}; ///< Each of the two is zero until it has been measured.
    Clock::duration making_{};
    int depth_;
    int burst_length_ = 1;
};

} // namespace tensorloader::detail
