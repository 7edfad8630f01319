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

} // namespace tensorloader::nn::detail::eigen
