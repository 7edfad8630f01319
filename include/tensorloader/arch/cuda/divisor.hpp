// Division by a number that is known before a kernel starts. A GPU has no instruction that divides.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/index.hpp>

#include <bit>
#include <cstdint>

namespace tensorloader::detail::cuda {

/// It multiplies by the reciprocal, rounded up, as in Granlund and Montgomery's "Division by invariant integers using
/// multiplication". That is exact for a divisor from 1 to 2^31 - 1 and a dividend below 2^31. It is aligned so
/// that one instruction loads it.
class alignas(16) Divisor {
public:
    Divisor() = default;

    explicit Divisor(Index value)
        : value_(static_cast<std::uint32_t>(value)), shift_(static_cast<std::uint32_t>(std::bit_width(value_ - 1))) {
        // The reciprocal has 33 bits. Its top bit is always set, so `quotient` adds the dividend for it.
        const std::uint64_t reciprocal = (std::uint64_t{1} << (32 + shift_)) / value_ + 1;
        low_bits_ = static_cast<std::uint32_t>(reciprocal);
    }

    TENSORLOADER_HOST_DEVICE std::uint32_t value() const { return value_; }

    TENSORLOADER_HOST_DEVICE std::uint32_t quotient(std::uint32_t dividend) const {
#ifdef __CUDA_ARCH__
        const std::uint32_t high = __umulhi(dividend, low_bits_);
#else
        const auto high = static_cast<std::uint32_t>(std::uint64_t{dividend} * low_bits_ >> 32);
#endif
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
    std::uint32_t value_ = 1;
    std::uint32_t shift_ = 0;
    std::uint32_t low_bits_ = 1;
};

} // namespace tensorloader::detail::cuda
