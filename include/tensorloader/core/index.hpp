// The integer that counts and names samples.
#pragma once

#include <cstdint>

namespace tensorloader {

using Index = std::int64_t;

namespace detail {

/// The most samples in a dataset or an epoch, and the last epoch. The sum of two smaller values still fits an Index.
inline constexpr Index max_size = Index{1} << 62;

/// In bytes.
inline constexpr Index cache_line = 64;

constexpr Index divide_up(Index value, Index divisor) { return value / divisor + (value % divisor != 0 ? 1 : 0); }
constexpr Index round_up(Index value, Index multiple) { return divide_up(value, multiple) * multiple; }

} // namespace detail
} // namespace tensorloader
