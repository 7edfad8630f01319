// Defines the entry points of warning.hpp.
#pragma once

#include <tensorloader/core/warning.hpp>

#include <cstdio>
#include <memory>
#include <mutex>

namespace tensorloader {
namespace detail {

struct WarningHandler {
    std::mutex mutex;
    /// It is shared so that a thread can go on calling it while another thread replaces it.
    std::shared_ptr<const std::function<void(std::string_view)>> function;
};

inline WarningHandler& warning_handler() {
    static WarningHandler handler;
    return handler;
}

TENSORLOADER_COLD TENSORLOADER_ENTRY void warn(std::initializer_list<Piece> pieces) {
    const std::string message = printable(join(pieces));
    std::unique_lock lock(warning_handler().mutex);
    const auto function = warning_handler().function;
    lock.unlock();
    if (function)
        (*function)(message);
    else
        std::fprintf(stderr, "tensorloader: warning: %s\n", message.c_str());
}

} // namespace detail

TENSORLOADER_ENTRY void set_warning_handler(std::function<void(std::string_view)> handler) {
    using Function = std::function<void(std::string_view)>;
    std::shared_ptr<const Function> replacement(handler ? new Function(std::move(handler)) : nullptr);
    // The old handler is destroyed after the lock is released.
    const std::lock_guard lock(detail::warning_handler().mutex);
    detail::warning_handler().function.swap(replacement);
}

} // namespace tensorloader
