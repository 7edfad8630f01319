// How a table's first row differs from the rows below it. This is all the evidence about a header.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/io/csv/preview.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::detail::csv {

inline std::optional<double> finite_value(std::string_view cell) {
    std::optional<double> value = parse_number(cell, '.');
    if (!value) value = parse_number(cell, ',');
    return value && is_finite(*value) ? value : std::nullopt;
}

inline bool is_written_whole(std::string_view cell) { return cell.find_first_of(".,") == std::string_view::npos; }

inline bool is_year(std::optional<double> value) {
    constexpr double first_year = 1800;
    constexpr double last_year = 2100;
    return value && *value >= first_year && *value <= last_year;
}

/// Returns what like cells have in common: ".jpg" for "cat.jpg", and "row #" for "row 12". A cell with neither a file's
/// extension nor a digit has no pattern.
inline std::string pattern_of(std::string_view cell) {
    constexpr std::size_t longest_extension = 5;
    const std::string_view extension = cell.substr(std::min(cell.size(), cell.rfind('.')));
    if (extension.size() > 2 && extension.size() <= longest_extension && extension[1] >= 'A')
        return std::string(extension);
    if (std::none_of(cell.begin(), cell.end(), is_digit)) return {};
    std::string pattern;
    for (const char letter : cell)
        if (!is_digit(letter) || !pattern.ends_with('#')) pattern += is_digit(letter) ? '#' : letter;
    return pattern;
}

/// A number in the first row, above a column of numbers.
struct TopNumber {
    std::optional<double> whole; ///< Its value, if it is written as a whole number.
    std::optional<double> next;  ///< The value right below it.
    bool above_fractions = false;
    bool is_among_others = false; ///< Whether it lies between the lowest and the highest value below.
    bool is_far_off = true;       ///< Whether no value below is within a factor of two.
    bool others_rise = true;      ///< Whether each value below is above the one before, as on an axis.
};

struct FirstRowEvidence {
    FirstRowEvidence(PreviewRows table, Index width, const Classifier& classifier) {
        const PreviewRow& first = table[0];
        const PreviewRows below = table.subspan(1);
        for (Index column = 0; column < width; ++column) {
            const KindCounts own = count_kinds(table.first(1), column, classifier);
            const KindCounts rest = count_kinds(below, column, classifier);
            counts_from_zero = counts_from_zero && first[column] == std::to_string(column);
            if (below.empty() ? own.numbers == 0 : rest.numbers == 0 || rest.numbers < rest.words) {
                if (own.numbers > 0 && rest.numbers == 0 && rest.words > 0) ++numbers_above_words;
                if (own.words > 0) weigh_word(first, below, column);
                continue;
            }
            ++number_columns;
            if (own.words > 0 && words_above_numbers == 0) first_word = column;
            words_above_numbers += own.words;
            if (first[column].empty()) ++gaps_above_numbers;
            if (own.numbers > 0) numbers.push_back(weigh_number(first[column], below, column));
        }
        for (const PreviewRow& row : below) {
            if (row[0] != std::to_string(counted_rows)) break;
            ++counted_rows;
        }
    }

    /// Whether the first row has numbers, and `test` holds for each.
    template <class Test> bool all_numbers(Test test) const {
        return !numbers.empty() && std::all_of(numbers.begin(), numbers.end(), test);
    }

    // These are about the columns whose cells below the first row are mostly numbers.
    Index number_columns = 0;
    std::vector<TopNumber> numbers;
    Index words_above_numbers = 0;
    Index first_word = 0; ///< The column of the first of those words.
    Index gaps_above_numbers = 0;

    // These are about the other columns.
    Index numbers_above_words = 0;
    Index words_above_words = 0;
    Index repeated = 0;               ///< The first row's words that come again.
    Index repeated_apart = 0;         ///< Those that come again in a row that is no copy of the first.
    Index like_others = 0;            ///< Its words that have the pattern of most cells below.
    Index unlike_others = 0;          ///< Its words without a pattern, where most cells below have one.
    Index with_any_pattern = 0;       ///< Its words with some pattern, where most cells below have various ones.
    const PreviewRow* copy = nullptr; ///< The first row below that is the same as the first.

    bool counts_from_zero = true; ///< Whether the first row is 0, 1, 2 and so on, as pandas names columns.
    Index counted_rows = 0;       ///< The rows below whose first cells are 0, 1, 2 and so on, as pandas labels rows.

private:
    void weigh_word(const PreviewRow& first, PreviewRows below, Index column) {
        const std::string pattern = pattern_of(first[column]);
        const std::string next_pattern = below.empty() ? std::string() : pattern_of(below[0][column]);
        bool comes_again = false;
        bool comes_apart = false;
        Index with_pattern = 0;
        Index with_same_pattern = 0;
        Index with_next_pattern = 0;
        for (const PreviewRow& row : below) {
            const std::string other = pattern_of(row[column]);
            if (!other.empty()) ++with_pattern;
            if (!other.empty() && other == pattern) ++with_same_pattern;
            if (other == next_pattern) ++with_next_pattern;
            if (row[column] != first[column]) continue;
            comes_again = true;
            if (row.cells != first.cells)
                comes_apart = true;
            else if (copy == nullptr)
                copy = &row;
        }
        ++words_above_words;
        if (comes_again) ++repeated;
        if (comes_apart) ++repeated_apart;
        if (2 * with_same_pattern > std::ssize(below)) ++like_others;
        if (2 * with_pattern <= std::ssize(below)) return;
        if (pattern.empty())
            ++unlike_others;
        else if (with_next_pattern < std::ssize(below))
            ++with_any_pattern;
    }

    static TopNumber weigh_number(std::string_view cell, PreviewRows below, Index column) {
        TopNumber top;
        if (!below.empty()) top.next = finite_value(below[0][column]);
        const auto has_whole = [&](const PreviewRow& row) { return is_written_whole(row[column]); };
        top.above_fractions = 2 * std::count_if(below.begin(), below.end(), has_whole) < std::ssize(below);
        if (is_written_whole(cell)) top.whole = finite_value(cell);
        if (!top.whole) return top;
        bool has_lower = false;
        bool has_higher = false;
        double before = *top.whole;
        for (const PreviewRow& row : below) {
            const std::optional<double> value = finite_value(row[column]);
            if (!value) continue;
            has_lower = has_lower || *value <= *top.whole;
            has_higher = has_higher || *value >= *top.whole;
            if (2 * *value >= *top.whole && *value <= 2 * *top.whole) top.is_far_off = false;
            if (*value <= before) top.others_rise = false;
            before = *value;
        }
        top.is_among_others = has_lower && has_higher;
        return top;
    }
};

} // namespace tensorloader::detail::csv
