// A function of the user's that the whole process shares.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <type_traits>
#include <utility>

namespace tensorloader::detail {

template <class Argument>
requires std::is_copy_constructible_v<Argument>
class ProcessHandler {
public:
    using Function = std::function<void(Argument)>;

    /// It is null if there is none. It is shared so that a thread can go on calling it while another replaces it.
    std::shared_ptr<const Function> get() {
        const std::lock_guard lock(mutex_);
        return function_;
    }

    void set(Function function) {
        std::shared_ptr<const Function> replacement(function ? new Function(std::move(function)) : nullptr);
        // The old function is destroyed after the lock is released.
        const std::lock_guard lock(mutex_);
        function_.swap(replacement);
    }

private:
    std::mutex mutex_;
    std::shared_ptr<const Function> function_;
};

} // namespace tensorloader::detail
