// Pooling, a plane at a time.
#pragma once

#include <tensorloader/nn/math/eigen/arrays.hpp>

#include <algorithm>

namespace tensorloader::nn::detail::eigen {

/// Max pooling in the usual case, 2 x 2 with a stride of 2 and no padding, for as many outputs of a row as `P` has
/// lanes.
template <class P> TENSORLOADER_INLINE void halve(const float* x, Index first, Index width, float* y, int* winners) {
    constexpr int count = simd::unpacket_traits<P>::size;
    P best = simd::pgather<float, P>(x + first, 2);
    P place = simd::pset1<P>(0);
#pragma GCC unroll 3
    for (const Index offset : {Index{1}, width, width + 1}) {
        const P value = simd::pgather<float, P>(x + first + offset, 2);
        // The best so far stays unless the value is larger, or is NaN.
        const P stays = simd::pandnot(simd::pcmp_eq(value, value), simd::pcmp_lt(best, value));
        best = simd::pselect(stays, best, value);
        place = simd::pselect(stays, place, simd::pset1<P>(static_cast<float>(offset)));
    }
    float places[count];
    simd::pstoreu(y, best);
    simd::pstoreu(places, place);
#pragma GCC unroll 4
    for (int k = 0; k < count; ++k) winners[k] = static_cast<int>(first) + 2 * k + static_cast<int>(places[k]);
}

using QuadPacket = simd::find_best_packet<float, 4>::type;
inline constexpr Index quad_lanes = simd::unpacket_traits<QuadPacket>::size;

inline void halve_plane(const SlidingWindow& window, const float* x, float* y, int* winners) {
    const Index width = window.columns.in;
    const Index columns = window.columns.out;
    for (Index row = 0; row < window.rows.out; ++row) {
        for (Index next = 0; next < columns; next += quad_lanes) {
            const Index column = std::min(next, columns - quad_lanes); // The last ones may overlap those before.
            halve<QuadPacket>(x, 2 * (row * width + column), width, y + column, winners + column);
        }
        y += columns;
        winners += columns;
    }
}

/// Whether this axis of a window is the usual case.
inline bool halves(const Slide& slide) {
    constexpr Index exact_in_float = Index{1} << 24; // `halve` keeps a winner's offset in a float.
    return slide.kernel == 2 && slide.stride == 2 && slide.dilation == 1 && slide.before == 0 &&
           2 * slide.out <= slide.in && slide.in < exact_in_float;
}

inline void execute(Team& team, const Pool& job) {
    const Index inputs = job.window.inputs();
    const Index outputs = job.window.outputs();
    const bool usual = job.kind == Pool::Kind::max && halves(job.window.rows) && halves(job.window.columns) &&
                       job.window.columns.out >= quad_lanes;
    team.for_pieces(job.count / outputs, divide_up(grain, outputs), [&](Index first, Index planes) {
        for (Index plane = first; plane < first + planes; ++plane)
            if (usual && !may_lose_nan(job.x + plane * inputs, inputs))
                halve_plane(job.window, job.x + plane * inputs, job.y + plane * outputs, job.winners + plane * outputs);
            else
                for (Index i = 0; i < outputs; ++i) job(plane * outputs + i);
    });
}

/// Each output scatters to its inputs, which is less work than gathering.
inline void execute(Team& team, const PoolBack& job) {
    const Slide& rows = job.window.rows;
    const Slide& columns = job.window.columns;
    const Index inputs = job.window.inputs();
    const Index outputs = job.window.outputs();
    const auto spread = [&](Index row, Index column, float value, float* dx) {
        const Range down = rows.taps(row);
        const Range across = columns.taps(column);
        for (Index r = down.first; r < down.end; ++r)
            for (Index c = across.first; c < across.end; ++c)
                dx[rows.source(row, r) * columns.in + columns.source(column, c)] += value;
    };
    team.for_pieces(job.count / inputs, divide_up(grain, outputs), [&](Index first, Index planes) {
        for (Index plane = first; plane < first + planes; ++plane) {
            const Target dx = job.dx.from(plane * inputs);
            const float* dy = job.dy + plane * outputs;
            prepare_sum(dx, inputs);
            if (job.kind == Pool::Kind::max) {
                const int* winners = job.winners + plane * outputs;
                for (Index i = 0; i < outputs; ++i)
                    if (winners[i] >= 0) dx.data[winners[i]] += dy[i];
            } else {
                for (Index row = 0; row < rows.out; ++row)
                    for (Index column = 0; column < columns.out; ++column)
                        spread(row, column, dy[row * columns.out + column] / job.divisor(row, column), dx.data);
            }
        }
    });
}

} // namespace tensorloader::nn::detail::eigen
