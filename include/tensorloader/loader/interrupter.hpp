// Lets a program that embeds the library get a thread out of long work, as on Ctrl-C.
#pragma once

#include <atomic>
#include <chrono>
#include <utility>

namespace tensorloader::detail {

/// While one lives, its thread calls `check` whenever it asks a loader for a batch, and again and again while it waits
/// for that. A pass such as `pack` takes batches too. An interruption leaves the loader's position where it was.
class Interrupter {
public:
    /// The longest that a waiting thread goes without a check.
    static constexpr std::chrono::milliseconds interval{50};

    Interrupter() : outer_(std::exchange(innermost, this)) {}
    Interrupter(const Interrupter&) = delete;
    Interrupter& operator=(const Interrupter&) = delete;
    virtual ~Interrupter() { innermost = outer_; }

    /// It is null if this thread has none.
    static Interrupter* of_this_thread() { return innermost; }

    /// Throws to interrupt the thread. No lock is held.
    virtual void check() = 0;

private:
    static inline thread_local Interrupter* innermost = nullptr;

    Interrupter* outer_;
};

/// On a loader's worker, this says whether that loader is being destroyed, so a slow dataset can give up its batch. On
/// any other thread it is null.
inline thread_local const std::atomic<bool>* own_loader_is_stopping = nullptr;

} // namespace tensorloader::detail
