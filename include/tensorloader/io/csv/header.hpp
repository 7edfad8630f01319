// Whether a table's first row names its columns.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/text.hpp>
#include <tensorloader/io/csv/preview.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::detail::csv {

using PreviewRows = std::span<const PreviewRow>;

/// Weighs the first row of a table against the rows below it. Each `table` is a run of the preview's rows.
class HeaderJudge {
public:
    struct Counts {
        Index numbers = 0;
        Index words = 0;
    };

    HeaderJudge(const Preview& preview, const CsvOptions& options, const Classifier& classifier)
        : preview_(preview), options_(options), classifier_(classifier) {}

    Counts count(PreviewRows rows, Index column) const {
        Counts counts;
        for (const PreviewRow& row : rows) {
            const Kind kind = classifier_.kind(row[column]);
            if (kind == Kind::word)
                ++counts.words;
            else if (kind != Kind::missing)
                ++counts.numbers;
        }
        return counts;
    }

    bool starts_with_word(const PreviewRow& row) const {
        for (const std::string& cell : row.cells)
            if (!cell.empty()) return classifier_.kind(cell) != Kind::number && !classifier_.is_missing(cell);
        return false;
    }

    /// Whether the row has a name that the options use.
    bool has_known_name(const PreviewRow& row) const {
        const auto has = [&](const std::string& name) {
            return !name.empty() && std::any_of(row.cells.begin(), row.cells.end(), [&](const std::string& cell) {
                return lower_case(cell) == lower_case(name);
            });
        };
        if (!options_.like) return options_.label && has(options_.label->name);
        // One name alone may be a number, which data has too.
        const std::vector<CsvColumn>& known = options_.like->features;
        return !known.empty() && has(known.front().name) && has(known.back().name) &&
               has(known[known.size() / 2].name) && (known.size() > 2 || starts_with_word(row));
    }

    /// Whether the first row has a known name, or mostly words above columns of numbers.
    bool is_sure_header(PreviewRows table) const {
        const Evidence found = weigh(table);
        return options_.header.value_or(true) && (has_known_name(table[0]) || found.words > std::ssize(found.numbers));
    }

    /// Throws a Fault where the first row could be either names or data.
    bool is_header(PreviewRows table) const {
        if (options_.header) return *options_.header;
        if (is_sure_header(table) || has_pandas_index(table)) return true;
        const PreviewRow& first = table[0];
        const Evidence found = weigh(table);
        // In a table of words alone, a header has words that do not come again.
        if (found.numeric_columns == 0) return found.repeated == 0 && !options_.like;
        if (found.words > 0)
            throw Fault{first.start,
                        join({", column ", found.first_word + 1, " holds ", show(first[found.first_word]),
                              " among numbers. Fix it, or give header = true if that line names the columns."})};
        const bool looks_named = table.size() > 1 && has_numbers_for_names(found, table);
        const bool has_pandas_names = first[0] == "0" && found.numbers.size() >= min_counted_names &&
                                      counts_from_zero(found.numbers) && found.whole_below == 0;
        if (looks_named && (first[0].empty() || has_pandas_names)) return true;
        const bool may_be_title = found.empty == found.numeric_columns && found.repeated == 0 &&
                                  starts_with_word(first) && &first == preview_.rows.data();
        if (looks_named || may_be_title)
            throw Fault{first.start, " may be data, or a title or the columns' names. Give header = true or false."};
        return false;
    }

private:
    /// Names that count 0, 1, 2 are taken for pandas's only if there are this many.
    static constexpr std::size_t min_counted_names = 3;

    /// What the first row holds. A numeric column is one whose cells below that row are mostly numbers.
    struct Evidence {
        std::vector<double> numbers; ///< Its numbers in numeric columns, with NaN for those that are not whole.
        std::vector<double> next;    ///< The second row's values under those.
        Index numeric_columns = 0;
        Index words = 0;       ///< Its words in numeric columns.
        Index first_word = 0;  ///< The column of the first of those.
        Index empty = 0;       ///< Its empty cells in numeric columns.
        Index repeated = 0;    ///< Its words that come again in columns of words.
        Index whole_below = 0; ///< Columns under its numbers that are mostly whole numbers.
    };

    static std::optional<double> value_of(std::string_view cell) {
        const std::optional<double> value = parse_number(cell, '.');
        return value ? value : parse_number(cell, ',');
    }

    static bool is_whole(std::string_view cell) { return cell.find_first_of(".,") == std::string_view::npos; }

    static bool counts_from_zero(const std::vector<double>& values) {
        for (std::size_t i = 0; i < values.size(); ++i)
            if (values[i] != static_cast<double>(i)) return false;
        return true;
    }

    Evidence weigh(PreviewRows table) const {
        const PreviewRow& first = table[0];
        const PreviewRows below = table.subspan(1);
        Evidence found;
        for (Index column = 0; column < preview_.filled; ++column) {
            const Counts own = count(table.first(1), column);
            const Counts rest = count(below, column);
            const bool is_numeric = below.empty() ? own.numbers > 0 : rest.numbers > 0 && rest.numbers >= rest.words;
            if (!is_numeric) {
                const auto repeats_first = [&](const PreviewRow& row) { return row[column] == first[column]; };
                if (own.words > 0 && std::any_of(below.begin(), below.end(), repeats_first)) ++found.repeated;
                continue;
            }
            ++found.numeric_columns;
            if (own.words > 0) {
                if (found.words == 0) found.first_word = column;
                ++found.words;
            }
            if (first[column].empty()) ++found.empty;
            if (own.numbers == 0) continue;
            found.numbers.push_back(is_whole(first[column]) ? value_of(first[column]).value_or(NAN) : NAN);
            found.next.push_back(below.empty() ? NAN : value_of(below[0][column]).value_or(NAN));
            const auto has_whole = [&](const PreviewRow& row) { return is_whole(row[column]); };
            if (2 * std::count_if(below.begin(), below.end(), has_whole) >= std::ssize(below)) ++found.whole_below;
        }
        return found;
    }

    /// Whether the first column is pandas's index: an empty cell, with 0, 1, 2 below it.
    static bool has_pandas_index(PreviewRows table) {
        constexpr std::size_t rows_to_check = 4;
        for (std::size_t row = 1; row < std::min(table.size(), rows_to_check); ++row)
            if (table[row][0] != std::to_string(row - 1)) return false;
        return table.size() > 2 && table[0][0].empty();
    }

    static bool are_years(const std::vector<double>& values) {
        constexpr double first_year = 1800;
        constexpr double last_year = 2100;
        return std::all_of(values.begin(), values.end(),
                           [=](double value) { return value >= first_year && value <= last_year; });
    }

    /// Whether the first row has whole numbers in rising or falling order, and is unlike the rows below. Such names
    /// are pandas's 0, 1, 2, or years, or wavelengths above fractions.
    static bool has_numbers_for_names(const Evidence& found, PreviewRows table) {
        const std::vector<double>& values = found.numbers;
        if (values.size() < 2) return false;
        for (std::size_t i = 1; i < values.size(); ++i)
            if (!((values[i] - values[i - 1]) * (values[1] - values[0]) > 0)) return false;
        constexpr std::size_t min_rows_of_fractions = 3;
        const bool count_columns =
            values.size() >= min_counted_names && counts_from_zero(values) && found.next[1] != found.next[0] + 1;
        const bool years_above_others = are_years(values) && !are_years(found.next);
        const bool above_fractions = found.whole_below == 0 && table.size() > min_rows_of_fractions;
        return count_columns || years_above_others || above_fractions;
    }

    const Preview& preview_;
    const CsvOptions& options_;
    const Classifier& classifier_;
};

} // namespace tensorloader::detail::csv
