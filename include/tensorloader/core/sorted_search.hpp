// A search in a sorted list, for values that come in a random order.
#pragma once

#include <tensorloader/core/index.hpp>

#include <span>

namespace tensorloader::detail {

/// Returns the place of the last of `starts` that is at most `value`. They rise, and the first is at most `value`.
/// Unlike std::upper_bound it has no branch on the value, which the processor would guess wrongly half the time.
inline Index last_start_up_to(std::span<const Index> starts, Index value) {
    Index found = 0;
    Index left = std::ssize(starts);
    while (left > 1) {
        const Index half = left / 2;
        found += starts[found + half] <= value ? half : 0;
        left -= half;
    }
    return found;
}

} // namespace tensorloader::detail
