// Division by a number that is known before a kernel starts. A GPU has no instruction that divides.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/index.hpp>

#include <bit>
#include <cstdint>

namespace tensorloader::detail::cuda {

/// It multiplies by the reciprocal, rounded up, as in Granlund and Montgomery's "Division by invariant integers using
/// multiplication". That is exact for a divisor from 1 to 2^31 - 1 and a dividend below 2^31.
class Divisor {
public:
    explicit Divisor(Index value = 1)
        : value_(static_cast<std::uint32_t>(value)), shift_(static_cast<std::uint32_t>(std::bit_width(value_ - 1))) {
        // The reciprocal has 33 bits. Its top bit is always set, so `quotient` adds the dividend for it.
        const std::uint64_t reciprocal = (std::uint64_t{1} << (32 + shift_)) / value_ + 1;
        low_bits_ = static_cast<std::uint32_t>(reciprocal);
    }

    TENSORLOADER_HOST_DEVICE std::uint32_t value() const { return value_; }

    TENSORLOADER_HOST_DEVICE std::uint32_t quotient(std::uint32_t dividend) const {
        const auto high = static_cast<std::uint32_t>(std::uint64_t{dividend} * low_bits_ >> 32);
        return (high + dividend) >> shift_;
    }

    TENSORLOADER_HOST_DEVICE std::uint32_t remainder(std::uint32_t dividend) const {
        return dividend - quotient(dividend) * value_;
    }

    /// Splits the innermost coordinate off a flat index: returns the remainder, and leaves the quotient in `index`.
    TENSORLOADER_HOST_DEVICE std::uint32_t peel(std::uint32_t& index) const {
        const std::uint32_t coordinate = remainder(index);
        index = quotient(index);
        return coordinate;
    }

private:
    std::uint32_t value_;
    std::uint32_t shift_;
    std::uint32_t low_bits_;
};

} // namespace tensorloader::detail::cuda
