// Ways for a kernel to make one output element from a stored one. Each has `make`, which gives the element as the
// unsigned integer `Bits`. Rows on the device are aligned to their elements.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/transform/plan.hpp>

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cmath>

namespace tensorloader::detail::cuda {

/// A channel's coefficients in both precisions, and its padding in the output type.
struct Channel {
    double a, b;
    float narrow_a, narrow_b;
    std::uint64_t fill;
};

/// What decides the arithmetic of a plan.
struct Rules {
    DType from, to;
    bool arithmetic, wide, one_hot;
};

template <class T> __device__ T stored(const std::byte* row, unsigned element) {
    return reinterpret_cast<const T*>(row)[element];
}

/// Keeps the bits.
template <class Unsigned> struct Keep {
    using Bits = Unsigned;
    __device__ static Bits make(const Rules&, const std::byte* row, unsigned element, unsigned, const Channel&) {
        return stored<Bits>(row, element);
    }
};

/// The common pairs: bytes or floats, to floats or halves, in f32. A direct conversion has the identity's coefficients.
template <class From, class To> struct Affine {
    using Bits = std::conditional_t<sizeof(To) == 4, std::uint32_t, std::uint16_t>;
    __device__ static Bits make(const Rules&, const std::byte* row, unsigned element, unsigned,
                                const Channel& channel) {
        const float value = fmaf(static_cast<float>(stored<From>(row, element)), channel.narrow_a, channel.narrow_b);
        const bool nan = std::same_as<From, float> && is_nan(value);
        if constexpr (std::same_as<To, float16>)
            return nan ? 0x7e00 : static_cast<__half_raw>(__float2half_rn(value)).x;
        else if constexpr (std::same_as<To, bfloat16>)
            return nan ? 0x7fc0 : static_cast<__nv_bfloat16_raw>(__float2bfloat16_rn(value)).x;
        else
            return nan ? 0x7fc00000U : bits_as<Bits>(value);
    }
};

/// The bits of `value` as the type `to`.
template <class From> TENSORLOADER_HOST_DEVICE std::uint64_t convert_to_bits(DType to, From value) {
    switch (to) {
    case DType::u8: return convert<std::uint8_t>(value);
    case DType::i8: return static_cast<std::uint8_t>(convert<std::int8_t>(value));
    case DType::u16: return convert<std::uint16_t>(value);
    case DType::i16: return static_cast<std::uint16_t>(convert<std::int16_t>(value));
    case DType::u32: return convert<std::uint32_t>(value);
    case DType::i32: return static_cast<std::uint32_t>(convert<std::int32_t>(value));
    case DType::u64: return convert<std::uint64_t>(value);
    case DType::i64: return static_cast<std::uint64_t>(convert<std::int64_t>(value));
    case DType::f16: return convert<float16>(value).bits;
    case DType::bf16: return convert<bfloat16>(value).bits;
    case DType::f32: return bits_as<std::uint32_t>(convert<float>(value));
    default: return bits_as<std::uint64_t>(convert<double>(value));
    }
}

__device__ inline double stored_as_double(DType type, const std::byte* row, unsigned element) {
    switch (type) {
    case DType::u8: return stored<std::uint8_t>(row, element);
    case DType::i8: return stored<std::int8_t>(row, element);
    case DType::u16: return stored<std::uint16_t>(row, element);
    case DType::i16: return stored<std::int16_t>(row, element);
    case DType::u32: return stored<std::uint32_t>(row, element);
    case DType::i32: return stored<std::int32_t>(row, element);
    case DType::u64: return static_cast<double>(stored<std::uint64_t>(row, element));
    case DType::i64: return static_cast<double>(stored<std::int64_t>(row, element));
    case DType::f16: return stored<float16>(row, element);
    case DType::bf16: return stored<bfloat16>(row, element);
    case DType::f32: return stored<float>(row, element);
    default: return stored<double>(row, element);
    }
}

/// One function for every other pair of types. All threads take the same branches.
__device__ inline __attribute__((noinline)) std::uint64_t
general_element(Rules rules, const std::byte* row, unsigned element, unsigned channel_number, const Channel& channel) {
    if (!rules.arithmetic && !rules.one_hot) { // A double cannot carry these.
        if (rules.from == DType::i64) return convert_to_bits(rules.to, stored<std::int64_t>(row, element));
        if (rules.from == DType::u64) return convert_to_bits(rules.to, stored<std::uint64_t>(row, element));
    }
    double value = stored_as_double(rules.from, row, element);
    if (rules.one_hot) value = value == channel_number ? 1 : 0;
    if (rules.arithmetic)
        value = rules.wide ? fma(value, channel.a, channel.b)
                           : fmaf(static_cast<float>(value), channel.narrow_a, channel.narrow_b);
    return convert_to_bits(rules.to, value);
}

template <class Unsigned> struct General {
    using Bits = Unsigned;
    __device__ static Bits make(const Rules& rules, const std::byte* row, unsigned element, unsigned channel_number,
                                const Channel& channel) {
        return static_cast<Bits>(general_element(rules, row, element, channel_number, channel));
    }
};

} // namespace tensorloader::detail::cuda
