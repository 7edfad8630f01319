// The inner loops of the byte image kernel, which make the lines of one plane. avx2_image.hpp says how they are used.
#pragma once

#include <tensorloader/arch/cpu/avx2_lanes.hpp>
#include <tensorloader/arch/cpu/avx2_pick.hpp>
#include <tensorloader/arch/cpu/prefetch.hpp>
#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/core/isa.hpp>

#ifdef TENSORLOADER_AVX2

#include <immintrin.h>

#include <cstddef>

namespace tensorloader::detail::cpu::avx2 {

/// A plane is made in vertical strips of at most this many vectors, which bounds the picks that are on the stack.
inline constexpr Index strip_vectors = 128;
/// A strip of at most this many vectors is narrow, and is made in columns.
inline constexpr Index narrow_strip_vectors = 8;
/// A column is this many vectors wide, because the registers hold that many picks.
inline constexpr int column_vectors = 4;
/// A sample that is too long for a later one to be prefetched has its own rows of pixels prefetched, this many ahead.
inline constexpr Index pixel_rows_ahead = 4;

/// One plane of one sample: where its input and output are, and the vertical part of the sample's window. Line y is
/// made from the stored row of pixels `top` + y if y is in [begin, end), and is padding otherwise.
struct Plane {
    const std::byte* stored = nullptr;
    std::byte* output = nullptr;
    Index lines = 0;
    Index row_stride = 0; ///< The bytes from one row of stored pixels to the next.
    Index line_bytes = 0; ///< The size of an output line.
    Index top = 0;
    Index begin = 0;
    Index end = 0;
    const std::byte* ahead = nullptr; ///< The next byte to prefetch in a later sample. The loops advance it.
    Index ahead_stride = 0;           ///< How far it advances for each vector made, or 0 if the samples are too long.
    Index reflected_rows = 0; ///< If the padding is a reflection, the height of the stored image, and otherwise 0.

    const std::byte* reflected_row(Index y) const { return stored + reflected(top + y, reflected_rows) * row_stride; }
};

/// Pads a column of `N` vectors in each line from `line` up to `stop`. It advances `line` and `ahead`.
template <class To, int N>
TENSORLOADER_AVX2 TENSORLOADER_INLINE void pad_column(const Recipe* recipes, const Plane& plane, const std::byte* stop,
                                                      std::byte*& line, const std::byte*& ahead) {
    constexpr Index vector_bytes = lane_count * sizeof(To);
    const Index last_offset = recipes[N - 1].output_offset - recipes[0].output_offset;
    const Index line_bytes = plane.line_bytes;
    const Index ahead_stride = plane.ahead_stride * N;
    while (line < stop) {
        __builtin_prefetch(ahead);
        prefetch_output(line, N * vector_bytes);
#pragma GCC unroll 4
        for (int i = 0; i < N; ++i) {
            const Index offset = i == N - 1 ? last_offset : i * vector_bytes;
            store_lanes<To>(line + offset, _mm256_load_ps(recipes[i].fill));
        }
        line += line_bytes;
        ahead += ahead_stride;
    }
}

/// Makes a column of `N` vectors in each line from `line` up to `stop`, out of the stored rows from `row` on, which are
/// `row_stride` apart. It advances `line` and `ahead`.
template <class To, int N>
TENSORLOADER_AVX2 TENSORLOADER_INLINE void
convert_column(const Pick (&picks)[N], const Recipe* recipes, const Plane& plane, const std::byte* row,
               Index row_stride, const std::byte* stop, std::byte*& line, const std::byte*& ahead) {
    // Only a line's last vector can overlap the one before it, so the other offsets are constants.
    constexpr Index vector_bytes = lane_count * sizeof(To);
    const Index last_offset = recipes[N - 1].output_offset - recipes[0].output_offset;
    const Index line_bytes = plane.line_bytes;
    const Index ahead_stride = plane.ahead_stride * N;
    while (line < stop) {
        __builtin_prefetch(ahead);
        prefetch_output(line, N * vector_bytes);
        // This hides `row` from the optimiser. Otherwise g++ keeps a pointer for each load, and runs out of registers.
        asm("" : "+r"(row));
#pragma GCC unroll 4
        for (int i = 0; i < N; ++i) {
            const Index offset = i == N - 1 ? last_offset : i * vector_bytes;
            store_lanes<To>(line + offset, make_vector(row, picks[i]));
        }
        row += row_stride;
        line += line_bytes;
        ahead += ahead_stride;
    }
}

/// Goes down the plane and makes `N` neighbouring vectors of each line, with their picks in registers.
template <class To, int N>
TENSORLOADER_AVX2 TENSORLOADER_INLINE void make_column(const Placement& placement, const Recipe* recipes,
                                                       Plane& plane) {
    Pick picks[N];
#pragma GCC unroll 4
    for (int i = 0; i < N; ++i) picks[i] = placement.pick(recipes[i]);

    const std::byte* ahead = plane.ahead;
    std::byte* const first_line = plane.output + recipes[0].output_offset;
    std::byte* line = first_line;
    const std::byte* const data_begin = first_line + plane.begin * plane.line_bytes;
    const std::byte* const data_end = first_line + plane.end * plane.line_bytes;
    const std::byte* const end = first_line + plane.lines * plane.line_bytes;

    // The lines of a reflection go up the stored image.
    if (plane.reflected_rows == 0)
        pad_column<To, N>(recipes, plane, data_begin, line, ahead);
    else
        convert_column<To, N>(picks, recipes, plane, plane.reflected_row(0), -plane.row_stride, data_begin, line,
                              ahead);
    const std::byte* row = plane.stored + (plane.top + plane.begin) * plane.row_stride;
    convert_column<To, N>(picks, recipes, plane, row, plane.row_stride, data_end, line, ahead);
    if (plane.reflected_rows == 0)
        pad_column<To, N>(recipes, plane, end, line, ahead);
    else
        convert_column<To, N>(picks, recipes, plane, plane.reflected_row(plane.end), -plane.row_stride, end, line,
                              ahead);
    plane.ahead = ahead;
}

/// Makes the vectors that `count` recipes describe, in every line of a plane. `count` is at most `strip_vectors`.
using MakeStrip = void (*)(const Placement& placement, const Recipe* recipes, Index count, Plane& plane);

template <class To>
TENSORLOADER_AVX2 void make_strip(const Placement& placement, const Recipe* recipes, Index count, Plane& plane) {
    if (count <= narrow_strip_vectors) {
        for (; count >= column_vectors; count -= column_vectors) {
            make_column<To, column_vectors>(placement, recipes, plane);
            recipes += column_vectors;
        }
        for (; count > 0; --count) {
            make_column<To, 1>(placement, recipes, plane);
            ++recipes;
        }
        return;
    }

    // A wide strip is made line by line. Columns would scatter the stores, which costs more than reloading the picks.
    Pick picks[strip_vectors];
    for (Index i = 0; i < count; ++i) picks[i] = placement.pick(recipes[i]);
    const Plane local = plane; // No store can change a local copy, so its members stay in registers.
    const Index ahead_per_line = local.ahead_stride * count;
    for (Index y = 0; y < local.lines; ++y) {
        std::byte* line = local.output + y * local.line_bytes;
        for (Index offset = 0; offset < ahead_per_line; offset += cache_line) __builtin_prefetch(plane.ahead + offset);
        const bool is_window = y >= local.begin && y < local.end;
        if (!is_window && local.reflected_rows == 0) {
            for (Index i = 0; i < count; ++i)
                store_lanes<To>(line + recipes[i].output_offset, _mm256_load_ps(recipes[i].fill));
        } else {
            const std::byte* row =
                is_window ? local.stored + (local.top + y) * local.row_stride : local.reflected_row(y);
            if (local.ahead_stride == 0) {
                for (Index offset = 0; offset < local.row_stride; offset += cache_line)
                    __builtin_prefetch(row + pixel_rows_ahead * local.row_stride + offset);
            }
#pragma GCC unroll 2
            for (Index i = 0; i < count; ++i) {
                // Two vectors fill at most one cache line.
                if (i % 2 == 0) prefetch_output(line + recipes[i].output_offset, 1);
                store_lanes<To>(line + recipes[i].output_offset, make_vector(row, picks[i]));
            }
        }
        plane.ahead += ahead_per_line;
    }
}

} // namespace tensorloader::detail::cpu::avx2
#endif
