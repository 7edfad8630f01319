// Warnings, for what is probably but not certainly a mistake. The result stays as it would be without one.
#pragma once

#include <tensorloader/core/error.hpp>

#include <functional>
#include <string_view>

namespace tensorloader {

/// Replaces the handler of the whole process, which by default writes a line to standard error. An empty one brings
/// that default back. A handler is called on the thread that called the library, and may throw to make the warning an
/// error.
void set_warning_handler(std::function<void(std::string_view)> handler);

namespace detail {

/// Gives the pieces, end to end, to the handler. A warning names the option that settles it. Call this once for each
/// cause in one call of the user's, on the user's thread and with no lock held.
void warn(std::initializer_list<Piece> pieces);

} // namespace detail
} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/core/warning.ipp>
#endif
