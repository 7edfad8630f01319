// What one cell holds: nothing, a number in any of the ways that people write them, or a word.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/text.hpp>

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::detail::csv {

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

inline bool has(std::string_view cell, char letter) { return cell.find(letter) != std::string_view::npos; }

inline std::size_t count_leading_digits(std::string_view text) {
    return std::find_if_not(text.begin(), text.end(), is_digit) - text.begin();
}

// These are in UTF-8.
inline constexpr std::string_view minus_sign = "\xe2\x88\x92";
inline constexpr std::string_view en_dash = "\xe2\x80\x93";
inline constexpr std::string_view em_dash = "\xe2\x80\x94";
inline constexpr std::string_view no_break_space = "\xc2\xa0";
inline constexpr std::string_view narrow_no_break_space = "\xe2\x80\xaf";
inline constexpr std::string_view curly_apostrophe = "\xe2\x80\x99";
inline constexpr std::string_view pound_sign = "\xc2\xa3";
inline constexpr std::string_view yen_sign = "\xc2\xa5";
inline constexpr std::string_view euro_sign = "\xe2\x82\xac";
inline constexpr std::string_view rupee_sign = "\xe2\x82\xb9";

/// Removes the first of `prefixes` that `text` starts with, and returns whether there was one.
inline bool take_any(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
    for (const std::string_view prefix : prefixes) {
        if (!text.starts_with(prefix)) continue;
        text.remove_prefix(prefix.size());
        return true;
    }
    return false;
}

/// Whether `rest` is Fortran's exponent, as in 1.5D+02. Without the decimal mark, 3D1 is more likely a code.
inline bool is_fortran_exponent(std::string_view mantissa, std::string_view rest, char decimal) {
    if (!take_any(rest, {"D", "d"}) || !has(mantissa, decimal)) return false;
    take_any(rest, {"+", "-"});
    return !rest.empty() && count_leading_digits(rest) == rest.size();
}

/// Whether the cell is four numbers up to 255 with points between them. Some IP addresses look like grouped thousands.
inline bool is_ip_address(std::string_view cell) {
    constexpr int parts = 4;
    constexpr std::string_view highest = "255";
    for (int part = 0; part < parts; ++part) {
        if (part > 0 && !take_any(cell, {"."})) return false;
        const std::string_view digits = cell.substr(0, count_leading_digits(cell));
        if (digits.empty() || digits.size() > highest.size()) return false;
        if (digits.size() == highest.size() && digits > highest) return false;
        cell.remove_prefix(digits.size());
    }
    return cell.empty();
}

/// Whether the cell is what Python or pandas prints for no value. It is missing among numbers, but a word among words,
/// where "None" is often an answer.
inline bool is_python_none(std::string_view cell) { return cell == "None" || cell == "<NA>"; }

/// Whether the cell is a mark such as "--", "." or "**", or a spreadsheet's error such as "#DIV/0!". People put those
/// where they have no number, but some write "-" for zero.
inline bool is_placeholder(std::string_view cell) {
    if (cell.starts_with('#') && cell.ends_with('!')) return true;
    while (take_any(cell, {"-", ".", "*", "'", en_dash, em_dash})) continue;
    return cell.empty();
}

/// Parses all of `text` as a number with the given decimal mark. Thousands may be grouped by the other mark, an
/// apostrophe or a space.
inline std::optional<double> parse_number(std::string_view text, char decimal) {
    constexpr std::size_t group_digits = 3;
    const bool negative = take_any(text, {"-", minus_sign});
    if (!negative) take_any(text, {"+"});
    if (text.starts_with('-')) return std::nullopt;
    std::string plain; // This is the text without the marks between its groups.
    const std::size_t lead = count_leading_digits(text);
    if (lead >= 1 && lead <= group_digits && text[0] != '0') {
        plain = text.substr(0, lead);
        text.remove_prefix(lead);
        while (take_any(
            text, {decimal == '.' ? "," : ".", "'", " ", no_break_space, narrow_no_break_space, curly_apostrophe})) {
            if (count_leading_digits(text) != group_digits) return std::nullopt;
            plain += text.substr(0, group_digits);
            text.remove_prefix(group_digits);
        }
        plain += text;
        text = plain;
    }
    double value = 0;
    const char* end = text.data() + text.size();
    const fast_float::parse_options format(fast_float::chars_format::general, decimal);
    if (text.empty()) return std::nullopt;
    const auto length =
        static_cast<std::size_t>(fast_float::from_chars_advanced(text.data(), end, value, format).ptr - text.data());
    if (length != text.size()) {
        if (!is_fortran_exponent(text.substr(0, length), text.substr(length), decimal)) return std::nullopt;
        std::string usual(text);
        usual[length] = 'e';
        end = usual.data() + usual.size();
        if (fast_float::from_chars_advanced(usual.data(), end, value, format).ptr != end) return std::nullopt;
    }
    return negative ? -value : value;
}

enum class Kind {
    missing,
    number,
    adorned, ///< Such as $5, 12% or (3): surely meant as a number, but we cannot know which.
    word
};

/// Tells the kind of a cell, given the words that stand for a missing one.
class Classifier {
public:
    explicit Classifier(const std::vector<std::string>& missing_words) {
        for (const std::string& word : missing_words) {
            std::string capitals = word;
            for (char& letter : capitals)
                if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
            words_.insert(words_.end(), {word, lower_case(word), capitals});
            if (const auto value = parse_number(word, '.'); value && !is_nan(*value)) numbers_.push_back(*value);
        }
    }

    bool is_missing(std::string_view cell) const {
        return cell.empty() || std::find(words_.begin(), words_.end(), cell) != words_.end();
    }

    /// Whether a missing word such as "-999" is also a number, so that parsed values must be checked too.
    bool has_missing_numbers() const { return !numbers_.empty(); }
    /// The value must not be NaN.
    bool is_missing(double value) const {
        for (const double number : numbers_)
            if (number == value) return true;
        return false;
    }

    Kind kind(std::string_view cell) const {
        if (is_missing(cell) || is_python_none(cell)) return Kind::missing;
        if (starts_like_no_number(cell) || is_ip_address(cell)) return Kind::word;
        if (is_number(cell)) return Kind::number;
        if (std::none_of(cell.begin(), cell.end(), is_digit)) return Kind::word;
        if (is_feet_and_inches(cell)) return Kind::word;
        std::string bare;
        while (!cell.empty()) {
            if (take_any(cell, {"$", "%", "(", ")", "=", "\"", "'", " ", no_break_space, pound_sign, yen_sign,
                                euro_sign, rupee_sign}))
                continue;
            bare += cell.front();
            cell.remove_prefix(1);
        }
        if (bare.ends_with('-')) bare.pop_back();
        return is_number(bare) ? Kind::adorned : Kind::word;
    }

private:
    /// Tells most words at a glance. Of the letters, only those of "inf" and "nan" can start a number.
    static bool starts_like_no_number(std::string_view cell) {
        const char first = cell.front();
        const bool is_letter = (first >= 'a' && first <= 'z') || (first >= 'A' && first <= 'Z');
        return is_letter && !has("iInN", first);
    }

    static bool is_feet_and_inches(std::string_view cell) {
        return is_digit(cell.front()) && has(cell, '\'') && cell.ends_with('"');
    }

    static bool is_number(std::string_view cell) { return parse_number(cell, '.') || parse_number(cell, ','); }

    std::vector<std::string> words_;
    std::vector<double> numbers_;
};

} // namespace tensorloader::detail::csv
