// The two 16-bit floating-point types. They store and convert; arithmetic is done in float.
#pragma once

#include <tensorloader/core/attributes.hpp>

#include <cstdint>
#include <cstring>

namespace tensorloader {
namespace detail {

/// std::bit_cast, callable from a kernel.
template <class To, class From> TENSORLOADER_HOST_DEVICE To bits_as(From value) {
    static_assert(sizeof(To) == sizeof(From));
    To result;
    memcpy(&result, &value, sizeof result);
    return result;
}

/// The bits of a 16-bit float that has `Fraction` bits after the point. It rounds once, to nearest with ties to even.
/// Every NaN becomes the positive quiet NaN.
template <int Fraction> TENSORLOADER_HOST_DEVICE std::uint16_t encode_half(double value) {
    constexpr std::uint64_t one = 1;
    constexpr int double_fraction = 52;
    constexpr int double_bias = 1023;
    constexpr std::uint64_t double_infinity = std::uint64_t{0x7ff} << double_fraction;
    constexpr int bias = (1 << (14 - Fraction)) - 1;
    constexpr std::uint64_t infinity = (0x7fff >> Fraction) << Fraction;
    constexpr std::uint64_t quiet_nan = infinity | (one << (Fraction - 1));

    const auto bits = bits_as<std::uint64_t>(value);
    const std::uint64_t sign = (bits >> 63) << 15;
    const std::uint64_t magnitude = bits & ~(one << 63);
    if (magnitude > double_infinity) return static_cast<std::uint16_t>(quiet_nan);

    // A value below the smallest normal exponent loses one more bit for each halving.
    const int exponent = static_cast<int>(magnitude >> double_fraction) - double_bias + bias;
    const bool is_subnormal = exponent < 1;
    const int dropped = double_fraction - Fraction + (is_subnormal ? 1 - exponent : 0);
    if (dropped > double_fraction + 1) return static_cast<std::uint16_t>(sign);

    const std::uint64_t leading_one = one << double_fraction;
    const std::uint64_t significand = (magnitude & (leading_one - 1)) | leading_one;
    const std::uint64_t just_under_half = (one << (dropped - 1)) - 1;
    const std::uint64_t is_odd = (significand >> dropped) & 1;
    const std::uint64_t rounded = (significand + just_under_half + is_odd) >> dropped;
    // The leading one of `rounded`, and any carry out of it, add themselves to the exponent.
    const std::uint64_t result = (static_cast<std::uint64_t>(is_subnormal ? 0 : exponent - 1) << Fraction) + rounded;
    return static_cast<std::uint16_t>(sign | (result < infinity ? result : infinity));
}

} // namespace detail

/// IEEE 754 binary16.
struct float16 {
    std::uint16_t bits;

    float16() = default;
    TENSORLOADER_HOST_DEVICE explicit float16(double value) : bits(detail::encode_half<10>(value)) {}

    TENSORLOADER_HOST_DEVICE operator float() const {
        constexpr std::uint32_t infinity = 0x7c00;
        constexpr std::uint32_t smallest_normal = 0x400;
        const std::uint32_t sign = (bits & 0x8000U) << 16;
        const std::uint32_t magnitude = bits & 0x7fffU;
        // The bias grows from 15 to 127, and the exponent of infinities and NaNs from 31 to 255.
        const std::uint32_t exponent_gain = magnitude >= infinity ? 255 - 31 : 127 - 15;
        std::uint32_t wide = (magnitude << 13) + (exponent_gain << 23);
        if (magnitude < smallest_normal)
            wide = detail::bits_as<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
        return detail::bits_as<float>(sign | wide);
    }
};

/// The upper half of a float.
struct bfloat16 {
    std::uint16_t bits;

    bfloat16() = default;
    TENSORLOADER_HOST_DEVICE explicit bfloat16(double value) : bits(detail::encode_half<7>(value)) {}

    TENSORLOADER_HOST_DEVICE operator float() const { return detail::bits_as<float>(std::uint32_t{bits} << 16); }
};

} // namespace tensorloader
