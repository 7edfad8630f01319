// State that threads share, and that a forked child must not take over.
#pragma once

#include <tensorloader/core/system/fork_detector.hpp>

#include <atomic>
#include <memory>
#include <type_traits>

namespace tensorloader::detail {

/// A forked child gets a new value. The parent's is never touched there, not even to destroy it, because threads that
/// the child lacks may have been in the middle of changing it.
template <class T>
requires std::is_class_v<T>
class PerProcess {
public:
    PerProcess() = default;
    PerProcess(const PerProcess&) = delete;
    PerProcess& operator=(const PerProcess&) = delete;
    ~PerProcess() {
        const Held* last = held_;
        if (!last->fork.forked()) delete last;
    }

    T& get() {
        Held* current = held_;
        if (!current->fork.forked()) return current->value;
        auto fresh = std::make_unique<Held>();
        // If another thread was first, `current` becomes the one that it made.
        if (held_.compare_exchange_strong(current, fresh.get())) current = fresh.release();
        return current->value;
    }

    /// For destructors, which cannot allocate. It is null in a child that has not called `get`.
    T* get_if_made() {
        Held* current = held_;
        return current->fork.forked() ? nullptr : &current->value;
    }

private:
    struct Held {
        ForkDetector fork;
        T value;
    };

    std::atomic<Held*> held_ = new Held;
};

} // namespace tensorloader::detail
