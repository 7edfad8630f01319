// Where a table starts in its file, and how wide it is.
#pragma once

#include <tensorloader/io/csv/header.hpp>

namespace tensorloader::detail::csv {

struct Outline {
    char separator = ',';
    bool has_header = false;
    std::vector<std::string> names; ///< One a column. Without a header they are empty.
    std::vector<bool> has_words;    ///< In the first rows.
    std::string_view body;
    const char* totals = nullptr; ///< A last row that seems to add up the others.

    Index width() const { return std::ssize(names); }

    /// `, column 3 ("age")`, counted from 1 as editors do.
    std::string column(Index number) const {
        return join({", column ", number + 1, names[number].empty() ? "" : " (" + show(names[number]) + ")"});
    }

    /// The column as an option would name it.
    std::string key(Index number) const { return names[number].empty() ? join({number}) : show(names[number]); }
};

class OutlineFinder {
public:
    OutlineFinder(std::string_view text, const CsvOptions& options, const Classifier& classifier)
        : options_(options), classifier_(classifier), end_(text.data() + text.size()), sample_(take_sample(text)),
          judge_(sample_, options, classifier) {}

    Outline find() const {
        const Rows all = sample_.rows;
        if (all.empty() && sample_.fault) throw *sample_.fault;
        if (all.empty()) fail({"it has no rows."});
        Rows table = all;
        while (table.size() > 1 && !is_r_header(table) && (is_misfit(table[0]) || is_padded(table[0])))
            table = table.subspan(1);
        // Unless a header surely follows them, only plain titles are surely neither data nor the header.
        if (!is_r_header(table) && !judge_.is_sure_header(table))
            for (table = all; table.size() > 1 && (is_misfit(table[0]) || is_title_over_numbers(table));
                 table = table.subspan(1))
                if (is_misfit(table[0])) require_plain_title(table[0], table[1]);
        const bool has_header = is_r_header(table) || judge_.is_header(table);
        Outline outline{sample_.separator, has_header, {}, {}, {}};
        if (has_header) outline.names = table[0].cells;
        if (is_r_header(table)) outline.names.insert(outline.names.begin(), "");
        const char* start = has_header ? table[0].end : table[0].start;
        outline.body = {start, static_cast<std::size_t>(end_ - start)};
        outline.names.resize(has_header ? std::max(sample_.filled, table[0].filled) : width_without_header(start));
        // NumPy writes its header as a comment.
        if (has_header && outline.names[0].starts_with("# ")) outline.names[0].erase(0, 2);
        if (has_header) table = table.subspan(1);
        for (Index column = 0; column < outline.width(); ++column)
            outline.has_words.push_back(judge_.count(table, column).words > 0);
        outline.totals = find_totals(outline.body, table);
        return outline;
    }

private:
    Sample take_sample(std::string_view text) const {
        const auto skip_line = [&] {
            text.remove_prefix(std::min(text.size(), text.find_first_of("\r\n")));
            take_any(text, {"\r\n", "\r", "\n"});
        };
        for (Index line = 0; line < options_.skip_lines && !text.empty(); ++line) skip_line();
        std::optional<char> separator = options_.separator;
        if (text.size() > 5 && lower_case(text.substr(0, 4)) == "sep=" && !is_line_end(text[4]) &&
            is_line_end(text[5])) { // Excel's hint.
            separator = separator.value_or(text[4]);
            skip_line();
        }
        return separator ? Sample(text, *separator) : find_separator(text, classifier_);
    }

    bool is_misfit(const SampleRow& row) const {
        return (row.size() < sample_.filled || row.filled > sample_.width) && judge_.starts_with_word(row);
    }

    /// A spreadsheet saves a title with a separator for each column.
    bool is_padded(const SampleRow& row) const {
        const Index used = row.size() - std::count(row.cells.begin(), row.cells.end(), "");
        return row.filled < sample_.filled && 2 * used <= sample_.filled && judge_.starts_with_word(row);
    }

    /// R's write.table quotes its names and row labels, and leaves out the cell above those.
    bool is_r_header(Rows table) const {
        return table.size() > 1 && table[0].size() >= 2 && table[0].filled + 1 == sample_.width &&
               table[0].size() + 1 == sample_.width && *table[0].start == '"' && *table[1].start == '"' &&
               options_.header.value_or(true) && !judge_.is_sure_header(table.subspan(1));
    }

    bool is_title_over_numbers(Rows table) const {
        if (!is_padded(table[0]) || judge_.has_known_name(table[0])) return false;
        const HeaderJudge::Counts below = judge_.count(table.subspan(1), table[0].filled - 1);
        return judge_.count(table.first(1), table[0].filled - 1).words > 0 && below.numbers > below.words;
    }

    void require_plain_title(const SampleRow& row, const SampleRow& next) const {
        const Sample spaced(row[0], ' ');
        if (spaced.width > 1 && spaced.share_of_numbers(classifier_) > 0.99)
            throw Fault{row.start, " has spaces between numbers, unlike the lines below. Give separator = ' ', or "
                                   "skip_lines if it is a title."};
        if (row[0].starts_with('#') || count_line_ends({row.end, static_cast<std::size_t>(next.start - row.end)}) > 1)
            return;
        if (row.filled > 1)
            throw Fault{row.start, join({" has ", row.size(), " cells, but the table has ", sample_.filled,
                                         " columns. Fix it, or give skip_lines if it is a title."})};
        const auto is_digits = [](std::string_view cell) { return std::all_of(cell.begin(), cell.end(), is_digit); };
        if (!options_.separator && sample_.separator == ',' && sample_.width == 2 &&
            next[0].find('.') == std::string::npos && is_digits(next[1]) && classifier_.kind(next[0]) == Kind::number)
            throw Fault{next.start,
                        " may be two columns, or one with a decimal comma. Give separator: ',' for two, ';' for one."};
    }

    /// A last column that starts empty is a trailing separator only if it stays so.
    Index width_without_header(const char* start) const {
        Index filled = std::max<Index>(sample_.filled, 1);
        for (Splitter splitter(start, end_, sample_.separator); filled < sample_.width && splitter.find_row(end_);)
            filled = std::clamp(read_row(splitter).filled, filled, sample_.width);
        return filled;
    }

    const char* find_totals(std::string_view body, Rows table) const {
        body = body.substr(0, body.find_last_not_of(join({"\r\n\t\" ", std::string(1, sample_.separator)})) + 1);
        std::string_view last = body.substr(body.find_last_of("\r\n") + 1);
        const char* start = last.data();
        take_any(last, {"\""});
        const std::string first = lower_case(
            last.substr(0, std::min<std::size_t>(20, last.find_first_of(std::string{'"', ':', sample_.separator}))));
        const auto is_same = [&](const SampleRow& row) { return row.start != start && lower_case(row[0]) == first; };
        const bool is_total = first == "total" || first == "totals" || first == "grand total";
        return is_total && std::none_of(table.begin(), table.end(), is_same) ? start : nullptr;
    }

    const CsvOptions& options_;
    const Classifier& classifier_;
    const char* end_;
    Sample sample_;
    HeaderJudge judge_;
};

} // namespace tensorloader::detail::csv
