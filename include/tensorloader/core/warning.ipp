// Defines the entry points of warning.hpp.
#pragma once

#include <tensorloader/core/process_handler.hpp>
#include <tensorloader/core/warning.hpp>

#include <cstdio>
#include <utility>

namespace tensorloader {
namespace detail {

inline ProcessHandler<std::string_view>& warning_handler() {
    static ProcessHandler<std::string_view> handler;
    return handler;
}

TENSORLOADER_COLD TENSORLOADER_ENTRY void warn(std::initializer_list<Piece> pieces) {
    const std::string message = printable(join(pieces));
    const auto function = warning_handler().get();
    if (function)
        (*function)(message);
    else
        std::fprintf(stderr, "tensorloader: warning: %s\n", message.c_str());
}

} // namespace detail

TENSORLOADER_ENTRY void set_warning_handler(std::function<void(std::string_view)> handler) {
    detail::warning_handler().set(std::move(handler));
}

} // namespace tensorloader
