// The first rows of a file, split into cells.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/io/csv/cells.hpp>
#include <tensorloader/io/csv/splitter.hpp>

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::detail::csv {

inline constexpr Index max_columns = 1 << 20;

struct PreviewRow {
    const char* start;
    const char* end;
    std::vector<std::string> cells{};
    Index filled = 0; ///< The cells up to the last that is not empty.

    Index size() const { return std::ssize(cells); }
    std::string_view text() const { return {start, static_cast<std::size_t>(end - start)}; }
    std::string_view operator[](Index column) const { return column < size() ? cells[column] : std::string_view(); }
};

using PreviewRows = std::span<const PreviewRow>;

struct KindCounts {
    Index numbers = 0; ///< Those with a sign such as $ count too.
    Index words = 0;
};

inline KindCounts count_kinds(PreviewRows rows, Index column, const Classifier& classifier) {
    KindCounts counts;
    for (const PreviewRow& row : rows) {
        const Kind kind = classifier.kind(row[column]);
        if (kind != Kind::missing) ++(kind == Kind::word ? counts.words : counts.numbers);
    }
    return counts;
}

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
    std::optional<Fault> doubt; ///< Why the separator may be wrong.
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

} // namespace tensorloader::detail::csv
