// Division by a number that the host knows before a kernel starts.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/index.hpp>

#include <bit>
#include <cstdint>

namespace tensorloader::nn::detail {

/// A GPU has no instruction that divides integers, so this multiplies by a reciprocal that is rounded up. The quotient
/// is exact for every number of 32 bits.
class FastDivisor {
public:
    FastDivisor() = default;

    /// `divisor` is from 1 to 2^31.
    explicit FastDivisor(Index divisor) : divisor_(static_cast<unsigned>(divisor)) {
        shift_ = static_cast<unsigned>(std::bit_width(divisor_ - 1));
        const std::uint64_t excess = (std::uint64_t{1} << shift_) - divisor_;
        multiplier_ = static_cast<unsigned>((excess << word_bits) / divisor_ + 1);
    }

    TENSORLOADER_HOST_DEVICE unsigned value() const { return divisor_; }

    TENSORLOADER_HOST_DEVICE unsigned quotient(unsigned number) const {
        const std::uint64_t high_word = std::uint64_t{number} * multiplier_ >> word_bits;
        return static_cast<unsigned>((high_word + number) >> shift_);
    }

    /// Returns the remainder, and leaves the quotient in `index`.
    TENSORLOADER_HOST_DEVICE unsigned peel(unsigned& index) const {
        const unsigned whole = index;
        index = quotient(whole);
        return whole - index * divisor_;
    }

private:
    static constexpr unsigned word_bits = 32;

    unsigned divisor_ = 1;
    unsigned multiplier_ = 1; ///< The reciprocal is (2^32 + multiplier_) / 2^(32 + shift_).
    unsigned shift_ = 0;
};

} // namespace tensorloader::nn::detail
