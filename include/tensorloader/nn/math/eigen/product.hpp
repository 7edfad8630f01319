// Matrix products, in blocks.
#pragma once

#include <tensorloader/nn/math/eigen/tile.hpp>

namespace tensorloader::nn::detail::eigen {

/// A task's block of the result, and the depth at which a panel still fits the first-level cache.
inline constexpr Index block_rows = 20 * tile_rows, block_columns = 64, block_depth = 256;

inline void multiply_block(const Operand& a, const Operand& b, Target c, float alpha, Index top, Index left_edge) {
    const Index columns = b.inner(), depth = a.inner(), height = std::min(block_rows, a.outer() - top);
    const Index a_down = a.transposed ? 1 : a.columns, a_across = a.transposed ? a.columns : 1;
    const Index b_down = b.transposed ? 1 : b.columns, b_across = b.transposed ? b.columns : 1;
    int row_offsets[block_rows], depth_offsets[block_depth];
    const std::span<const int> rows = steps(row_offsets, height, a_down),
                               depths = steps(depth_offsets, std::min(block_depth, depth), a_across);
    alignas(64) float panel[block_depth * panel_width];
    for (Index k = 0; k < depth; k += block_depth)
        for (Index j = left_edge; j < std::min(left_edge + block_columns, columns); j += panel_width) {
            const Index deep = std::min(block_depth, depth - k), width = std::min(panel_width, columns - j);
            const Target to{c.data + top * columns + j, c.add || k > 0};
            pack(b.data + k * b_down + j * b_across, b_down, b_across, deep, width, panel);
            multiply({a.data + top * a_down + k * a_across, rows, depths.first(deep)}, panel,
                     [=](Index i, Packet left, Packet right) {
                         alignas(64) float edge[panel_width];
                         put(width == panel_width ? to.from(i * columns) : Target{edge},
                             simd::pmul(left, simd::pset1<Packet>(alpha)),
                             simd::pmul(right, simd::pset1<Packet>(alpha)));
                         for (Index n = 0; width < panel_width && n < width; ++n) to.put(i * columns + n, edge[n]);
                     });
        }
}

inline void execute(Team& team, const Product& job) {
    const Index rows = job.a.outer(), columns = job.b.inner(), depth = job.a.inner();
    for (Index n = 0; depth == 0 && n < job.count; ++n) prepare_sum(job.c.from(n * job.c_step), rows * columns);
    if (rows * columns * depth == 0) return;
    const Index down = divide_up(rows, block_rows), across = divide_up(columns, block_columns);
    const Index cost = std::min(rows, block_rows) * std::min(columns, block_columns) * depth;
    team.for_pieces(job.count * down * across, divide_up(16 * grain, cost), [&](Index first, Index count) {
        for (Index block = first; block < first + count; ++block) {
            Index n = block;
            const Index left = peel(n, across) * block_columns, top = peel(n, down) * block_rows;
            multiply_block(job.a.at(n), job.b.at(n), job.c.from(n * job.c_step), job.alpha, top, left);
        }
    });
}

} // namespace tensorloader::nn::detail::eigen
