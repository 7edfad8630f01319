// How the kernel divides one stage's output among its threads.
//
// A thread makes a strip: one or four neighbouring elements in each of several lines. All the lines of a strip have the
// same columns, so a thread works out where those come from, and their coefficients, only once. Neighbouring threads
// have neighbouring strips, so a warp stores to neighbouring addresses.
//
// Where a stage crops, flips or transposes, the lines are those of an image. Otherwise a line is a whole row of the
// batch. The rows are taken in groups, and each group has as many blocks as its strips need.
#pragma once

#include <tensorloader/arch/cuda/divisor.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/transform/plan.hpp>

#include <algorithm>

namespace tensorloader::detail::cuda {

/// It is also the most rows in a group, because one thread finds each row.
inline constexpr unsigned threads_in_a_block = 128;

/// The elements across a wide strip, which one instruction stores. A narrow strip has one.
inline constexpr unsigned wide_strip = 4;

struct Tiling {
    bool has_image_lines = false;
    bool is_wide = false;
    unsigned line_elements = 0;
    Divisor strips_across{}; ///< In one line.
    Divisor line_step{};     ///< A strip has lines this far apart, so that many strips cover a column.
    Divisor planes{};        ///< The images of one channel each that an output row has, if it is planar, or else 1.
    unsigned rows_in_a_group = 1;
    unsigned strips_in_a_group = 0;
    Divisor blocks_in_a_group{};
    Divisor parts{}; ///< Each block is there this many times. It is 3 for a reflection, as ImageStrip explains.

    Index blocks(Index rows) const {
        return strips_in_a_group == 0 ? 0
                                      : divide_up(rows, rows_in_a_group) * blocks_in_a_group.value() * parts.value();
    }
};

/// Sets what the two kinds of line share. `may_be_wide` says whether the stage's types allow wide strips.
inline Tiling tiling_across(Index line_elements, bool may_be_wide) {
    Tiling tiling;
    tiling.line_elements = static_cast<unsigned>(line_elements);
    tiling.is_wide = may_be_wide && line_elements % wide_strip == 0;
    tiling.strips_across = Divisor(tiling.is_wide ? line_elements / wide_strip : line_elements);
    return tiling;
}

/// Longer strips share a thread's preparations among more stores, and shorter ones give a small batch more threads.
inline Index lines_in_a_strip(const Tiling& tiling) { return tiling.is_wide ? 32 : 64; }

inline void set_group(Tiling& tiling, Index rows, Index strips) {
    tiling.rows_in_a_group = static_cast<unsigned>(rows);
    tiling.strips_in_a_group = static_cast<unsigned>(strips);
    tiling.blocks_in_a_group = Divisor(divide_up(strips, threads_in_a_block));
}

/// For a stage that keeps each element in its place.
inline Tiling tile_rows(Index row_elements, bool may_be_wide) {
    if (row_elements == 0) return {};
    Tiling tiling = tiling_across(row_elements, may_be_wide);
    const Index across = tiling.strips_across.value();
    const Index rows_side_by_side = std::max<Index>(threads_in_a_block / across, 1);
    tiling.line_step = Divisor(rows_side_by_side);
    const Index rows = std::min<Index>(rows_side_by_side * lines_in_a_strip(tiling), threads_in_a_block);
    set_group(tiling, rows, rows_side_by_side * across);
    return tiling;
}

/// For a stage that rearranges an image.
inline Tiling tile_images(const Plan& plan, bool may_be_wide) {
    const Geometry& image = plan.geometry;
    Tiling tiling = tiling_across(image.planar ? image.width : image.width * image.channels, may_be_wide);
    tiling.has_image_lines = true;
    tiling.planes = Divisor(image.planar ? image.channels : 1);
    tiling.parts = Divisor(image.reflects ? 3 : 1);
    // The lines of a strip must have the same coefficients.
    const Index lines = plan.same_at_each_pixel() ? lines_in_a_strip(tiling) : 1;
    tiling.line_step = Divisor(divide_up(image.height, lines));
    const Index strips_in_a_row =
        Index{tiling.planes.value()} * tiling.line_step.value() * tiling.strips_across.value();
    const Index rows = std::max<Index>(threads_in_a_block / strips_in_a_row, 1);
    set_group(tiling, rows, rows * strips_in_a_row);
    return tiling;
}

} // namespace tensorloader::detail::cuda
