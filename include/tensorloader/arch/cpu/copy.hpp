// Gathers rows unchanged. Short rows are common, and a call of memcpy for each would cost more than its copying, so
// there is a loop for each range of row lengths.
#pragma once

#include <tensorloader/arch/cpu/kernel.hpp>
#include <tensorloader/arch/cpu/prefetch.hpp>
#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/dataset/field_in_memory.hpp>

#include <cstddef>
#include <cstring>

namespace tensorloader::detail::cpu {

/// Copies the first `count` of `rows` to `output`, one directly after another.
using CopyRows = void (*)(const StoredRows& rows, Index count, Index row_bytes, std::byte* output);

/// Rows of at least this many bytes are long. Only they gain from vectors of more than 16 bytes.
inline constexpr Index shortest_long_row = 32;

/// An unaligned vector of 16 bytes. The struct keeps the attributes, which a template argument would lose.
struct Vector16 {
    using Type __attribute__((vector_size(16), aligned(1), may_alias)) = char;
    Type bytes;
};

/// Copies `Bytes` bytes with no loop and no call. `Vector` is the widest that the caller's instruction set has.
template <class Vector, Index Bytes> TENSORLOADER_INLINE void copy_bytes(const std::byte* from, std::byte* to) {
    if constexpr (Bytes < Index{sizeof(Vector)}) {
        std::memcpy(to, from, Bytes);
    } else {
#pragma GCC unroll 8
        for (Index at = 0; at < Bytes; at += sizeof(Vector))
            *reinterpret_cast<typename Vector::Type*>(to + at) =
                *reinterpret_cast<const typename Vector::Type*>(from + at);
    }
}

/// Copies rows of `Half` to 2 * `Half` bytes, each as its first and its last `Half` bytes, which may overlap. With no
/// inner loop a row takes few instructions, so the processor has many rows under way while it waits for memory.
template <class Vector, Index Half>
TENSORLOADER_INLINE void copy_in_halves(const StoredRows rows, Index count, Index row_bytes, std::byte* output) {
    constexpr bool is_long = Half >= shortest_long_row;
    constexpr bool fills_a_line = Half >= cache_line;
    constexpr bool often_crosses_lines = Half >= 8;
    constexpr Index distance = is_long ? most_rows_ahead / 2 : most_rows_ahead;
    const Index second_half = row_bytes - Half;
    for (Index row = 0; row < count; ++row) {
        const std::byte* from = rows[row];
        const std::byte* ahead = rows.ahead(row, distance);
        __builtin_prefetch(ahead);
        if (fills_a_line) __builtin_prefetch(ahead + row_bytes / 2);
        if (often_crosses_lines) __builtin_prefetch(ahead + row_bytes - 1);
        if (fills_a_line) prefetch_output_if_needed(output, 2 * Half);
        copy_bytes<Vector, Half>(from, output);
        // A short row is often a single element, which the first half has covered.
        if (is_long || second_half != 0) copy_bytes<Vector, Half>(from + second_half, output + second_half);
        output += row_bytes;
    }
}

/// Copies long rows. Those of more than two cache lines are copied a line's worth at a time, and the last piece may
/// overlap the one before it.
template <class Vector>
TENSORLOADER_INLINE void copy_in_vectors(const StoredRows rows, Index count, Index row_bytes, std::byte* output) {
    if (row_bytes <= cache_line) {
        copy_in_halves<Vector, cache_line / 2>(rows, count, row_bytes, output);
        return;
    }
    if (row_bytes <= 2 * cache_line) {
        copy_in_halves<Vector, cache_line>(rows, count, row_bytes, output);
        return;
    }
    const Index distance = prefetch_distance(row_bytes);
    const Index last_piece = row_bytes - cache_line;
    for (Index row = 0; row < count; ++row) {
        const std::byte* from = rows[row];
        const std::byte* ahead = rows.ahead(row, distance);
        for (Index at = 0; at < last_piece; at += cache_line) {
            __builtin_prefetch(ahead + at);
            prefetch_output_if_needed(output + at, cache_line);
            copy_bytes<Vector, cache_line>(from + at, output + at);
        }
        __builtin_prefetch(ahead + last_piece);
        __builtin_prefetch(ahead + row_bytes - 1);
        copy_bytes<Vector, cache_line>(from + last_piece, output + last_piece);
        output += row_bytes;
    }
}

template <Index Half> void copy_short_rows(const StoredRows& rows, Index count, Index row_bytes, std::byte* output) {
    copy_in_halves<Vector16, Half>(rows, count, row_bytes, output);
}

inline void copy_long_rows(const StoredRows& rows, Index count, Index row_bytes, std::byte* output) {
    copy_in_vectors<Vector16>(rows, count, row_bytes, output);
}

#ifdef TENSORLOADER_AVX2
struct Vector32 {
    using Type __attribute__((vector_size(32), aligned(1), may_alias)) = char;
    Type bytes;
};

TENSORLOADER_AVX2 inline void copy_long_rows_avx2(const StoredRows& rows, Index count, Index row_bytes,
                                                  std::byte* output) {
    copy_in_vectors<Vector32>(rows, count, row_bytes, output);
}
#endif

/// Returns the loop for rows of `row_bytes` bytes, which is at least 1.
inline CopyRows choose_copy(Index row_bytes, [[maybe_unused]] Isa isa) {
    if (row_bytes < 2) return copy_short_rows<1>;
    if (row_bytes < 4) return copy_short_rows<2>;
    if (row_bytes < 8) return copy_short_rows<4>;
    if (row_bytes < 16) return copy_short_rows<8>;
    if (row_bytes < shortest_long_row) return copy_short_rows<16>;
#ifdef TENSORLOADER_AVX2
    if (isa == Isa::avx2) return copy_long_rows_avx2;
#endif
    return copy_long_rows;
}

/// Runs a plan that changes nothing.
class CopyKernel final : public Kernel {
public:
    CopyKernel(Index row_bytes, Isa isa) : row_bytes_(row_bytes), copy_(choose_copy(row_bytes, isa)) {}
    void run(const FieldJob& job) const override { copy_(job.rows, job.rows.count, row_bytes_, job.output); }

private:
    Index row_bytes_;
    CopyRows copy_;
};

} // namespace tensorloader::detail::cpu
