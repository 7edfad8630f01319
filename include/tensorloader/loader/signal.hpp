// Locking and waiting for hand-overs that often take less time than putting a thread to sleep does.
#pragma once

#include <tensorloader/core/isa.hpp>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace tensorloader::detail {

using Lock = std::unique_lock<std::mutex>;
using Clock = std::chrono::steady_clock;

/// Takes the lock. It tries for a moment before it sleeps, because the ring's mutex is only ever held briefly.
__attribute__((noinline)) inline void relock(Lock& lock) {
    constexpr int attempts = 64;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        if (lock.try_lock()) return;
        relax();
    }
    lock.lock();
}

inline Lock lock_briefly(std::mutex& mutex) {
    Lock lock(mutex, std::defer_lock);
    relock(lock);
    return lock;
}

/// A condition variable that can spin for a moment first. Every member is called with the lock held.
class Signal {
public:
    static constexpr std::chrono::microseconds spin_time{50};

    /// Waits for a notification. It may return early, so call it in a loop.
    void wait(Lock& lock, bool spins = true) {
        if (spins && spin_until_notified(lock)) return;
        ++sleeping_;
        sleepers_.wait(lock);
        --sleeping_;
    }

    /// Waits in the same way, and no longer than `longest`.
    void wait_at_most(Lock& lock, Clock::duration longest) {
        if (!spin_until_notified(lock)) wait_until(lock, Clock::now() + longest);
    }

    /// Waits in the same way, without spinning, and no longer than until `deadline`.
    void wait_until(Lock& lock, Clock::time_point deadline) {
        ++sleeping_;
        sleepers_.wait_until(lock, deadline);
        --sleeping_;
    }

    /// Gives the lock up for at most `spin_time`, and returns whether there was a notification meanwhile.
    bool spin_until_notified(Lock& lock) {
        const unsigned before = notifications();
        lock.unlock();
        const Clock::time_point deadline = Clock::now() + spin_time;
        while (notifications() == before && Clock::now() < deadline) relax();
        relock(lock);
        return notifications() != before;
    }

    void notify_one() {
        count_notification();
        if (sleeping_ > 0) sleepers_.notify_one();
    }

    void notify_all() {
        count_notification();
        if (sleeping_ > 0) sleepers_.notify_all();
    }

private:
    unsigned notifications() const { return notifications_.load(std::memory_order_relaxed); }
    /// The lock keeps other writers out, so a plain store is enough.
    void count_notification() { notifications_.store(notifications() + 1, std::memory_order_relaxed); }

    std::atomic<unsigned> notifications_{0}; ///< It is atomic because spinning threads read it without the lock.
    int sleeping_ = 0;                       ///< It spares a call when there is nobody to wake.
    std::condition_variable sleepers_;
};

} // namespace tensorloader::detail
