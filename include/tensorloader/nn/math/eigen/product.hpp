// Matrix products, in blocks.
#pragma once

#include <tensorloader/nn/math/eigen/tile.hpp>

#include <algorithm>
#include <span>

namespace tensorloader::nn::detail::eigen {

/// One task makes a block of the result that has this size.
inline constexpr Index block_rows = 20 * tile_rows;
inline constexpr Index block_columns = 64;
/// A panel of this depth still fits the first-level cache.
inline constexpr Index block_depth = 256;

/// Makes the block of c = alpha * a * b that starts at row `top` and column `left_edge`.
inline void multiply_block(const Operand& a, const Operand& b, Target c, float alpha, Index top, Index left_edge) {
    const Index columns = b.used_columns();
    const Index depth = a.used_columns();
    const Index height = std::min(block_rows, a.used_rows() - top);
    const Index a_down = a.transposed ? 1 : a.columns;
    const Index a_across = a.transposed ? a.columns : 1;
    const Index b_down = b.transposed ? 1 : b.columns;
    const Index b_across = b.transposed ? b.columns : 1;
    int row_offsets[block_rows];
    int depth_offsets[block_depth];
    const std::span<const int> rows = strided_offsets(row_offsets, height, a_down);
    const std::span<const int> depths = strided_offsets(depth_offsets, std::min(block_depth, depth), a_across);
    alignas(packet_alignment) float panel[block_depth * panel_width];
    for (Index k = 0; k < depth; k += block_depth)
        for (Index j = left_edge; j < std::min(left_edge + block_columns, columns); j += panel_width) {
            const Index deep = std::min(block_depth, depth - k);
            const Index width = std::min(panel_width, columns - j);
            const Target to{c.data + top * columns + j, c.add || k > 0};
            pack(b.data + k * b_down + j * b_across, b_down, b_across, deep, width, panel);
            multiply({a.data + top * a_down + k * a_across, rows, depths.first(deep)}, panel,
                     [=](Index i, Packet left, Packet right) {
                         // A panel that is not full goes through `edge`, so that nothing is written past the row.
                         alignas(packet_alignment) float edge[panel_width];
                         put(width == panel_width ? to.from(i * columns) : Target{edge},
                             simd::pmul(left, simd::pset1<Packet>(alpha)),
                             simd::pmul(right, simd::pset1<Packet>(alpha)));
                         for (Index n = 0; width < panel_width && n < width; ++n) to.put(i * columns + n, edge[n]);
                     });
        }
}

inline void execute(Team& team, const Product& job) {
    const Index rows = job.a.used_rows();
    const Index columns = job.b.used_columns();
    const Index depth = job.a.used_columns();
    if (depth == 0)
        for (Index n = 0; n < job.count; ++n) prepare_sum(job.c.from(n * job.c_stride), rows * columns);
    if (rows * columns * depth == 0) return;
    const Index down = divide_up(rows, block_rows);
    const Index across = divide_up(columns, block_columns);
    const Index cost = std::min(rows, block_rows) * std::min(columns, block_columns) * depth;
    team.for_pieces(job.count * down * across, divide_up(16 * grain, cost), [&](Index first, Index count) {
        for (Index block = first; block < first + count; ++block) {
            Index n = block;
            const Index left = peel(n, across) * block_columns;
            const Index top = peel(n, down) * block_rows;
            multiply_block(job.a.at(n), job.b.at(n), job.c.from(n * job.c_stride), job.alpha, top, left);
        }
    });
}

} // namespace tensorloader::nn::detail::eigen
