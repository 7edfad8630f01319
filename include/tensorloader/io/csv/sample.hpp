// The first rows of a file, and the separator that makes a table of them.
#pragma once

#include <tensorloader/io/csv/cells.hpp>
#include <tensorloader/io/csv/splitter.hpp>

#include <map>

namespace tensorloader::detail::csv {

inline constexpr Index max_columns = 1 << 20;

struct SampleRow {
    const char *start, *end;
    std::vector<std::string> cells{};
    Index filled = 0; ///< The cells up to the last that is not empty.

    Index size() const { return std::ssize(cells); }
    std::string_view operator[](Index column) const { return column < size() ? cells[column] : std::string_view(); }
};

inline SampleRow read_row(Splitter& splitter) {
    SampleRow row{splitter.at, splitter.at};
    do {
        if (row.size() == max_columns)
            throw Fault{row.start, join({" has more than the limit of ", max_columns, " columns."})};
        if (!row.cells.emplace_back(splitter.cell()).empty()) row.filled = row.size();
    } while (splitter.next_cell());
    row.end = splitter.at;
    return row;
}

struct Sample {
    Sample(std::string_view text, char mark) : separator(mark) {
        Splitter splitter(text.data(), text.data() + text.size(), separator);
        try {
            while (rows.size() < 200 && (rows.size() < 12 || splitter.at - text.data() < 1 << 16) &&
                   splitter.find_row(splitter.end))
                rows.push_back(read_row(splitter));
        } catch (const Fault& found) {
            fault = found;
        }
        std::map<Index, Index> cells_by_width;
        for (const SampleRow& row : rows) cells_by_width[row.size()] += row.size();
        Index most = 0;
        for (const auto& [size, cells] : cells_by_width)
            if (cells >= most) most = cells, width = size;
        for (const SampleRow& row : rows)
            if (row.size() == width) filled = std::max(filled, row.filled), ++agreeing;
    }

    /// Of the cells in the rows that have the usual width.
    double share_of_numbers(const Classifier& classifier) const {
        double numbers = 0, all = 1e-9;
        for (const SampleRow& row : rows)
            for (Index i = 0; row.size() == width && i < std::min<Index>(row.filled, 100); ++i, ++all)
                numbers += classifier.kind(row[i]) == Kind::number ? 1 : 0;
        return numbers / all;
    }

    char separator;
    std::vector<SampleRow> rows;
    std::optional<Fault> fault; ///< What ended the sample early.
    Index width = 0;            ///< The usual number of cells.
    Index agreeing = 0;         ///< The rows that have it.
    Index filled = 0;           ///< The most that those fill.
};

/// The separator under which the most rows are equally wide. Between equals, the one that gives more numbers: decimal
/// commas can be as regular as separators.
inline Sample find_separator(std::string_view text, const Classifier& classifier) {
    std::optional<Sample> best;
    std::optional<Fault> fault;
    const auto score = [&](const Sample& sample) {
        return std::pair(sample.agreeing, sample.share_of_numbers(classifier));
    };
    for (const char separator : {'\t', ';', ',', '|'}) {
        Sample sample(text, separator);
        if (sample.fault) fault = sample.fault;
        if (sample.width > 1 && (!best || score(sample) > score(*best))) best = std::move(sample);
    }
    if (best && score(*best).second > 0) return *std::move(best);
    if (!best && fault) throw *fault;
    // Spaces count only between numbers.
    Sample spaced(text, ' ');
    if (spaced.width > 1 && score(spaced).second > 0.4 &&
        (!best || (best->separator == '\t' && spaced.agreeing >= best->agreeing)))
        return spaced;
    if (best) return *std::move(best);
    Sample single(text, ';'); // A single column may have decimal commas.
    if (single.rows.size() > 1 && score(single).second == 0 &&
        std::any_of(single.rows[1].start, single.rows[1].end, is_digit))
        throw Fault{single.rows[1].start, join({" holds ", show(single.rows[1][0]),
                                                ", with no tab, comma, semicolon or bar between cells. Give separator, "
                                                "also for a single column of words."})};
    return single;
}

} // namespace tensorloader::detail::csv
