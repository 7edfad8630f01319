// How far ahead the kernels prefetch. The processor cannot guess where the next shuffled row lies, so they tell it.
// A prefetch never faults, so its address may lie past the end of an array.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/isa.hpp>

#include <algorithm>
#include <cstddef>

namespace tensorloader::detail::cpu {

/// A kernel takes about as long over this many stored bytes as the memory of a virtual machine takes to answer.
inline constexpr Index stored_bytes_ahead = 6144;
/// The same for memory that is read or written in order.
inline constexpr Index bytes_ahead = 2048;
inline constexpr Index fewest_rows_ahead = 2;
inline constexpr Index most_rows_ahead = 128;
/// Rows of more bytes than this are left to the processor's own prefetcher.
inline constexpr Index longest_prefetched_row = 32768;

/// How many rows ahead of the current one to prefetch. It is 0 for rows that are too long for that.
inline Index prefetch_distance(Index row_bytes) {
    if (row_bytes > longest_prefetched_row) return 0;
    return std::clamp<Index>(divide_up(stored_bytes_ahead, row_bytes + 1), fewest_rows_ahead, most_rows_ahead);
}

/// Fetches every cache line that the `count` bytes touch, however they are aligned.
TENSORLOADER_INLINE void prefetch(const std::byte* bytes, Index count) {
    for (Index offset = 0; offset < count; offset += cache_line) __builtin_prefetch(bytes + offset);
    __builtin_prefetch(bytes + count - 1);
}

/// A kernel that is about to write `bytes` bytes at `to` calls this to fetch as many that it will write a little later.
/// A batch seldom fits the core's own cache, and stores that miss it wait for their lines nearly one by one.
TENSORLOADER_INLINE void prefetch_output(const std::byte* to, Index bytes) {
#pragma GCC unroll 4
    for (Index offset = 0; offset < bytes; offset += cache_line) __builtin_prefetch(to + bytes_ahead + offset);
}

/// Some processors fetch the lines of a stream of stores early enough by themselves, and are faster when left alone.
inline const bool output_needs_prefetching = !streams_stores();

/// Calls `prefetch_output` on the processors that need it. It is for a kernel that does little but store, in order.
TENSORLOADER_INLINE void prefetch_output_if_needed(const std::byte* to, Index bytes) {
    if (output_needs_prefetching) prefetch_output(to, bytes);
}

} // namespace tensorloader::detail::cpu
