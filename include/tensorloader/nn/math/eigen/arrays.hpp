// Eigen's views of plain floats.
#pragma once

#include <tensorloader/loader/team.hpp>
#include <tensorloader/nn/common.hpp>
#include <tensorloader/nn/math/host_math.hpp>

#include <Eigen/Core>

namespace tensorloader::nn::detail::eigen {

namespace simd = Eigen::internal;

using In = Eigen::Map<const Eigen::ArrayXf>;
using Out = Eigen::Map<Eigen::ArrayXf>;

/// Enough for the widest packet.
inline constexpr std::size_t packet_alignment = 64;

/// How many elements of light work are worth handing to another thread. Each job scales it by its own cost.
inline constexpr Index grain = 16384;

template <class Values> void put(Target to, Index count, const Eigen::ArrayBase<Values>& values) {
    if (to.add)
        Out(to.data, count) += values;
    else
        Out(to.data, count) = values;
}

/// Whether these values have a NaN that Eigen's comparisons might turn into a number. That happens only under
/// -ffast-math, so other builds do not look.
inline bool may_lose_nan(const float* values, Index count) {
    if (__FINITE_MATH_ONLY__ == 0) return false;
    int found = 0;
    for (Index i = 0; i < count; ++i) found |= is_nan(values[i]) ? 1 : 0;
    return found != 0;
}

} // namespace tensorloader::nn::detail::eigen
