// A job is plain data that says what to compute. Most have a `count` and a call that makes one element, which loops
// and GPU kernels share; an architecture's math may run any job in a faster way of its own.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/nn/common.hpp>

#include <cmath>

namespace tensorloader::nn::detail {

/// Where a result goes. The first gradient to reach a value replaces what was there, so nothing has to be cleared.
struct Target {
    float* data = nullptr; ///< Null if the result is not wanted.
    bool add = false;

    TENSORLOADER_HOST_DEVICE void put(Index i, float value) const { data[i] = add ? data[i] + value : value; }
    Target from(Index first) const { return {data + first, add}; }
};

/// Takes the last digit off a number whose base there is `extent`. It divides in 32 bits, which a GPU does much faster.
TENSORLOADER_HOST_DEVICE inline Index peel(Index& number, Index extent) {
    const auto whole = static_cast<std::uint32_t>(number), rest = whole / static_cast<std::uint32_t>(extent);
    number = rest;
    return whole - rest * extent;
}

} // namespace tensorloader::nn::detail
