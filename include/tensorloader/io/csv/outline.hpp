// Where a table starts in its file, and how wide it is.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/text.hpp>
#include <tensorloader/io/csv/header.hpp>
#include <tensorloader/io/csv/separator.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::detail::csv {

/// What is known of a table before its body is parsed.
struct Outline {
    char separator = ',';
    bool has_header = false;
    std::vector<std::string> names; ///< One a column. Without a header they are empty.
    std::vector<KindCounts> kinds;  ///< What each column has in the preview.
    std::string_view header;        ///< The header's own text.
    std::string_view body;          ///< The text below the header.
    const char* totals = nullptr;   ///< A last row that seems to add up the others.
    std::string_view marks;         ///< A row right below the header that has nothing but marks such as "-".
    std::optional<Fault> separator_doubt;
    std::optional<Fault> header_doubt;

    Index width() const { return std::ssize(names); }

    /// Returns `, column 3 ("age")` for an error message. It counts from 1, as editors do.
    std::string column(Index index) const {
        return join({", column ", index + 1, names[index].empty() ? "" : " (" + show(names[index]) + ")"});
    }

    /// Returns the column as an option would name it.
    std::string key(Index index) const { return names[index].empty() ? join({index}) : show(names[index]); }
};

/// Finds the outline from a preview of the first rows: it passes over titles, and asks `HeaderJudge` about the next
/// row.
class OutlineFinder {
public:
    /// `known` is the layout of another file of the same kind, or null.
    OutlineFinder(std::string_view text, const CsvOptions& options, const Classifier& classifier,
                  const CsvLayout* known)
        : options_(options), classifier_(classifier), end_(text.data() + text.size()), preview_(take_preview(text)),
          judge_(preview_, options, classifier, known) {}

    Outline find() const {
        if (preview_.rows.empty() && preview_.fault) throw *preview_.fault;
        if (preview_.rows.empty()) fail({"it has no rows."});
        PreviewRows table = without_titles(preview_.rows);
        const HeaderVerdict verdict = is_r_header(table) ? HeaderVerdict{true} : judge_.judge(table);
        const bool has_header = verdict.is_header;
        Outline outline;
        outline.separator_doubt = preview_.doubt;
        outline.header_doubt = verdict.doubt;
        if (has_header) outline.header = table[0].text();
        outline.separator = preview_.separator;
        outline.has_header = has_header;
        if (has_header) outline.names = table[0].cells;
        if (is_r_header(table)) outline.names.insert(outline.names.begin(), "");
        const char* start = has_header ? table[0].end : table[0].start;
        outline.body = {start, static_cast<std::size_t>(end_ - start)};
        if (has_header && !options_.header) {
            if (const std::optional<Fault> doubt = doubt_header(table, outline.body)) outline.header_doubt = doubt;
        }
        outline.names.resize(has_header ? std::max(preview_.filled, table[0].filled) : width_without_header(start));
        // NumPy writes its header as a comment.
        if (has_header && outline.names[0].starts_with("# ")) outline.names[0].erase(0, 2);
        if (has_header) table = table.subspan(1);
        for (Index column = 0; column < outline.width(); ++column) outline.kinds.push_back(kinds_in(table, column));
        if (has_header && !table.empty() && has_only_marks(table[0])) outline.marks = table[0].text();
        outline.totals = find_totals(outline.body, table);
        return outline;
    }

private:
    /// Beside numbers, or if the options say that points group thousands, 1.200.100.000 is a number and no address.
    KindCounts kinds_in(PreviewRows table, Index column) const {
        KindCounts kinds = count_kinds(table, column, classifier_);
        if (kinds.numbers == 0 && options_.decimal != ',') return kinds;
        for (const PreviewRow& row : table) {
            if (!is_ip_address(row[column]) || !parse_number(row[column], ',')) continue;
            --kinds.words;
            ++kinds.numbers;
        }
        return kinds;
    }

    /// Looks for what speaks against a row that was taken for the header, and that no column of numbers will show.
    std::optional<Fault> doubt_header(PreviewRows table, std::string_view body) const {
        const PreviewRow& header = table[0];
        if (table.size() > 1 && is_padded(header) && table[1].filled == preview_.filled &&
            !judge_.is_sure_header(table))
            return Fault{header.start, " was taken for the columns' names, but may be a title. Give skip_lines if it "
                                       "is one, or else header = true."};
        const auto is_word = [&](const std::string& cell) { return classifier_.kind(cell) == Kind::word; };
        if (header.size() == 1 || std::any_of(header.cells.begin(), header.cells.end(), is_word)) return std::nullopt;
        const char* copy = find_line(body, header.text());
        if (copy == nullptr) return std::nullopt;
        return Fault{copy, " is the same as the header, as in files that were joined. Remove it, or give header = true "
                           "if it is a sample."};
    }

    /// Returns the start of the first line after a \n in `text` that equals `line`, or null.
    static const char* find_line(std::string_view text, std::string_view line) {
        const std::string wanted = join({"\n", line});
        for (std::size_t at = text.find(wanted); at != std::string_view::npos; at = text.find(wanted, at + 1)) {
            const std::size_t after = at + wanted.size();
            if (after == text.size() || is_line_end(text[after])) return text.data() + at + 1;
        }
        return nullptr;
    }

    static bool has_only_marks(const PreviewRow& row) {
        return row.size() > 1 && std::all_of(row.cells.begin(), row.cells.end(), is_placeholder);
    }

    PreviewRows without_titles(PreviewRows all) const {
        PreviewRows table = all;
        while (table.size() > 1 && !is_r_header(table) && (is_misfit(table[0]) || is_padded(table[0])))
            table = table.subspan(1);
        if (is_r_header(table) || judge_.is_sure_header(table)) return table;

        // No header surely follows the rows that were passed over, so they may be data or the header themselves. This
        // starts again, and passes over only what is plainly a title.
        table = all;
        while (table.size() > 1 && (is_misfit(table[0]) || is_title_over_numbers(table))) {
            if (is_misfit(table[0])) require_plain_title(table[0], table[1]);
            table = table.subspan(1);
        }
        return table;
    }

    Preview take_preview(std::string_view text) const {
        const auto skip_line = [&] {
            text.remove_prefix(std::min(text.size(), text.find_first_of("\r\n")));
            take_any(text, {"\r\n", "\r", "\n"});
        };
        for (Index line = 0; line < options_.skip_lines && !text.empty(); ++line) skip_line();
        std::optional<char> separator = options_.separator;
        // Excel names the separator in a first line such as "sep=;".
        constexpr std::string_view hint = "sep=";
        if (text.size() > hint.size() + 1 && lower_case(text.substr(0, hint.size())) == hint &&
            !is_line_end(text[hint.size()]) && is_line_end(text[hint.size() + 1])) {
            separator = separator.value_or(text[hint.size()]);
            skip_line();
        }
        return separator ? Preview(text, *separator) : find_separator(text, classifier_);
    }

    /// Whether the row starts with a word, and is narrower or wider than the table.
    bool is_misfit(const PreviewRow& row) const {
        return (row.size() < preview_.filled || row.filled > preview_.width) && judge_.starts_with_word(row);
    }

    /// Whether the row is mostly empty cells after a word. A spreadsheet saves a title so, with a separator a column.
    bool is_padded(const PreviewRow& row) const {
        const Index used = row.size() - std::count(row.cells.begin(), row.cells.end(), "");
        return row.filled < preview_.filled && 2 * used <= preview_.filled && judge_.starts_with_word(row);
    }

    /// R's write.table quotes its names and row labels, and leaves out the cell above those.
    bool is_r_header(PreviewRows table) const {
        return table.size() > 1 && table[0].size() >= 2 && table[0].filled + 1 == preview_.width &&
               table[0].size() + 1 == preview_.width && *table[0].start == '"' && *table[1].start == '"' &&
               options_.header.value_or(true) && !judge_.is_sure_header(table.subspan(1));
    }

    bool is_title_over_numbers(PreviewRows table) const {
        if (!is_padded(table[0]) || judge_.has_known_name(table[0])) return false;
        const Index last = table[0].filled - 1;
        const KindCounts below = count_kinds(table.subspan(1), last, classifier_);
        return count_kinds(table.first(1), last, classifier_).words > 0 && below.numbers > below.words;
    }

    /// Throws if a row that does not fit the table may be something else than a title.
    void require_plain_title(const PreviewRow& row, const PreviewRow& next) const {
        constexpr double nearly_all = 0.99;
        const Preview spaced(row[0], ' ');
        if (spaced.width > 1 && spaced.share_of_numbers(classifier_) > nearly_all)
            throw Fault{row.start, " has spaces between numbers, unlike the lines below. Give separator = ' ', or "
                                   "skip_lines if it is a title."};
        if (row[0].starts_with('#') || count_line_ends({row.end, static_cast<std::size_t>(next.start - row.end)}) > 1)
            return;
        if (row.filled > 1)
            throw Fault{row.start, join({" has ", row.size(), " cells, but the table has ", preview_.filled,
                                         " columns. Fix it, or give skip_lines if it is a title."})};
        const auto is_digits = [](std::string_view cell) { return std::all_of(cell.begin(), cell.end(), is_digit); };
        if (!options_.separator && preview_.separator == ',' && preview_.width == 2 &&
            next[0].find('.') == std::string::npos && is_digits(next[1]) && classifier_.kind(next[0]) == Kind::number)
            throw Fault{next.start,
                        " may be two columns, or one with a decimal comma. Give separator: ',' for two, ';' for one."};
    }

    /// A last column that starts empty is a trailing separator only if it stays so.
    Index width_without_header(const char* start) const {
        Index filled = std::max<Index>(preview_.filled, 1);
        Splitter splitter(start, end_, preview_.separator);
        while (filled < preview_.width && splitter.find_row(end_))
            filled = std::clamp(read_row(splitter).filled, filled, preview_.width);
        return filled;
    }

    /// Returns the start of the last row if its first cell says "total" and no other row in `table` does, or else null.
    const char* find_totals(std::string_view body, PreviewRows table) const {
        constexpr std::size_t max_word_length = 20;
        body = body.substr(0, body.find_last_not_of(join({"\r\n\t\" ", std::string(1, preview_.separator)})) + 1);
        std::string_view last = body.substr(body.find_last_of("\r\n") + 1);
        const char* start = last.data();
        take_any(last, {"\""});
        const std::size_t word_end = last.find_first_of(std::string{'"', ':', preview_.separator});
        const std::string first = lower_case(last.substr(0, std::min(max_word_length, word_end)));
        const auto is_same = [&](const PreviewRow& row) { return row.start != start && lower_case(row[0]) == first; };
        const bool is_total = first == "total" || first == "totals" || first == "grand total";
        return is_total && std::none_of(table.begin(), table.end(), is_same) ? start : nullptr;
    }

    const CsvOptions& options_;
    const Classifier& classifier_;
    const char* end_;
    Preview preview_;
    HeaderJudge judge_;
};

} // namespace tensorloader::detail::csv
