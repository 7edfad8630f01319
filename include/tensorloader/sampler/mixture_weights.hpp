// Checks the parts of a Mixture, and turns their weights into integers.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tensorloader::detail {

/// The size of a finite double, as `digits` times two to the power of `exponent`, up to a factor that all doubles
/// share. It is taken from the bits, so no compiler flag or rounding mode changes it.
struct BinaryNumber {
    explicit BinaryNumber(double value) {
        constexpr int fraction_bits = 52;
        constexpr std::uint64_t leading_one = std::uint64_t{1} << fraction_bits;
        const std::uint64_t bits = bits_without_sign(value);
        const auto stored_exponent = static_cast<int>(bits >> fraction_bits);
        const bool is_subnormal = stored_exponent == 0;
        digits = bits % leading_one + (is_subnormal ? 0 : leading_one);
        exponent = is_subnormal ? 1 : stored_exponent;
    }

    /// The number is below two to this power.
    int magnitude() const { return exponent + static_cast<int>(std::bit_width(digits)); }

    /// The number times two to the power of `shift`, rounded down. The result must fit.
    std::uint64_t scaled(int shift) const {
        constexpr int word_bits = 64;
        const int places = exponent + shift;
        if (digits == 0 || places <= -word_bits) return 0;
        return places >= 0 ? digits << places : digits >> -places;
    }

    std::uint64_t digits;
    int exponent;
};

/// Returns the samples of all parts.
inline Index checked_mixture_size(std::span<const Index> sizes) {
    if (sizes.empty()) fail({"Mixture: there are no sizes. Give the size of each part of the concat, in its order."});
    Index total = 0;
    for (std::size_t part = 0; part < sizes.size(); ++part) {
        if (sizes[part] < 0) fail({"Mixture: size ", part, " is ", sizes[part], ". A size cannot be negative."});
        if (sizes[part] > max_size - total) fail({"Mixture: the sizes add up to more than 2^62. Check them."});
        total += sizes[part];
    }
    return total;
}

inline void check_mixture_weights(std::span<const Index> sizes, std::span<const double> weights) {
    if (weights.size() != sizes.size())
        fail({"Mixture has ", sizes.size(), " sizes, but ", weights.size(), " weights. Give one weight a part."});
    bool has_positive = false;
    for (std::size_t part = 0; part < weights.size(); ++part) {
        const double weight = weights[part];
        const bool is_zero = bits_without_sign(weight) == 0;
        const bool has_minus_sign = bits_as<std::int64_t>(weight) < 0;
        if (is_zero) continue;
        if (!is_finite(weight) || has_minus_sign)
            fail({"Mixture: weight ", part, " is ", weight, ". Weights must be finite and not negative."});
        if (sizes[part] == 0)
            fail({"Mixture: part ", part, " has no samples, but the weight ", weight, ". Give it the weight 0."});
        has_positive = true;
    }
    if (!has_positive) fail({"Mixture: no weight is above zero, so nothing can be drawn."});
}

/// One integer for each part, which add up to at most 2^62. Without weights they are the sizes. Otherwise they are the
/// weights times one power of two.
inline std::vector<std::uint64_t> whole_weights(std::span<const Index> sizes, std::span<const double> weights) {
    if (weights.empty()) return {sizes.begin(), sizes.end()};
    check_mixture_weights(sizes, weights);
    constexpr int bits_of_sum = 62;
    const int bits_of_largest = bits_of_sum - static_cast<int>(std::bit_width(weights.size()));
    int largest = 0;
    for (const double weight : weights) largest = std::max(largest, BinaryNumber(weight).magnitude());
    std::vector<std::uint64_t> whole(weights.size());
    for (std::size_t part = 0; part < weights.size(); ++part)
        whole[part] = BinaryNumber(weights[part]).scaled(bits_of_largest - largest);
    return whole;
}

} // namespace tensorloader::detail
