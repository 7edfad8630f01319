// The exact value of a cell in an integer field. A double holds only 53 bits of it.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/io/csv/cells.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <system_error>

namespace tensorloader::detail::csv {

/// A double holds every whole number below this one.
inline constexpr double exact_integers_end = 0x1p53;

/// Reads the digits of a cell that is known to be a number. It gives nothing for an exponent or for groups.
inline std::optional<std::uint64_t> plain_magnitude(std::string_view cell) {
    cell.remove_prefix(std::find_if(cell.begin(), cell.end(), is_digit) - cell.begin());
    std::uint64_t magnitude = 0;
    const auto read = std::from_chars(cell.data(), cell.data() + cell.size(), magnitude);
    if (read.ec != std::errc()) return std::nullopt;
    cell.remove_prefix(read.ptr - cell.data());
    if (take_any(cell, {".", ","})) cell.remove_prefix(std::min(cell.size(), cell.find_first_not_of('0')));
    return cell.find_first_not_of("\" \t") == std::string_view::npos ? std::optional(magnitude) : std::nullopt;
}

/// Returns the number in two's complement, or nothing if `type` cannot hold it. `rounded` was parsed from `cell`.
inline std::optional<std::uint64_t> exact_integer(double rounded, std::string_view cell, DType type) {
    if (!is_finite(rounded) || rounded != std::trunc(rounded)) return std::nullopt;
    const double size = std::fabs(rounded);
    const std::optional<std::uint64_t> magnitude =
        size < exact_integers_end ? static_cast<std::uint64_t>(size) : plain_magnitude(cell);
    if (!magnitude || static_cast<double>(*magnitude) != size) return std::nullopt;
    const std::uint64_t largest = ~std::uint64_t{0} >> (64 - facts(type).digits);
    if (rounded >= 0) return *magnitude <= largest ? magnitude : std::nullopt;
    if (!facts(type).is_signed || *magnitude - 1 > largest) return std::nullopt;
    return 0 - *magnitude;
}

} // namespace tensorloader::detail::csv
