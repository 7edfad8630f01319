// Arithmetic in fixed point. The platform's log, exp and cos differ in their last bits, and compilers fuse and reorder
// floating-point operations. These functions give results that are exact in integers, and so the same on every
// compiler, flag and device.
// Users' seeds depend on each result.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/random.hpp>

#include <cmath>
#include <cstdint>

namespace tensorloader::detail::fixed {

/// A number times 2^30. Sums, and products with a whole number, need no function.
using Fixed = std::int64_t;

inline constexpr int fraction_bits = 30;
inline constexpr Fixed one = Fixed{1} << fraction_bits;
inline constexpr Fixed half = one / 2;
inline constexpr Fixed ln_2 = 744261118;
inline constexpr Fixed log2_e = 1549082005;
inline constexpr Fixed two_pi = 6746518852;

/// The value must be finite and below 2^32 in size. Its product with a power of two is exact.
inline Fixed from_double(double value) { return static_cast<Fixed>(value * static_cast<double>(one)); }

TENSORLOADER_HOST_DEVICE inline Index rounded(Fixed value) { return (value + half) >> fraction_bits; }

TENSORLOADER_HOST_DEVICE inline Fixed times(Fixed a, Fixed b) {
    return static_cast<Fixed>(static_cast<__int128_t>(a) * b >> fraction_bits);
}

/// Gives a / b. `a` must be below 8 in size.
TENSORLOADER_HOST_DEVICE inline Fixed over(Fixed a, Fixed b) { return a * one / b; }

/// Of a whole number from 1 to 2^62.
TENSORLOADER_HOST_DEVICE inline Fixed log2_of_whole(Index number) {
#ifdef __CUDA_ARCH__
    const int leading_zeros = __clzll(number);
#else
    const int leading_zeros = __builtin_clzll(number);
#endif
    const int exponent = 63 - leading_zeros;
    const auto mantissa =
        static_cast<Fixed>(static_cast<std::uint64_t>(number) << leading_zeros >> (63 - fraction_bits));
    // The natural logarithm of the mantissa is 2 (z + z^3 / 3 + z^5 / 5 + ...), and z is below 1/3.
    constexpr int last_power = 15;
    const Fixed z = over(mantissa - one, mantissa + one);
    const Fixed z_squared = z * z >> fraction_bits;
    Fixed sum = 0;
#pragma GCC unroll 8
    for (int power = last_power; power > 0; power -= 2) sum = one / power + (sum * z_squared >> fraction_bits);
    return exponent * one + times(times(2 * z, sum), log2_e);
}

/// A value of 0 counts as the smallest positive one.
TENSORLOADER_HOST_DEVICE inline Fixed log2(Fixed value) {
    return log2_of_whole(value > 0 ? value : 1) - fraction_bits * one;
}

/// An exponent above 31 counts as about 31.
TENSORLOADER_HOST_DEVICE inline Fixed exp2(Fixed exponent) {
    constexpr Index largest_shift = 31;
    const Index whole = exponent >> fraction_bits;
    if (whole < -largest_shift) return 0;
    // This is the series of e^x, from its last term to its first.
    constexpr int last_power = 10;
    const Fixed x = (exponent - whole * one) * ln_2 >> fraction_bits;
    constexpr Index factorial_of_last = 3628800;
    Index factorial = factorial_of_last;
    Fixed sum = one / factorial;
#pragma GCC unroll 10
    for (int power = last_power; power > 0; --power) {
        factorial /= power;
        sum = one / factorial + (sum * x >> fraction_bits);
    }
    if (whole < 0) return sum >> -whole;
    return sum << (whole < largest_shift ? whole : largest_shift);
}

/// Of a value from 0 to 1, rounded down. The platform's root is only a first guess, so its last bits make no
/// difference.
TENSORLOADER_HOST_DEVICE inline Fixed square_root(Fixed value) {
    const Fixed square = value * one;
    auto root = static_cast<Fixed>(sqrt(static_cast<double>(square)));
    while (root * root > square) --root;
    while ((root + 1) * (root + 1) <= square) ++root;
    return root;
}

/// The angle is in turns, so `one` is 360 degrees.
TENSORLOADER_HOST_DEVICE inline Fixed cosine(Fixed turns) {
    constexpr Fixed quarter = one / 4;
    // The cosine of an angle is the sine of this one, which is from -1/4 to 1/4 of a turn.
    const Fixed from_half = (turns & (one - 1)) - half;
    const Fixed radians = times((from_half < 0 ? -from_half : from_half) - quarter, two_pi);
    // This is the series of the sine, from its last term to its first. Its terms are small, so they are kept 2^30 times
    // larger.
    constexpr int last_power = 13;
    const Fixed squared = radians * radians >> fraction_bits;
    constexpr Index factorial_of_last = 6227020800;
    Index factorial = factorial_of_last;
    Fixed sum = one * one / factorial;
#pragma GCC unroll 6
    for (int power = last_power; power > 1; power -= 2) {
        factorial /= power * (power - 1);
        sum = one * one / factorial - times(sum, squared);
    }
    return rounded(times(sum, radians));
}

TENSORLOADER_HOST_DEVICE inline Fixed sine(Fixed turns) { return cosine(turns - one / 4); }

/// Maps random bits to [0, 1).
TENSORLOADER_HOST_DEVICE inline Fixed uniform(Key bits) { return static_cast<Fixed>(bits >> (64 - fraction_bits)); }

/// The numbers that a parameter is drawn from. The two ends may be the same.
struct Interval {
    Fixed low = 0;
    Fixed high = 0;

    TENSORLOADER_HOST_DEVICE Fixed draw(Key bits) const { return low + times(high - low, uniform(bits)); }
};

/// A draw from the distribution Beta(alpha, alpha). It needs no rejection: with u and v uniform, w = u^(1 / alpha) and
/// n = (1 - w) cos^2(2 pi v), it lies sqrt(n / (n + w)) / 2 from 1/2, on the side of the cosine's sign.
TENSORLOADER_HOST_DEVICE inline Fixed symmetric_beta(Key key, Fixed inverse_alpha) {
    const Fixed w = exp2(times(log2(uniform(derive(key, 0))), inverse_alpha));
    const Fixed cos = cosine(uniform(derive(key, 1)));
    const Fixed n = w < one ? times(one - w, times(cos, cos)) : 0;
    const Fixed distance = n > 0 ? square_root(over(n, n + w)) / 2 : 0;
    return cos < 0 ? half - distance : half + distance;
}

} // namespace tensorloader::detail::fixed
