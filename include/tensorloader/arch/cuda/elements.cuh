// The ways for a kernel to make one output element from a stored one. Each is a "maker": a struct whose `make` returns
// the element as the unsigned integer `Bits`. A kernel is compiled for each maker.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/half.hpp>
#include <tensorloader/transform/plan.hpp>

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace tensorloader::detail::cuda {

/// A plan's Coefficients as a kernel reads them. An output is fma(x, a, b), in one of the two precisions.
struct DeviceCoefficients {
    double a;
    double b;
    float narrow_a;
    float narrow_b;
    std::uint64_t fill; ///< The value of crop padding, as bits of the output type.
};

/// What decides the arithmetic of a plan.
struct ElementRules {
    DType from;
    DType to;
    bool arithmetic; ///< Whether values go through the fma, or are converted directly.
    bool wide;       ///< Whether the fma is in f64, not f32.
    bool one_hot;
};

// Every backend gives these bits for a NaN.
inline constexpr std::uint16_t f16_nan_bits = 0x7e00;
inline constexpr std::uint16_t bf16_nan_bits = 0x7fc0;
inline constexpr std::uint32_t f32_nan_bits = 0x7fc00000U;

/// Rows on the device are aligned to their elements, so this can read one directly.
template <class T> __device__ T load(const std::byte* row, unsigned element) {
    return reinterpret_cast<const T*>(row)[element];
}

/// The maker for a plan that keeps each element's bits.
template <class Unsigned> struct CopyMaker {
    using Bits = Unsigned;

    __device__ static Bits make(const ElementRules& /*rules*/, const std::byte* row, unsigned element,
                                unsigned /*channel*/, const DeviceCoefficients& /*coefficients*/) {
        return load<Bits>(row, element);
    }
};

/// The maker for the common pairs of types: from u8 or f32, to f32, f16 or bf16. It computes in f32. A plan without
/// arithmetic uses it too, with coefficients that change nothing.
template <class From, class To> struct AffineMaker {
    using Bits = std::conditional_t<sizeof(To) == 4, std::uint32_t, std::uint16_t>;

    __device__ static Bits make(const ElementRules& /*rules*/, const std::byte* row, unsigned element,
                                unsigned /*channel*/, const DeviceCoefficients& coefficients) {
        const auto stored = static_cast<float>(load<From>(row, element));
        const float value = fmaf(stored, coefficients.narrow_a, coefficients.narrow_b);
        const bool nan = std::same_as<From, float> && is_nan(value);
        if constexpr (std::same_as<To, float16>)
            return nan ? Bits{f16_nan_bits} : static_cast<__half_raw>(__float2half_rn(value)).x;
        else if constexpr (std::same_as<To, bfloat16>)
            return nan ? Bits{bf16_nan_bits} : static_cast<__nv_bfloat16_raw>(__float2bfloat16_rn(value)).x;
        else
            return nan ? Bits{f32_nan_bits} : bits_as<Bits>(value);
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

__device__ inline double load_as_double(DType type, const std::byte* row, unsigned element) {
    switch (type) {
    case DType::u8: return load<std::uint8_t>(row, element);
    case DType::i8: return load<std::int8_t>(row, element);
    case DType::u16: return load<std::uint16_t>(row, element);
    case DType::i16: return load<std::int16_t>(row, element);
    case DType::u32: return load<std::uint32_t>(row, element);
    case DType::i32: return load<std::int32_t>(row, element);
    case DType::u64: return static_cast<double>(load<std::uint64_t>(row, element));
    case DType::i64: return static_cast<double>(load<std::int64_t>(row, element));
    case DType::f16: return load<float16>(row, element);
    case DType::bf16: return load<bfloat16>(row, element);
    case DType::f32: return load<float>(row, element);
    default: return load<double>(row, element);
    }
}

/// Makes an element of any plan, and looks at the types at run time. All threads take the same branches. It is not
/// inlined, so that the kernels share one copy.
__device__ inline __attribute__((noinline)) std::uint64_t general_element(ElementRules rules, const std::byte* row,
                                                                          unsigned element, unsigned channel,
                                                                          const DeviceCoefficients& coefficients) {
    // A double cannot hold every 64-bit integer, so a direct conversion of one must not go through it.
    if (!rules.arithmetic && !rules.one_hot) {
        if (rules.from == DType::i64) return convert_to_bits(rules.to, load<std::int64_t>(row, element));
        if (rules.from == DType::u64) return convert_to_bits(rules.to, load<std::uint64_t>(row, element));
    }
    double value = load_as_double(rules.from, row, element);
    if (rules.one_hot) value = value == channel ? 1 : 0;
    if (rules.arithmetic)
        value = rules.wide ? fma(value, coefficients.a, coefficients.b)
                           : fmaf(static_cast<float>(value), coefficients.narrow_a, coefficients.narrow_b);
    return convert_to_bits(rules.to, value);
}

/// The maker for every other plan.
template <class Unsigned> struct GeneralMaker {
    using Bits = Unsigned;

    __device__ static Bits make(const ElementRules& rules, const std::byte* row, unsigned element, unsigned channel,
                                const DeviceCoefficients& coefficients) {
        return static_cast<Bits>(general_element(rules, row, element, channel, coefficients));
    }
};

} // namespace tensorloader::detail::cuda
