// Whether a table's first row names its columns.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/text.hpp>
#include <tensorloader/io/csv/first_row.hpp>
#include <tensorloader/io/csv/options.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace tensorloader::detail::csv {

struct HeaderVerdict {
    bool is_header = false;
    std::optional<Fault> doubt{};
};

/// Draws the conclusions from `FirstRowEvidence`. Each `table` is a run of the preview's rows.
class HeaderJudge {
public:
    /// `known` is the layout of another file of the same kind, or null.
    HeaderJudge(const Preview& preview, const CsvOptions& options, const Classifier& classifier, const CsvLayout* known)
        : preview_(preview), options_(options), classifier_(classifier) {
        if (known == nullptr) return;
        for (const CsvColumn& column : known->features) known_names_.push_back(column.name);
        for (const CsvField& field : known->fields)
            for (const CsvColumn& column : field.columns) known_names_.push_back(column.name);
        if (known_names_.empty() && known->label) known_names_.push_back(known->label->name);
    }

    bool starts_with_word(const PreviewRow& row) const {
        for (const std::string& cell : row.cells)
            if (!cell.empty()) return classifier_.kind(cell) != Kind::number && !classifier_.is_missing(cell);
        return false;
    }

    /// Whether the row has a name that the options use.
    bool has_known_name(const PreviewRow& row) const {
        const std::vector<std::string>& known = known_names_;
        if (known.empty()) return options_.label && has_name(row, options_.label->name);
        // One name alone may be a number, which data has too.
        return has_name(row, known.front()) && has_name(row, known.back()) && has_name(row, known[known.size() / 2]) &&
               (known.size() > 2 || starts_with_word(row));
    }

    /// Whether the first row has a known name, or mostly words above columns of numbers.
    bool is_sure_header(PreviewRows table) const { return is_sure_header(table, weigh(table)); }

    /// Throws a Fault where nothing favours either reading.
    HeaderVerdict judge(PreviewRows table) const {
        if (options_.header) return {*options_.header};
        const FirstRowEvidence found = weigh(table);
        if (is_sure_header(table, found)) return {true};
        HeaderVerdict verdict;
        if (has_row_labels(table, found))
            verdict = judge_above_row_labels(table, found);
        else if (found.counts_from_zero && table.size() > 1)
            verdict = judge_counted_names(table, found);
        else if (found.number_columns == 0)
            verdict = judge_words(table, found);
        else
            verdict = judge_numbers(table, found);
        // Where the other file was read in the same way, the user has settled it already.
        if (!known_names_.empty() && known_names_[0].empty() != verdict.is_header) verdict.doubt.reset();
        return verdict;
    }

private:
    /// From this many on, numbers in order are no accident.
    static constexpr Index telling_count = 3;

    FirstRowEvidence weigh(PreviewRows table) const { return {table, preview_.filled, classifier_}; }

    static bool has_name(const PreviewRow& row, const std::string& name) {
        const auto is_name = [&](const std::string& cell) { return lower_case(cell) == lower_case(name); };
        return !name.empty() && std::any_of(row.cells.begin(), row.cells.end(), is_name);
    }

    bool is_sure_header(PreviewRows table, const FirstRowEvidence& found) const {
        if (!options_.header.value_or(true)) return false;
        if (has_known_name(table[0]) || found.words_above_numbers > std::ssize(found.numbers)) return true;
        return found.counts_from_zero && !known_names_.empty() && has_name(table[0], known_names_[0]);
    }

    static HeaderVerdict doubtful(bool is_header, PreviewRows table) {
        const char* reading = is_header ? " was taken for the columns' names, but may be a sample."
                                        : " was taken for a sample, but may be the columns' names.";
        return {is_header, Fault{table[0].start, join({reading, " Give header = true or false."})}};
    }

    /// Whether the first column is pandas's index: an empty cell, with 0, 1, 2 below it.
    static bool has_row_labels(PreviewRows table, const FirstRowEvidence& found) {
        const Index below = std::ssize(table) - 1;
        return table[0][0].empty() && below > 1 && found.counted_rows >= std::min(below, telling_count);
    }

    /// The row is a header. It may be a sample with a missing cell if its other cells are like those below.
    static HeaderVerdict judge_above_row_labels(PreviewRows table, const FirstRowEvidence& found) {
        const bool are_all_counted = found.counted_rows + 1 == std::ssize(table);
        const bool has_fraction =
            std::any_of(found.numbers.begin(), found.numbers.end(), [](const TopNumber& top) { return !top.whole; });
        const bool has_names = found.numbers.empty() || (are_all_counted && are_in_order(found.numbers));
        return has_names && !has_fraction && found.repeated == 0 ? HeaderVerdict{true} : doubtful(true, table);
    }

    /// The row is 0, 1, 2 and so on. It is a header above words or fractions, or if it is long enough.
    HeaderVerdict judge_counted_names(PreviewRows table, const FirstRowEvidence& found) const {
        const std::vector<TopNumber>& tops = found.numbers;
        if (found.numbers_above_words > 0) return {true};
        if (tops.empty()) return doubtful(false, table);
        const bool is_above_axis = tops[0].others_rise && std::ssize(table) > telling_count;
        if (tops.size() > 1 && found.all_numbers([](const TopNumber& top) { return top.above_fractions; }))
            return is_above_axis ? doubtful(true, table) : HeaderVerdict{true};
        const bool next_row_counts = tops.size() > 1 && tops[0].next && tops[1].next == *tops[0].next + 1;
        if (preview_.filled < telling_count || next_row_counts) {
            const bool starts_series = is_above_axis || (tops[0].others_rise && (next_row_counts || tops[0].next == 1));
            return starts_series && !tops[0].above_fractions ? HeaderVerdict{false} : doubtful(false, table);
        }
        const bool may_be_data =
            is_above_axis || found.all_numbers([](const TopNumber& top) { return top.is_among_others; });
        return may_be_data ? doubtful(true, table) : HeaderVerdict{true};
    }

    /// In a table of words alone, the row is a sample if its words come again or have the pattern of those below.
    HeaderVerdict judge_words(PreviewRows table, const FirstRowEvidence& found) const {
        if (!known_names_.empty()) return {false};
        if (found.copy != nullptr && found.repeated_apart == 0 && preview_.filled > 1)
            return {false, Fault{found.copy->start, " repeats the first row, as the header of a second file would. "
                                                    "Remove it, or give header = false if both are samples."}};
        if (found.repeated > 0) return found.unlike_others > 0 ? doubtful(false, table) : HeaderVerdict{false};
        if (found.like_others > 0 && found.unlike_others == 0) return {false};
        const bool may_be_data = found.like_others > 0 || (found.with_any_pattern > 0 && found.unlike_others == 0);
        return may_be_data ? doubtful(true, table) : HeaderVerdict{true};
    }

    /// The row has numbers above numbers. It is a sample unless those look like names, and a header only if something
    /// else in the row agrees.
    HeaderVerdict judge_numbers(PreviewRows table, const FirstRowEvidence& found) const {
        const PreviewRow& first = table[0];
        const bool has_rows = std::ssize(table) > telling_count;
        const bool are_years = found.all_numbers([](const TopNumber& top) { return is_year(top.whole); }) &&
                               !found.all_numbers([](const TopNumber& top) { return is_year(top.next); });
        const bool are_above_fractions =
            found.all_numbers([](const TopNumber& top) { return top.whole && top.above_fractions; });
        const bool are_far_off = found.all_numbers([](const TopNumber& top) { return top.whole && top.is_far_off; });
        const bool has_new_words = found.words_above_words > 0 && found.repeated + found.like_others == 0;
        const bool are_counted = counts_columns(found.numbers);
        const bool is_series = table.size() > 1 && found.numbers.size() > 1 && are_in_order(found.numbers);
        const bool look_like_names = is_series && (are_years || are_counted || (are_above_fractions && has_rows));

        if (look_like_names && (first[0].empty() || (are_counted && are_above_fractions))) return {true};
        if (look_like_names && found.words_above_numbers > 0 && (are_years || are_counted)) return {true};
        if (found.words_above_numbers > 0)
            throw Fault{first.start,
                        join({", column ", found.first_word + 1, " holds ", show(first[found.first_word]),
                              " among numbers. Fix it, or give header = true if that line names the columns."})};
        const bool may_be_title = found.gaps_above_numbers == found.number_columns && found.repeated == 0 &&
                                  starts_with_word(first) && &first == preview_.rows.data();
        const bool has_lone_year = are_years && are_far_off && has_new_words && has_rows;
        if (has_lone_year && are_above_fractions && !is_series) return {true};
        if (look_like_names || has_lone_year || may_be_title)
            throw Fault{first.start, " may be data, or a title or the columns' names. Give header = true or false."};

        const bool are_unlike_below = are_above_fractions && has_rows;
        const bool stands_out = (are_years && (are_far_off || are_unlike_below || (has_new_words && has_rows))) ||
                                (has_new_words && (found.unlike_others > 0 || (are_unlike_below && are_far_off)));
        return table.size() > 1 && stands_out ? doubtful(false, table) : HeaderVerdict{false};
    }

    /// Whether they are whole numbers that rise or fall throughout.
    static bool are_in_order(const std::vector<TopNumber>& tops) {
        if (std::any_of(tops.begin(), tops.end(), [](const TopNumber& top) { return !top.whole; })) return false;
        for (std::size_t i = 1; i < tops.size(); ++i)
            if ((*tops[i].whole - *tops[i - 1].whole) * (*tops[1].whole - *tops[0].whole) <= 0) return false;
        return true;
    }

    /// Whether they are 0, 1, 2 and so on, above a row that does not count.
    static bool counts_columns(const std::vector<TopNumber>& tops) {
        for (std::size_t i = 0; i < tops.size(); ++i)
            if (tops[i].whole != static_cast<double>(i)) return false;
        return std::ssize(tops) >= telling_count && !(tops[0].next && tops[1].next == *tops[0].next + 1);
    }

    const Preview& preview_;
    const CsvOptions& options_;
    const Classifier& classifier_;
    std::vector<std::string> known_names_;
};

} // namespace tensorloader::detail::csv
