// Whether a table's first row names its columns.
#pragma once

#include <tensorloader/io/csv/sample.hpp>

#include <span>

namespace tensorloader::detail::csv {

using Rows = std::span<const SampleRow>;

class HeaderJudge {
public:
    struct Counts {
        Index numbers = 0, words = 0;
    };

    HeaderJudge(const Sample& sample, const CsvOptions& options, const Classifier& classifier)
        : sample_(sample), options_(options), classifier_(classifier) {}

    Counts count(Rows rows, Index column) const {
        Counts counts;
        for (const SampleRow& row : rows)
            if (const Kind kind = classifier_.kind(row[column]); kind != Kind::missing)
                ++(kind == Kind::word ? counts.words : counts.numbers);
        return counts;
    }

    bool starts_with_word(const SampleRow& row) const {
        for (const std::string& cell : row.cells)
            if (!cell.empty()) return classifier_.kind(cell) != Kind::number && !classifier_.is_missing(cell);
        return false;
    }

    /// Whether the row has a name that the options use.
    bool has_known_name(const SampleRow& row) const {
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

    /// It has a known name, or words above numbers.
    bool is_sure_header(Rows table) const {
        const Evidence found = weigh(table);
        return options_.header.value_or(true) && (has_known_name(table[0]) || found.words > std::ssize(found.numbers));
    }

    bool is_header(Rows table) const {
        if (options_.header) return *options_.header;
        if (is_sure_header(table) || has_pandas_index(table)) return true;
        const SampleRow& first = table[0];
        const Evidence found = weigh(table);
        // In a table of words alone, a header has words that do not come again.
        if (found.numeric_columns == 0) return found.repeated == 0 && !options_.like;
        if (found.words > 0)
            throw Fault{first.start,
                        join({", column ", found.first_word + 1, " holds ", show(first[found.first_word]),
                              " among numbers. Fix it, or give header = true if that line names the columns."})};
        const bool looks_named = table.size() > 1 && has_numbers_for_names(found, table);
        if (looks_named && (first[0].empty() || (first[0] == "0" && found.numbers.size() >= 3 &&
                                                 counts_from_zero(found.numbers) && found.whole_below == 0)))
            return true;
        if (looks_named || (found.empty == found.numeric_columns && found.repeated == 0 && starts_with_word(first) &&
                            &first == sample_.rows.data()))
            throw Fault{first.start, " may be data, or a title or the columns' names. Give header = true or false."};
        return false;
    }

private:
    /// Of the first row, mostly where it stands above columns of numbers.
    struct Evidence {
        std::vector<double> numbers, next; ///< Its own, and those of the second row.
        Index numeric_columns = 0, words = 0, first_word = 0, empty = 0;
        Index repeated = 0;    ///< Its words that come again in columns of words.
        Index whole_below = 0; ///< Columns under its numbers that are mostly whole numbers.
    };

    static std::optional<double> value_of(std::string_view cell) {
        const std::optional<double> value = parse_number(cell, '.');
        return value ? value : parse_number(cell, ',');
    }

    static bool is_whole(std::string_view cell) { return cell.find_first_of(".,") == std::string_view::npos; }

    static bool counts_from_zero(const std::vector<double>& values) {
        return std::all_of(values.begin(), values.end(), [next = 0.](double value) mutable { return value == next++; });
    }

    Evidence weigh(Rows table) const {
        const SampleRow& first = table[0];
        const Rows below = table.subspan(1);
        Evidence found;
        for (Index column = 0; column < sample_.filled; ++column) {
            const Counts own = count(table.first(1), column), rest = count(below, column);
            if (!(below.empty() ? own.numbers > 0 : rest.numbers > 0 && rest.numbers >= rest.words)) {
                found.repeated += own.words > 0 && std::any_of(below.begin(), below.end(), [&](const SampleRow& row) {
                                      return row[column] == first[column];
                                  });
                continue;
            }
            if (own.words > 0 && found.words++ == 0) found.first_word = column;
            ++found.numeric_columns, found.empty += first[column].empty() ? 1 : 0;
            if (own.numbers == 0) continue;
            found.numbers.push_back(is_whole(first[column]) ? value_of(first[column]).value_or(NAN) : NAN);
            found.next.push_back(below.empty() ? NAN : value_of(below[0][column]).value_or(NAN));
            found.whole_below += 2 * std::count_if(below.begin(), below.end(),
                                                   [&](const SampleRow& row) { return is_whole(row[column]); }) >=
                                 std::ssize(below);
        }
        return found;
    }

    /// Nothing, above 0, 1, 2.
    static bool has_pandas_index(Rows table) {
        for (std::size_t row = 1; row < std::min<std::size_t>(table.size(), 4); ++row)
            if (table[row][0] != std::to_string(row - 1)) return false;
        return table.size() > 2 && table[0][0].empty();
    }

    /// Whole numbers in order, unlike the rows below: pandas's 0, 1, 2, or years, or wavelengths above fractions.
    static bool has_numbers_for_names(const Evidence& found, Rows table) {
        const std::vector<double>& values = found.numbers;
        if (values.size() < 2) return false;
        for (std::size_t i = 1; i < values.size(); ++i)
            if (!((values[i] - values[i - 1]) * (values[1] - values[0]) > 0)) return false;
        const auto are_years = [](const std::vector<double>& all) {
            return std::all_of(all.begin(), all.end(), [](double value) { return value >= 1800 && value <= 2100; });
        };
        return (values.size() >= 3 && counts_from_zero(values) && found.next[1] != found.next[0] + 1) ||
               (are_years(values) && !are_years(found.next)) || (found.whole_below == 0 && table.size() > 3);
    }

    const Sample& sample_;
    const CsvOptions& options_;
    const Classifier& classifier_;
};

} // namespace tensorloader::detail::csv
