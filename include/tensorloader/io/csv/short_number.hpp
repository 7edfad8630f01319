// The numbers that most cells hold: a sign, and up to 15 digits with perhaps a decimal mark among them. fast_float,
// which parses all others, is not twice as fast as pandas on these.
#pragma once

#include <tensorloader/core/attributes.hpp>

#include <bit>
#include <cstdint>
#include <cstring>

namespace tensorloader::detail::csv {

/// How far `parse_short` may look.
inline constexpr int short_reach = 40;

/// A double holds every whole number of this many digits exactly.
inline constexpr int max_short_digits = 15;

/// Appends the digits at `at` to `digits`, and returns where they end. It stops once the number that began at `first`
/// is too long.
TENSORLOADER_INLINE const char* append_digits(const char* first, const char* at, std::uint64_t& digits) {
    while (true) {
        const unsigned digit = static_cast<unsigned char>(*at) - '0';
        if (digit >= 10 || at - first > max_short_digits) return at;
        digits = 10 * digits + digit;
        ++at;
    }
}

/// Multiplying a byte by this repeats it in all eight bytes of a word.
inline constexpr std::uint64_t in_each_byte = 0x0101010101010101;

/// Counts the bytes of `eight`, from the lowest on, that are below 10.
TENSORLOADER_INLINE int count_digit_bytes(std::uint64_t eight) {
    // Adding 0x76 sets the top bit of a byte from 10 on.
    return std::countr_zero((eight | (eight + 0x76 * in_each_byte)) & 0x80 * in_each_byte) / 8;
}

/// Returns the value of the `count` lowest bytes of `eight`, which are digits with the most significant one lowest.
TENSORLOADER_INLINE std::uint32_t value_of_digit_bytes(std::uint64_t eight, int count) {
    // Neighbours are joined into values of two digits, then four, then eight.
    eight <<= 64 - 8 * count;
    eight = (eight * 10 + (eight >> 8)) & 0x00ff00ff00ff00ff;
    eight = (eight * 100 + (eight >> 16)) & 0x0000ffff0000ffff;
    return static_cast<std::uint32_t>(eight * 10000 + (eight >> 32));
}

/// Returns where the number ends, or null. The digits and the power of ten are both exact doubles, so their quotient is
/// rounded correctly. The sign and the length of the fraction vary at random, so neither takes a branch.
TENSORLOADER_INLINE const char* parse_short(const char* at, char decimal, double& value) {
    static constexpr double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                        1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    static constexpr std::uint32_t shifts[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    const std::uint64_t negative = *at == '-' ? 1 : 0;
    at += negative;
    const char* first = at;
    std::uint64_t digits = 0;
    at = append_digits(first, at, digits);
    if (at == first || at - first > max_short_digits) return nullptr;
    value = static_cast<double>(static_cast<std::int64_t>(digits));
    if (*at == decimal && std::endian::native == std::endian::little) {
        ++at;
        const char* fraction = at;
        // The fraction's first eight characters are read as one word, in which each digit becomes its value.
        std::uint64_t eight = 0;
        std::memcpy(&eight, at, 8);
        eight ^= '0' * in_each_byte;
        const int count = count_digit_bytes(eight);
        if (count == 0) return nullptr;
        digits = digits * shifts[count] + value_of_digit_bytes(eight, count);
        at += count;
        if (count == 8) at = append_digits(first, at, digits);
        if (at - first > max_short_digits + 1) return nullptr; // The mark takes one character.
        value = static_cast<double>(static_cast<std::int64_t>(digits)) / powers[at - fraction];
    }
    value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) | negative << 63);
    return at;
}

} // namespace tensorloader::detail::csv
