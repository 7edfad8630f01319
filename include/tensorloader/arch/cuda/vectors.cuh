// Loads and stores of several neighbouring elements with one instruction.
#pragma once

#include <tensorloader/core/dtype.hpp>

#include <cuda_runtime.h>

#include <cstddef>

namespace tensorloader::detail::cuda {

template <Element T, unsigned Count> struct alignas(sizeof(T) * Count) Vector { T lanes[Count]; };

/// The address must be in device memory, and aligned to the whole vector.
template <Element T, unsigned Count> __device__ Vector<T, Count> load_vector(const std::byte* address) {
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(address)); // The compiler cannot tell, because the address was itself read from memory.
#endif
    return *reinterpret_cast<const Vector<T, Count>*>(address);
}

template <Element T> __device__ T load_element(const std::byte* address) { return load_vector<T, 1>(address).lanes[0]; }

template <Element T, unsigned Count> __device__ void store_vector(std::byte* address, const Vector<T, Count>& vector) {
    *reinterpret_cast<Vector<T, Count>*>(address) = vector;
}

} // namespace tensorloader::detail::cuda
