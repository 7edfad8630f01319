// Makes an element of any plan, looking at the types at run time. All of a block's threads take the same branches.
#pragma once

#include <tensorloader/arch/cuda/tasks.hpp>
#include <tensorloader/arch/cuda/vectors.cuh>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/half.hpp>

#include <cuda_runtime.h>

#include <cmath>
#include <cstddef>
#include <cstdint>

namespace tensorloader::detail::cuda {

__device__ inline double load_as_double(DType type, const std::byte* address) {
    switch (type) {
    case DType::u8: return load_element<std::uint8_t>(address);
    case DType::i8: return load_element<std::int8_t>(address);
    case DType::u16: return load_element<std::uint16_t>(address);
    case DType::i16: return load_element<std::int16_t>(address);
    case DType::u32: return load_element<std::uint32_t>(address);
    case DType::i32: return load_element<std::int32_t>(address);
    case DType::u64: return static_cast<double>(load_element<std::uint64_t>(address));
    case DType::i64: return static_cast<double>(load_element<std::int64_t>(address));
    case DType::f16: return load_element<float16>(address);
    case DType::bf16: return load_element<bfloat16>(address);
    case DType::f32: return load_element<float>(address);
    default: return load_element<double>(address);
    }
}

/// Returns the bits of the output element. `channel` is its class, if the plan has `one_hot`.
__device__ inline std::uint64_t general_element(const ElementRules& rules, const std::byte* stored, unsigned channel,
                                                const DeviceCoefficients& coefficients) {
    // A double cannot hold every 64-bit integer, so a direct conversion of one must not go through it.
    if (!rules.arithmetic && !rules.one_hot) {
        if (rules.from == DType::i64) return convert_to_bits(rules.to, load_element<std::int64_t>(stored));
        if (rules.from == DType::u64) return convert_to_bits(rules.to, load_element<std::uint64_t>(stored));
    }
    double value = load_as_double(rules.from, stored);
    if (rules.one_hot) value = value == channel ? 1 : 0;
    if (rules.arithmetic)
        value = rules.wide ? fma(value, coefficients.a, coefficients.b)
                           : fmaf(static_cast<float>(value), coefficients.narrow_a, coefficients.narrow_b);
    return convert_to_bits(rules.to, value);
}

/// Stores the low `bytes` bytes of `bits`.
__device__ inline void store_bits(std::byte* address, unsigned bytes, std::uint64_t bits) {
    if (bytes == 4)
        *reinterpret_cast<std::uint32_t*>(address) = static_cast<std::uint32_t>(bits);
    else if (bytes == 8)
        *reinterpret_cast<std::uint64_t*>(address) = bits;
    else if (bytes == 2)
        *reinterpret_cast<std::uint16_t*>(address) = static_cast<std::uint16_t>(bits);
    else
        *reinterpret_cast<std::uint8_t*>(address) = static_cast<std::uint8_t>(bits);
}

} // namespace tensorloader::detail::cuda
