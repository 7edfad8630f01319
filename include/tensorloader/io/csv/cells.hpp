// What one cell holds: nothing, a number in any of the ways that people write them, or a word.
#pragma once

#include <tensorloader/core/text.hpp>
#include <tensorloader/io/csv/options.hpp>

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::detail::csv {

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

inline std::size_t count_leading_digits(std::string_view text) {
    return std::find_if_not(text.begin(), text.end(), is_digit) - text.begin();
}

// These are in UTF-8.
inline constexpr std::string_view minus_sign = "\xe2\x88\x92";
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
    if (text.empty() || fast_float::from_chars_advanced(text.data(), end, value, format).ptr != end)
        return std::nullopt;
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
            if (const auto value = parse_number(word, '.'); value && !std::isnan(*value)) numbers_.push_back(*value);
        }
    }

    bool is_missing(std::string_view cell) const {
        return cell.empty() || std::find(words_.begin(), words_.end(), cell) != words_.end();
    }

    /// Whether a missing word such as "-999" is also a number, so that parsed values must be checked too.
    bool has_missing_numbers() const { return !numbers_.empty(); }
    bool is_missing(double value) const {
        for (const double number : numbers_)
            if (number == value) return true;
        return false;
    }

    Kind kind(std::string_view cell) const {
        if (is_missing(cell)) return Kind::missing;
        if (is_number(cell)) return Kind::number;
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
    static bool is_number(std::string_view cell) { return parse_number(cell, '.') || parse_number(cell, ','); }

    std::vector<std::string> words_;
    std::vector<double> numbers_;
};

} // namespace tensorloader::detail::csv
