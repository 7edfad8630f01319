// The one kernel behind products and convolutions, on Eigen's SIMD packets. Eigen's own product copies both operands,
// which costs as much as the arithmetic at a small net's sizes, and it allocates. This reads one operand where it lies,
// through tables of offsets, so a convolution needs no unfolded image.
#pragma once

#include <tensorloader/nn/math/eigen/arrays.hpp>

#include <algorithm>
#include <span>

namespace tensorloader::nn::detail::eigen {

using Packet = simd::packet_traits<float>::type;
inline constexpr Index lanes = simd::packet_traits<float>::size;

/// A panel is an aligned copy of some columns of the right operand, as [depth, panel_width].
inline constexpr Index panel_width = 2 * lanes;
/// The rows that are summed at once. Their twelve packets, two of the panel and one more fill 16 registers.
inline constexpr Index tile_rows = 6;

/// A matrix whose element (i, k) is data[rows[i] + depths[k]].
struct Gathered {
    const float* data;
    std::span<const int> rows;
    std::span<const int> depths;
};

/// Calls `store(i, left, right)` with the two packets of each row of a * panel.
template <class Store> void multiply(const Gathered& a, const float* panel, Store store) {
    const Index count = std::ssize(a.rows);
    for (Index first = 0; first < count; first += tile_rows) {
        const float* rows[tile_rows];
        Packet left[tile_rows];
        Packet right[tile_rows];
#pragma GCC unroll 6
        for (Index i = 0; i < tile_rows; ++i) {
            // Past the end, the last row is computed again, and is not stored.
            rows[i] = a.data + a.rows[std::min(first + i, count - 1)];
            asm("" : "+r"(rows[i])); // Otherwise g++ adds the base anew in each round of the loop below.
            left[i] = simd::pset1<Packet>(0);
            right[i] = simd::pset1<Packet>(0);
        }
        const float* next = panel;
        for (const Index depth : a.depths) {
            const Packet b0 = simd::pload<Packet>(next);
            const Packet b1 = simd::pload<Packet>(next + lanes);
            next += panel_width;
#pragma GCC unroll 6
            for (Index i = 0; i < tile_rows; ++i) {
                const Packet x = simd::pload1<Packet>(rows[i] + depth);
                left[i] = simd::pmadd(x, b0, left[i]);
                right[i] = simd::pmadd(x, b1, right[i]);
            }
        }
#pragma GCC unroll 6
        for (Index i = 0; i < tile_rows; ++i)
            if (first + i < count) store(first + i, left[i], right[i]);
    }
}

TENSORLOADER_INLINE void put(Target to, const Packet& values) {
    simd::pstoreu(to.data, to.add ? simd::padd(simd::ploadu<Packet>(to.data), values) : values);
}

TENSORLOADER_INLINE void put(Target to, const Packet& left, const Packet& right) {
    put(to, left);
    put(to.from(lanes), right);
}

/// to[j * to_stride + i] = from[i * from_stride + j]
template <bool Add>
void transpose(const float* from, Index from_stride, Index rows, Index columns, float* to, Index to_stride) {
    const Index whole_rows = rows / lanes * lanes;
    const Index whole_columns = columns / lanes * lanes;
    for (Index i = 0; i < whole_rows; i += lanes)
        for (Index j = 0; j < whole_columns; j += lanes) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"
            simd::PacketBlock<Packet, lanes> block;
#pragma GCC diagnostic pop
#pragma GCC unroll 16
            for (Index k = 0; k < lanes; ++k) block.packet[k] = simd::ploadu<Packet>(from + (i + k) * from_stride + j);
            simd::ptranspose(block);
#pragma GCC unroll 16
            for (Index k = 0; k < lanes; ++k) put({to + (j + k) * to_stride + i, Add}, block.packet[k]);
        }
    // The edges that do not fill a square of packets are copied one element at a time.
    for (Index i = whole_columns == columns ? whole_rows : 0; i < rows; ++i)
        for (Index j = i < whole_rows ? whole_columns : 0; j < columns; ++j)
            Target{to, Add}.put(j * to_stride + i, from[i * from_stride + j]);
}

inline void transpose(const float* from, Index from_stride, Index rows, Index columns, Target to, Index to_stride) {
    if (to.add)
        transpose<true>(from, from_stride, rows, columns, to.data, to_stride);
    else
        transpose<false>(from, from_stride, rows, columns, to.data, to_stride);
}

/// panel(k, j) = from[k * down + j * across] for j below `width`, and 0 beyond.
__attribute__((noinline)) inline void pack(const float* from, Index down, Index across, Index depth, Index width,
                                           float* panel) {
    if (width < panel_width) std::fill_n(panel, depth * panel_width, 0.F);
    if (down == 1) {
        transpose(from, across, width, depth, {panel}, panel_width);
        return;
    }
    for (Index k = 0; k < depth; ++k) {
        if (across == 1 && width == panel_width)
            put({panel}, simd::ploadu<Packet>(from), simd::ploadu<Packet>(from + lanes));
        else
            for (Index j = 0; j < width; ++j) panel[j] = from[j * across];
        from += down;
        panel += panel_width;
    }
}

/// Fills `room` with 0, stride, 2 * stride and so on.
inline std::span<const int> strided_offsets(int* room, Index count, Index stride) {
    for (Index i = 0; i < count; ++i) room[i] = static_cast<int>(i * stride);
    return {room, static_cast<std::size_t>(count)};
}

} // namespace tensorloader::nn::detail::eigen
