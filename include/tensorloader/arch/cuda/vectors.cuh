// Loads and stores of several neighbouring elements with one instruction.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/half.hpp>

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

namespace tensorloader::detail::cuda {

template <Element T, unsigned Count> struct alignas(sizeof(T) * Count) Vector { T lanes[Count]; };

/// Reads memory that no thread of this launch writes. Saying so lets a thread start its next loads before its last
/// stores. The address must be aligned to the whole vector.
template <Element T, unsigned Count> __device__ Vector<T, Count> load_vector(const std::byte* address) {
    using Result = Vector<T, Count>;
    if constexpr (sizeof(Result) == 1)
        return bits_as<Result>(__ldg(reinterpret_cast<const std::uint8_t*>(address)));
    else if constexpr (sizeof(Result) == 2)
        return bits_as<Result>(__ldg(reinterpret_cast<const std::uint16_t*>(address)));
    else if constexpr (sizeof(Result) == 4)
        return bits_as<Result>(__ldg(reinterpret_cast<const std::uint32_t*>(address)));
    else if constexpr (sizeof(Result) == 8)
        return bits_as<Result>(__ldg(reinterpret_cast<const uint2*>(address)));
    else
        return bits_as<Result>(__ldg(reinterpret_cast<const uint4*>(address)));
}

template <Element T> __device__ T load_element(const std::byte* address) { return load_vector<T, 1>(address).lanes[0]; }

template <Element T, unsigned Count> __device__ void store_vector(std::byte* address, const Vector<T, Count>& vector) {
    *reinterpret_cast<Vector<T, Count>*>(address) = vector;
}

} // namespace tensorloader::detail::cuda
