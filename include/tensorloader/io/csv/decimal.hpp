// Which mark is decimal in a file. Only the cells of columns of numbers have a say.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/io/csv/cells.hpp>
#include <tensorloader/io/csv/splitter.hpp>

#include <optional>
#include <string_view>

namespace tensorloader::detail::csv {

/// What some cells show about the decimal mark. Of each kind of evidence, the first cell counts.
struct DecimalEvidence {
    char by_fraction = 0;              ///< The mark of a fraction that can be read in only one way, such as 1,5.
    char by_groups = 0;                ///< The mark that is left if 1.234.567 is a number.
    std::optional<Fault> either_point; ///< A cell such as 1.234.
    std::optional<Fault> either_comma; ///< A cell such as 1,234.
    bool read_with_point = false;      ///< Whether a cell's value rests on the guess that the mark is a point.
    bool read_with_comma = false;

    struct Reading {
        std::optional<double> value;
        char mark = '.';
    };

    /// Takes note of a cell, and reads it with the best guess so far. `locate` returns a Fault that names the cell.
    template <class Locate> Reading read(std::string_view cell, char separator, const Locate& locate) {
        const std::optional<double> point = parse_number(cell, '.');
        if (!has(cell, '.') && !has(cell, ',')) return {point};
        const std::optional<double> comma = parse_number(cell, ',');
        if (!point && !comma) return {};
        // Between commas, 1.234 is a fraction.
        const bool fits_both = point && comma && !(separator == ',' && has(cell, '.'));
        if (fits_both) {
            std::optional<Fault>& first = has(cell, '.') ? either_point : either_comma;
            if (!first) first = locate();
        } else {
            const char mark = point ? '.' : ',';
            char& first = has(cell, mark) ? by_fraction : by_groups;
            if (first == 0) first = mark;
        }
        const bool takes_comma = comma && (!point || (fits_both && by_fraction == ','));
        (takes_comma ? read_with_comma : read_with_point) = true;
        return takes_comma ? Reading{comma, ','} : Reading{point, '.'};
    }

    /// Adds the evidence of cells that come later in the file.
    void append(const DecimalEvidence& later) {
        if (by_fraction == 0) by_fraction = later.by_fraction;
        if (by_groups == 0) by_groups = later.by_groups;
        if (!either_point) either_point = later.either_point;
        if (!either_comma) either_comma = later.either_comma;
        read_with_point = read_with_point || later.read_with_point;
        read_with_comma = read_with_comma || later.read_with_comma;
    }

    /// Returns the mark that a fraction shows, or else groups, or else `known` from another file. Returns 0 if there is
    /// none and none is needed. Throws a Fault if a cell's value stays open.
    char decide(char separator, char known) const {
        char mark = by_fraction != 0 ? by_fraction : by_groups;
        if (mark == 0 && (either_point || either_comma)) mark = known;
        // Between semicolons a comma is usually decimal, and the point that was seen may be a date's.
        if (either_comma && (mark == 0 || (mark == '.' && separator == ';'))) refuse(*either_comma);
        // Those who write 1.234 for a thousand put semicolons between cells.
        if (either_point && mark == 0 && separator == ';') refuse(*either_point);
        return mark;
    }

    /// Whether some cell was read with another mark than this.
    bool contradicts(char mark) const { return mark == ',' ? read_with_point : read_with_comma; }

private:
    [[noreturn]] static void refuse(const Fault& cell) {
        throw Fault{cell.at, cell.message + ", and no cell shows whether that mark is decimal or groups thousands. "
                                            "Give decimal."};
    }
};

/// What one column's cells show about groups of digits. "110,300" may be a number, or a list of two.
struct GroupEvidence {
    std::optional<Fault> by_points; ///< The first whole number that is grouped by points.
    std::optional<Fault> by_others; ///< The first that is grouped by commas or spaces.
    bool are_thousands = false;     ///< Whether a cell such as 1,234.5 or 1,004 shows that they are no lists.

    /// Takes note of a number that was read with the decimal mark `mark`.
    template <class Locate> void note(std::string_view cell, char mark, const Locate& locate) {
        const bool has_points = mark == ',' && has(cell, '.');
        if (!has_points && !has(cell, ' ') && !(mark == '.' && has(cell, ','))) return;
        std::optional<Fault>& first = has_points ? by_points : by_others;
        if (has(cell, mark) || (!has_points && has_padded_group(cell)))
            are_thousands = true;
        else if (!first)
            first = locate();
    }

    void append(const GroupEvidence& later) {
        if (!by_points) by_points = later.by_points;
        if (!by_others) by_others = later.by_others;
        are_thousands = are_thousands || later.are_thousands;
    }

    /// Returns a cell whose groups may be something else than thousands. Points are beyond doubt between semicolons, in
    /// a file that has a decimal comma.
    std::optional<Fault> doubt(char separator, const DecimalEvidence& file) const {
        if (are_thousands) return std::nullopt;
        if (by_others || (separator == ';' && file.by_fraction == ',')) return by_others;
        return by_points;
    }

private:
    /// Whether a short first group is followed by one that starts with a zero. A list pads all of its numbers or none.
    static bool has_padded_group(std::string_view cell) {
        constexpr std::size_t group_digits = 3;
        if (count_leading_digits(cell) == group_digits) return false;
        return cell.find(",0") != std::string_view::npos || cell.find(" 0") != std::string_view::npos;
    }
};

} // namespace tensorloader::detail::csv
