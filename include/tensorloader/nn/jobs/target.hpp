// A job is plain data that says what to compute. Most have a `count` and a call that makes one element, which loops
// and GPU kernels share; an architecture's math may run any job in a faster way of its own.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/nn/common.hpp>

#include <cstdint>

namespace tensorloader::nn::detail {

/// Where a result goes. The first gradient to reach a value replaces what was there, so nothing has to be cleared.
struct Target {
    float* data = nullptr; ///< Null if the result is not wanted.
    bool add = false;      ///< Whether the result is added to what is there.

    TENSORLOADER_HOST_DEVICE void put(Index i, float value) const { data[i] = add ? data[i] + value : value; }
    Target from(Index first) const { return {data + first, add}; }
};

/// Splits the innermost coordinate off a flat index: returns index % extent, and leaves index / extent in `index`. It
/// divides in 32 bits, which a GPU does much faster.
TENSORLOADER_HOST_DEVICE inline Index peel(Index& index, Index extent) {
    const auto whole = static_cast<std::uint32_t>(index);
    const auto rest = whole / static_cast<std::uint32_t>(extent);
    index = rest;
    return whole - rest * extent;
}

} // namespace tensorloader::nn::detail
