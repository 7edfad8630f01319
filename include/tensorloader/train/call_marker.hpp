// Lets a signal handler see that it has interrupted a call to a trainer, which may hold the trainer's locks.
#pragma once

#include <csignal>

namespace tensorloader::detail {

/// Marks this thread as inside such a call for as long as it lives.
class CallMarker {
public:
    CallMarker() { marked() = 1; }
    CallMarker(const CallMarker&) = delete;
    CallMarker& operator=(const CallMarker&) = delete;
    ~CallMarker() { marked() = before_; }

    static bool is_set() { return marked() != 0; }

private:
    static volatile std::sig_atomic_t& marked() {
        static thread_local volatile std::sig_atomic_t flag = 0;
        return flag;
    }

    std::sig_atomic_t before_ = marked();
};

} // namespace tensorloader::detail
