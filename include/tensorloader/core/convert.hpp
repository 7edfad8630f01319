// The conversion of one value between element types, as every backend must do it.
#pragma once

#include <tensorloader/core/dtype.hpp>

#include <cstddef>
#include <limits>

namespace tensorloader::detail {

/// Reads one element of an array that need not be aligned, as stored rows need not be.
template <class T> TENSORLOADER_HOST_DEVICE T load(const std::byte* from, Index element = 0) {
    T value;
    memcpy(&value, from + element * Index{sizeof(T)}, sizeof value);
    return value;
}

/// Reads element `i` of an array of that type. The result is exact, except for integers past 2^53.
TENSORLOADER_HOST_DEVICE inline double read_number(const std::byte* values, DType type, Index i) {
    switch (type) {
    case DType::u8: return load<std::uint8_t>(values, i);
    case DType::i8: return load<std::int8_t>(values, i);
    case DType::u16: return load<std::uint16_t>(values, i);
    case DType::i16: return load<std::int16_t>(values, i);
    case DType::u32: return load<std::uint32_t>(values, i);
    case DType::i32: return load<std::int32_t>(values, i);
    case DType::u64: return static_cast<double>(load<std::uint64_t>(values, i));
    case DType::i64: return static_cast<double>(load<std::int64_t>(values, i));
    case DType::f16: return static_cast<float>(load<float16>(values, i));
    case DType::bf16: return static_cast<float>(load<bfloat16>(values, i));
    case DType::f32: return load<float>(values, i);
    default: return load<double>(values, i);
    }
}

template <class T> TENSORLOADER_HOST_DEVICE void store(std::byte* to, Index element, T value) {
    memcpy(to + element * Index{sizeof(T)}, &value, sizeof value);
}

/// A double that rounds to any narrower float as `value` itself would. Rounding a 64-bit integer twice could land on a
/// false tie, so if any bit that a double cannot hold is set, the lowest bit above those is set in its place.
template <std::integral T> TENSORLOADER_HOST_DEVICE double sticky_double(T value) {
    if constexpr (sizeof(T) == 8) {
        constexpr int double_digits = 53;
        constexpr T lost_bits = 0x7ff;
        constexpr T sticky_bit = lost_bits + 1;
        const T high = value >> double_digits;
        const bool fits = high == 0 || (std::is_signed_v<T> && high == static_cast<T>(-1));
        if (!fits && (value & lost_bits) != 0) value = (value & ~lost_bits) | sticky_bit;
    }
    return static_cast<double>(value);
}

// Under -ffast-math, compilers take std::isnan, std::isfinite and comparisons with a NaN to have the answer that a
// finite number would give. These two look at the bits instead, so use them, and before any comparison or arithmetic.

inline constexpr std::uint32_t float_infinity_bits = 0x7f800000U;
inline constexpr std::uint64_t double_infinity_bits = 0x7ff0000000000000U;

TENSORLOADER_HOST_DEVICE inline std::uint32_t bits_without_sign(float value) {
    return bits_as<std::uint32_t>(value) & ~(std::uint32_t{1} << 31);
}
TENSORLOADER_HOST_DEVICE inline std::uint64_t bits_without_sign(double value) {
    return bits_as<std::uint64_t>(value) & ~(std::uint64_t{1} << 63);
}

TENSORLOADER_HOST_DEVICE inline bool is_nan(float value) { return bits_without_sign(value) > float_infinity_bits; }
TENSORLOADER_HOST_DEVICE inline bool is_nan(double value) { return bits_without_sign(value) > double_infinity_bits; }
TENSORLOADER_HOST_DEVICE inline bool is_finite(float value) { return bits_without_sign(value) < float_infinity_bits; }
TENSORLOADER_HOST_DEVICE inline bool is_finite(double value) { return bits_without_sign(value) < double_infinity_bits; }

/// The one NaN that conversions and arithmetic give, as the bits of a float.
inline constexpr std::uint32_t quiet_nan_bits = 0x7fc00000U;

template <std::integral T> inline constexpr T lowest = std::numeric_limits<T>::min();
template <std::integral T> inline constexpr T highest = std::numeric_limits<T>::max();

/// Floats round to nearest, ties to even, and NaN becomes the one quiet NaN. Integers truncate and saturate, and NaN
/// becomes 0.
template <Element To, Element From> TENSORLOADER_HOST_DEVICE To convert(From value) {
    if constexpr (OneOf<From, float16, bfloat16>) {
        return convert<To>(static_cast<float>(value));
    } else if constexpr (OneOf<To, float16, bfloat16>) {
        if constexpr (std::integral<From>)
            return To(sticky_double(value));
        else
            return To(value);
    } else if constexpr (std::floating_point<To>) {
        if constexpr (std::floating_point<From>)
            if (is_nan(value)) return bits_as<float>(quiet_nan_bits);
        return static_cast<To>(value);
    } else if constexpr (std::floating_point<From>) {
        if (is_nan(value)) return To{0};
        if (value >= static_cast<From>(highest<To>)) return highest<To>;
        return value > static_cast<From>(lowest<To>) ? static_cast<To>(value) : To{lowest<To>};
    } else {
        if constexpr (std::is_signed_v<From>)
            if (value < 0)
                return std::int64_t{value} < std::int64_t{lowest<To>} ? To{lowest<To>} : static_cast<To>(value);
        const auto magnitude = static_cast<std::uint64_t>(value);
        return magnitude > std::uint64_t{highest<To>} ? To{highest<To>} : static_cast<To>(value);
    }
}

/// Whether the type has this very value, if it is of integers, or else a value that this one rounds to without
/// overflow.
inline bool can_hold(DType type, double value) {
    return visit_dtype(type, [&]<class T>(T) {
        const auto held = static_cast<double>(convert<T>(value));
        if constexpr (std::integral<T>)
            return is_finite(value) && held == value;
        else
            return is_finite(held) || !is_finite(value);
    });
}

} // namespace tensorloader::detail
