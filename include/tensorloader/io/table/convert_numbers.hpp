// Converts a column's numbers to its field's type, and lays several columns side by side.
#pragma once

#include <tensorloader/arch/cpu/prefetch.hpp>
#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/dtype.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

namespace tensorloader::detail::table {

/// Holds every value of T. Going through three such types takes far less code than a loop for each pair of types.
template <Element T>
using Wide =
    std::conditional_t<std::integral<T>, std::conditional_t<std::same_as<T, std::uint64_t>, T, std::int64_t>, double>;

/// An integer type must have the very value. A float may round it, but not to infinity.
template <Element To, Element From> bool fits(From value, To converted) {
    if constexpr (!std::integral<To>) {
        return is_finite(static_cast<double>(converted)) || !is_finite(static_cast<double>(value));
    } else if constexpr (std::integral<From>) {
        return std::in_range<To>(value);
    } else {
        // The largest 64-bit integers round up to a double that is one too many.
        const double too_large = std::ldexp(1.0, std::numeric_limits<To>::digits);
        return is_finite(value) && value < too_large && static_cast<double>(converted) == value;
    }
}

/// Returns the place of the first value that does not fit, or -1. Those that are null are not looked at.
template <Element From> Index narrow(std::span<const From> values, const char* is_null, DType type, std::byte* to) {
    return visit_dtype(type, [&]<class To>(To) {
        for (Index i = 0; i < std::ssize(values); ++i) {
            const To converted = convert<To>(values[i]);
            if (!fits(values[i], converted) && (is_null == nullptr || is_null[i] == 0)) return i;
            store(to, i, converted);
        }
        return Index{-1};
    });
}

/// The same, from any type. `is_null` may be null.
inline Index convert_numbers(const std::byte* from, DType from_type, const char* is_null, Index count, DType to_type,
                             std::byte* to) {
    return visit_dtype(from_type, [&]<class From>(From) {
        constexpr Index tile = 512;
        Wide<From> wide[tile];
        for (Index first = 0; first < count; first += tile) {
            const Index size = std::min(tile, count - first);
            // NOLINTNEXTLINE(bugprone-signed-char-misuse): an i8 is a number, and keeps its sign.
            for (Index i = 0; i < size; ++i) wide[i] = static_cast<Wide<From>>(load<From>(from, first + i));
            const Index misfit =
                narrow(std::span<const Wide<From>>(wide, size), is_null != nullptr ? is_null + first : nullptr, to_type,
                       to + first * size_of(to_type));
            if (misfit >= 0) return first + misfit;
        }
        return Index{-1};
    });
}

/// One column's values, packed, in the field's type.
struct Strip {
    const std::byte* data;
    Index row_bytes;
};

/// `KnownBytes` is the strip's size of a row, which spares each a call, or else 0.
template <Index KnownBytes> void spread(const Strip& strip, Index first, Index end, std::byte* to, Index to_row_bytes) {
    const Index bytes = KnownBytes > 0 ? KnownBytes : strip.row_bytes;
    const std::byte* from = strip.data;
#pragma GCC unroll 4
    for (Index row = first; row < end; ++row) std::memcpy(to + row * to_row_bytes, from + row * bytes, bytes);
}

/// Does the work of `spread` for four strips of one number each. Compilers make each row one store.
template <std::integral Word>
void spread_four(const Strip* strips, Index first, Index end, std::byte* to, Index to_row_bytes) {
    const std::byte* const from[4] = {strips[0].data, strips[1].data, strips[2].data, strips[3].data};
    for (Index row = first; row < end; ++row) {
        const Word words[4] = {load<Word>(from[0], row), load<Word>(from[1], row), load<Word>(from[2], row),
                               load<Word>(from[3], row)};
        std::memcpy(to + row * to_row_bytes, words, sizeof words);
    }
}

/// Writes `rows` rows, each of which has that row of every strip. It goes by tiles, whose output stays in the cache.
inline void interleave(std::span<const Strip> strips, Index rows, std::byte* to, Index row_bytes) {
    constexpr Index tile = 64;
    if (rows == 0 || row_bytes == 0) return;
    if (strips.size() == 1) {
        std::memcpy(to, strips[0].data, rows * row_bytes);
        return;
    }
    for (Index first = 0; first < rows; first += tile) {
        const Index end = std::min(first + tile, rows);
        cpu::prefetch(to + end * row_bytes, std::min(tile * row_bytes, cpu::longest_prefetched_row));
        std::byte* place = to;
        std::span<const Strip> left = strips;
        const auto has_one_word = [](const Strip& strip) { return strip.row_bytes == sizeof(std::int32_t); };
        while (left.size() >= 4 && std::all_of(left.begin(), left.begin() + 4, has_one_word)) {
            spread_four<std::int32_t>(left.data(), first, end, place, row_bytes);
            place += 4 * sizeof(std::int32_t);
            left = left.subspan(4);
        }
        for (const Strip& strip : left) {
            if (strip.row_bytes == sizeof(std::int32_t))
                spread<sizeof(std::int32_t)>(strip, first, end, place, row_bytes);
            else if (strip.row_bytes == sizeof(std::int64_t))
                spread<sizeof(std::int64_t)>(strip, first, end, place, row_bytes);
            else if (strip.row_bytes > 0)
                spread<0>(strip, first, end, place, row_bytes);
            place += strip.row_bytes;
        }
    }
}

} // namespace tensorloader::detail::table
