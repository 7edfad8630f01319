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
    /// How far a wide strip advances it for each vector made, or 0 if the samples are too long. A column has no
    /// register for this, and always advances it by one byte for each element.
    Index ahead_stride = 0;
    Index reflected_rows = 0; ///< If the padding is a reflection, the height of the stored image, and otherwise 0.

    const std::byte* reflected_row(Index y) const { return stored + reflected(top + y, reflected_rows) * row_stride; }
};

/// Makes `N` neighbouring vectors in each line of a plane, with their picks in registers.
///
/// The loop's speed is set by its loads. Each prefetch counts as one, and so does each value that has no register. A
/// `Lean` column has three loads a line fewer, because it does not prefetch its output and its offsets are constants.
/// It is only for lines of whole vectors, where the last does not overlap the one before it.
template <class To, int N, bool Lean> class Column {
public:
    TENSORLOADER_AVX2 static void make(const Pick* picks, const Recipe* recipes, Plane& plane) {
        Column column(picks, recipes, plane);
        std::byte* const first_line = column.line_;
        const std::byte* const data_begin = first_line + plane.begin * plane.line_bytes;
        const std::byte* const data_end = first_line + plane.end * plane.line_bytes;
        const std::byte* const end = first_line + plane.lines * plane.line_bytes;

        // The lines of a reflection go up the stored image.
        if (plane.reflected_rows == 0)
            column.pad(recipes, data_begin);
        else
            column.convert(plane.reflected_row(0), -plane.row_stride, data_begin);
        column.convert(plane.stored + (plane.top + plane.begin) * plane.row_stride, plane.row_stride, data_end);
        if (plane.reflected_rows == 0)
            column.pad(recipes, end);
        else
            column.convert(plane.reflected_row(plane.end), -plane.row_stride, end);
        plane.ahead = column.ahead_;
    }

private:
    static constexpr Index vector_bytes = lane_count * sizeof(To);

    TENSORLOADER_AVX2 TENSORLOADER_INLINE Column(const Pick* picks, const Recipe* recipes, const Plane& plane)
        : line_(plane.output + recipes[0].output_offset), ahead_(plane.ahead), line_bytes_(plane.line_bytes),
          last_offset_(recipes[N - 1].output_offset - recipes[0].output_offset) {
#pragma GCC unroll 4
        for (int i = 0; i < N; ++i) {
            picks_[i] = picks[i];
            picks_[i].take_coefficients(recipes[i]);
        }
    }

    /// Pads the lines up to `stop`.
    TENSORLOADER_AVX2 TENSORLOADER_INLINE void pad(const Recipe* recipes, const std::byte* stop) {
        while (line_ < stop) {
#pragma GCC unroll 4
            for (int i = 0; i < N; ++i) store_lanes<To>(place_of(i), _mm256_load_ps(recipes[i].fill));
            go_to_next_line();
        }
    }

    /// Makes the lines up to `stop` out of the stored rows from `row` on, which are `row_stride` apart.
    TENSORLOADER_AVX2 TENSORLOADER_INLINE void convert(const std::byte* row, Index row_stride, const std::byte* stop) {
        while (line_ < stop) {
            // This hides `row` from the optimiser, which would keep a pointer for each load and run out of registers.
            asm("" : "+r"(row));
#pragma GCC unroll 4
            for (int i = 0; i < N; ++i) store_lanes<To>(place_of(i), make_vector(row, picks_[i]));
            row += row_stride;
            go_to_next_line();
        }
    }

    /// Only a line's last vector can overlap the one before it, so the other offsets are constants.
    TENSORLOADER_INLINE std::byte* place_of(int vector) const {
        return line_ + (Lean || vector < N - 1 ? vector * vector_bytes : last_offset_);
    }

    TENSORLOADER_INLINE void go_to_next_line() {
        __builtin_prefetch(ahead_);
        if (!Lean) prefetch_output(line_, N * vector_bytes);
        line_ += line_bytes_;
        ahead_ += N * lane_count;
    }

    Pick picks_[N];
    std::byte* line_; ///< Where the column is in the next line to be made.
    const std::byte* ahead_;
    Index line_bytes_;
    Index last_offset_;
};

/// Makes `count` vectors in each line of a plane, line by line. That is for a strip that is not narrow, where columns
/// would scatter the stores, which costs more than reloading the picks.
template <class To>
TENSORLOADER_AVX2 void make_wide_strip(Pick* picks, const Recipe* recipes, Index count, Plane& plane) {
    for (Index i = 0; i < count; ++i) picks[i].take_coefficients(recipes[i]);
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

/// The loops for one plan.
class StripMaker {
public:
    /// `line_length` counts the elements of an output line.
    TENSORLOADER_COLD StripMaker(DType output, Index line_length) {
        const bool is_lean = !output_needs_prefetching && line_length % lane_count == 0;
        visit_storable(output, [&]<class To>(To) {
            make_column_ = is_lean ? Column<To, column_vectors, true>::make : Column<To, column_vectors, false>::make;
            make_single_column_ = Column<To, 1, false>::make;
            make_wide_strip_ = make_wide_strip<To>;
        });
    }

    /// Makes the vectors that `count` recipes describe, in every line of a plane. Their picks have been aimed.
    TENSORLOADER_INLINE void make(Pick* picks, const Recipe* recipes, Index count, Plane& plane) const {
        if (count > narrow_strip_vectors) {
            make_wide_strip_(picks, recipes, count, plane);
            return;
        }
        Index done = 0;
        for (; done + column_vectors <= count; done += column_vectors)
            make_column_(picks + done, recipes + done, plane);
        for (; done < count; ++done) make_single_column_(picks + done, recipes + done, plane);
    }

private:
    void (*make_column_)(const Pick*, const Recipe*, Plane&) = nullptr;
    void (*make_single_column_)(const Pick*, const Recipe*, Plane&) = nullptr;
    void (*make_wide_strip_)(Pick*, const Recipe*, Index, Plane&) = nullptr;
};

} // namespace tensorloader::detail::cpu::avx2
#endif
