// The interface of the code that runs one field's plan over a batch.
#pragma once

#include <tensorloader/arch/host_buffers.hpp>
#include <tensorloader/core/isa.hpp>

#include <algorithm>

namespace tensorloader::detail::cpu {

struct FieldJob {
    StoredRows rows;
    std::byte* output;
    Key key;
    Index first_position;

    Key sample_key(Index row) const { return derive(key, first_position + row); }
};

class Kernel {
public:
    virtual ~Kernel() = default;
    /// Throws if a stored row has no result.
    virtual void check(const BatchJob& /*job*/, const StoredRows& /*rows*/) const {}
    virtual void run(const FieldJob& job) const = 0;
};

inline constexpr Index most_rows_ahead = 32;

/// How many rows ahead to prefetch: about 2 KiB, which covers the latency of memory. Long rows get 0, and are left to
/// the processor's own prefetcher.
inline Index prefetch_distance(Index row_bytes) {
    if (row_bytes > 32768) return 0;
    return std::clamp<Index>(divide_up(2048, row_bytes + 1), 2, most_rows_ahead);
}

TENSORLOADER_INLINE void prefetch(const std::byte* bytes, Index count) {
    for (Index offset = 0; offset < count; offset += cache_line) __builtin_prefetch(bytes + offset);
    __builtin_prefetch(bytes + count - 1);
}

/// Fetches the output that lies some way past `bytes` at `to`. A batch seldom fits the core's own cache, and stores
/// that miss it wait for their lines nearly one by one.
TENSORLOADER_INLINE void prefetch_output(const std::byte* to, Index bytes) {
#pragma GCC unroll 4
    for (Index offset = 0; offset < bytes; offset += cache_line) __builtin_prefetch(to + 2048 + offset);
}

/// Calls `function` with an unsigned zero of `size` bytes.
template <class Function> auto visit_size(Index size, Function function) {
    if (size == 1) return function(std::uint8_t{});
    if (size == 2) return function(std::uint16_t{});
    if (size == 4) return function(std::uint32_t{});
    return function(std::uint64_t{});
}

} // namespace tensorloader::detail::cpu
