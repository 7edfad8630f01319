// Notices a fork, after which the child has the parent's objects but none of its other threads.
#pragma once

#include <pthread.h>

#include <atomic>

namespace tensorloader::detail {

/// Tells, without a system call, whether this process is a forked child of the one that made the object.
class ForkDetector {
public:
    ForkDetector() {
        static std::atomic<unsigned> forks{0};
        [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
        forks_ = &forks;
        forks_at_start_ = forks;
    }

    bool forked() const { return forks_->load(std::memory_order_relaxed) != forks_at_start_; }

private:
    /// This is a pointer because each shared library may have a counter of its own.
    const std::atomic<unsigned>* forks_;
    unsigned forks_at_start_;
};

} // namespace tensorloader::detail
