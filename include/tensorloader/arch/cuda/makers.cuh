// The ways for the kernel to make an output element from a stored one, for types that it is compiled for. A maker names
// the two types, and has a function `make`. It gives a float as its bits.
#pragma once

#include <tensorloader/arch/cuda/tasks.hpp>
#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/half.hpp>

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace tensorloader::detail::cuda {

template <class T>
concept Maker = requires(typename T::Stored stored, const DeviceCoefficients& coefficients, unsigned channel) {
    { T::make(stored, coefficients, channel) } -> std::same_as<typename T::Made>;
};

// Every backend gives these bits for a NaN.
inline constexpr std::uint16_t f16_nan_bits = 0x7e00;
inline constexpr std::uint16_t bf16_nan_bits = 0x7fc0;

/// From an integer type to one that holds all its values. With the same type twice, it copies the bits of any element.
template <std::integral From, std::integral To = From> struct IntegerMaker {
    using Stored = From;
    using Made = To;

    __device__ static Made make(Stored stored, const DeviceCoefficients& /*coefficients*/, unsigned /*channel*/) {
        return stored;
    }
};

/// For `one_hot` to f32, with no arithmetic after it.
template <std::integral Label> struct OneHotMaker {
    using Stored = Label;
    using Made = std::uint32_t;

    __device__ static Made make(Stored label, const DeviceCoefficients& /*coefficients*/, unsigned channel) {
        return bits_as<Made>(std::int64_t{label} == channel ? 1.F : 0.F);
    }
};

/// To f32, f16 or bf16. A plan without arithmetic uses it too, with coefficients that change nothing.
template <Element From, Element To> struct FloatMaker {
    using Stored = From;
    using Made = std::conditional_t<sizeof(To) == 4, std::uint32_t, std::uint16_t>;

    __device__ static Made make(Stored stored, const DeviceCoefficients& coefficients, unsigned /*channel*/) {
        const float value = multiply_add(stored, coefficients);
        // The coefficients are finite, so an integer never gives a NaN.
        const bool nan = !std::integral<From> && is_nan(value);
        if constexpr (std::same_as<To, float16>)
            return nan ? Made{f16_nan_bits} : static_cast<__half_raw>(__float2half_rn(value)).x;
        else if constexpr (std::same_as<To, bfloat16>)
            return nan ? Made{bf16_nan_bits} : static_cast<__nv_bfloat16_raw>(__float2bfloat16_rn(value)).x;
        else
            return nan ? Made{quiet_nan_bits} : bits_as<Made>(value);
    }

private:
    __device__ static float multiply_add(Stored stored, const DeviceCoefficients& coefficients) {
        if constexpr (std::same_as<From, double>) {
            static_assert(std::same_as<To, float>, "A half would be rounded twice.");
            return static_cast<float>(fma(stored, coefficients.a, coefficients.b));
        } else if constexpr (std::same_as<From, float16>) {
            __half_raw raw;
            raw.x = stored.bits;
            return fmaf(__half2float(raw), coefficients.narrow_a, coefficients.narrow_b);
        } else {
            return fmaf(static_cast<float>(stored), coefficients.narrow_a, coefficients.narrow_b);
        }
    }
};

} // namespace tensorloader::detail::cuda
