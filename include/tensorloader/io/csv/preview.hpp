// The first rows of a file, and the separator that makes a table of them.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/io/csv/cells.hpp>
#include <tensorloader/io/csv/splitter.hpp>

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tensorloader::detail::csv {

inline constexpr Index max_columns = 1 << 20;

struct PreviewRow {
    const char* start;
    const char* end;
    std::vector<std::string> cells{};
    Index filled = 0; ///< The cells up to the last that is not empty.

    Index size() const { return std::ssize(cells); }
    std::string_view operator[](Index column) const { return column < size() ? cells[column] : std::string_view(); }
};

inline PreviewRow read_row(Splitter& splitter) {
    PreviewRow row{splitter.at, splitter.at};
    do {
        if (row.size() == max_columns)
            throw Fault{row.start, join({" has more than the limit of ", max_columns, " columns."})};
        row.cells.emplace_back(splitter.cell());
        if (!row.cells.back().empty()) row.filled = row.size();
    } while (splitter.next_cell());
    row.end = splitter.at;
    return row;
}

/// The first rows of a text, split at one separator. All guesses about the table are made from them.
struct Preview {
    Preview(std::string_view text, char mark) : separator(mark) {
        read_rows(text);
        measure_width();
    }

    /// Returns the share of numbers among the cells of the rows that have the usual width.
    double share_of_numbers(const Classifier& classifier) const {
        constexpr Index max_cells_per_row = 100;
        double numbers = 0;
        double all = 1e-9; // It starts above zero, so that no cells give a share of 0.
        for (const PreviewRow& row : rows) {
            if (row.size() != width) continue;
            for (Index i = 0; i < std::min(row.filled, max_cells_per_row); ++i) {
                if (classifier.kind(row[i]) == Kind::number) ++numbers;
                ++all;
            }
        }
        return numbers / all;
    }

    char separator;
    std::vector<PreviewRow> rows;
    std::optional<Fault> fault; ///< What ended the preview early.
    Index width = 0;            ///< The usual count of cells in a row.
    Index agreeing = 0;         ///< The rows that have that width.
    Index filled = 0;           ///< The most cells that one of those rows fills.

private:
    void read_rows(std::string_view text) {
        constexpr std::size_t min_rows = 12;
        constexpr std::size_t max_rows = 200;
        constexpr Index enough_bytes = 64 << 10;
        Splitter splitter(text.data(), text.data() + text.size(), separator);
        try {
            while (rows.size() < max_rows && (rows.size() < min_rows || splitter.at - text.data() < enough_bytes) &&
                   splitter.find_row(splitter.end))
                rows.push_back(read_row(splitter));
        } catch (const Fault& found) {
            fault = found;
        }
    }

    /// The usual width is the one whose rows have the most cells together. Of two such, it is the wider.
    void measure_width() {
        std::map<Index, Index> cells_by_width;
        for (const PreviewRow& row : rows) cells_by_width[row.size()] += row.size();
        Index most = 0;
        for (const auto& [size, cells] : cells_by_width) {
            if (cells < most) continue;
            most = cells;
            width = size;
        }
        for (const PreviewRow& row : rows) {
            if (row.size() != width) continue;
            filled = std::max(filled, row.filled);
            ++agreeing;
        }
    }
};

/// Returns the preview under the separator that makes the most rows equally wide. Between equals, it takes the one
/// that gives more numbers, because decimal commas can be as regular as separators.
inline Preview find_separator(std::string_view text, const Classifier& classifier) {
    std::optional<Preview> best;
    std::optional<Fault> fault;
    const auto score = [&](const Preview& preview) {
        return std::pair(preview.agreeing, preview.share_of_numbers(classifier));
    };
    for (const char separator : {'\t', ';', ',', '|'}) {
        Preview preview(text, separator);
        if (preview.fault) fault = preview.fault;
        if (preview.width > 1 && (!best || score(preview) > score(*best))) best = std::move(preview);
    }
    if (best && score(*best).second > 0) return *std::move(best);
    if (!best && fault) throw *fault;
    // Spaces count as separators only between numbers.
    constexpr double min_share_between_spaces = 0.4;
    Preview spaced(text, ' ');
    if (spaced.width > 1 && score(spaced).second > min_share_between_spaces &&
        (!best || (best->separator == '\t' && spaced.agreeing >= best->agreeing)))
        return spaced;
    if (best) return *std::move(best);
    Preview single(text, ';'); // A single column may have decimal commas.
    if (single.rows.size() > 1 && score(single).second == 0 &&
        std::any_of(single.rows[1].start, single.rows[1].end, is_digit))
        throw Fault{single.rows[1].start, join({" holds ", show(single.rows[1][0]),
                                                ", with no tab, comma, semicolon or bar between cells. Give separator, "
                                                "also for a single column of words."})};
    return single;
}

} // namespace tensorloader::detail::csv
