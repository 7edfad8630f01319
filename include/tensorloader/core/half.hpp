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

/// Rounds once, to nearest with ties to even. Every NaN becomes the positive quiet NaN.
template <int Fraction> TENSORLOADER_HOST_DEVICE std::uint16_t encode_half(double value) {
    constexpr int bias = (1 << (14 - Fraction)) - 1;
    constexpr std::uint64_t one = 1, infinity = 0x7fff >> Fraction << Fraction;
    const auto bits = bits_as<std::uint64_t>(value);
    const std::uint64_t sign = bits >> 63 << 15, magnitude = bits << 1 >> 1;
    if (magnitude > std::uint64_t{0x7ff} << 52) return static_cast<std::uint16_t>(infinity | one << (Fraction - 1));

    const int exponent = static_cast<int>(magnitude >> 52) - 1023 + bias;
    const int dropped = 52 - Fraction + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 53) return static_cast<std::uint16_t>(sign);
    const std::uint64_t significand = (magnitude & ((one << 52) - 1)) | one << 52;
    const std::uint64_t rounded = (significand + (one << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    // The leading one of `rounded`, and any carry out of it, add themselves to the exponent.
    const std::uint64_t result = (static_cast<std::uint64_t>(exponent < 1 ? 0 : exponent - 1) << Fraction) + rounded;
    return static_cast<std::uint16_t>(sign | (result < infinity ? result : infinity));
}

} // namespace detail

/// IEEE 754 binary16.
struct float16 {
    std::uint16_t bits;

    float16() = default;
    TENSORLOADER_HOST_DEVICE explicit float16(double value) : bits(detail::encode_half<10>(value)) {}

    TENSORLOADER_HOST_DEVICE operator float() const {
        const std::uint32_t sign = (bits & 0x8000U) << 16, magnitude = bits & 0x7fffU;
        std::uint32_t wide = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
        if (magnitude < 0x400) wide = detail::bits_as<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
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
