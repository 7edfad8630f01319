// Parses the rows that start in one part of a table's body. Parts are parsed side by side.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/io/csv/dictionary.hpp>
#include <tensorloader/io/csv/roles.hpp>
#include <tensorloader/io/csv/short_number.hpp>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <exception>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string_view>
#include <system_error>
#include <vector>

namespace tensorloader::detail::csv {

/// What the parts share.
struct ParseRules {
    const CsvOptions& options;
    const Classifier& classifier;
    const Outline& outline;
    const Roles& roles;
    char decimal; ///< 0 while no cell has shown it.
};

/// Where a row's values go.
struct Destination {
    float* features;
    double* labels;
    float* weights;
};

/// A run of whole lines of the body. It parses them under the rules, and records what it finds, including any sign that
/// the rules are wrong. `ParsedBody` reads those records and decides whether to parse again.
class BodyPart {
public:
    struct ColumnTally {
        Index missing = 0;
        bool met_word = false; ///< It was taken for numbers, and must be parsed again as text.
        std::unique_ptr<Dictionary> words;
    };

    BodyPart(const ParseRules& rules, std::string_view own)
        : text(own), columns(rules.outline.width()), rules_(rules), decimal_(rules.decimal),
          splitter_(own.data(), rules.outline.body.data() + rules.outline.body.size(), rules.outline.separator),
          plain_places_(columns.size(), -1) {
        splitter_.keeps_quoted_rows = columns.size() == 1;
        if (rules.classifier.has_missing_numbers() || rules.outline.separator == ' ') return;
        for (std::size_t column = 0; column + 1 < columns.size(); ++column)
            if (const Role& role = rules.roles.columns[column]; !role.text) plain_places_[column] = role.place;
    }

    /// Bounds the rows. Each takes a line and at least a byte a column. One more is for a row that turns out short.
    Index most_rows() const { return std::min(count_line_ends(text), std::ssize(text) / rules_.outline.width()) + 2; }

    /// Keeps any exception in `error`, so that the one reported is the first in the file.
    void parse(Destination to) noexcept try {
        const char* limit = text.data() + text.size();
        while (decimal_ == rules_.decimal && splitter_.find_row(limit)) {
            has_gap_ = false;
            parse_row({to.features + rows * rules_.roles.features, to.labels + rows, to.weights + rows});
            if (has_gap_ && rules_.options.missing == Missing::drop)
                ++dropped;
            else
                ++rows;
        }
    } catch (...) {
        error = std::current_exception();
    }

    /// Returns the decimal mark. If it differs from the rules', a cell has shown it, and the parsing stopped there.
    char decimal() const { return decimal_; }
    /// Whether a quoted line end took the last row into the next part.
    bool overran() const {
        return std::any_of(text.data() + text.size(), std::max(splitter_.at, text.data() + text.size()),
                           [](char letter) { return letter == '"'; });
    }

    std::string_view text;
    std::vector<ColumnTally> columns;
    Index rows = 0;
    Index dropped = 0;
    std::optional<Fault> ambiguous; ///< The first number whose value depends on the decimal mark.
    bool ambiguous_has_point = false;
    std::exception_ptr error;

private:
    void parse_row(Destination to) {
        const char* start = splitter_.at;
        const Role* roles = rules_.roles.columns.data();
        const Index width = std::ssize(columns);
        for (Index column = 0; column < width; ++column) {
            if (column > 0 && !splitter_.next_cell())
                throw Fault{start, join({" has ", column, " cells, but the table has ", width,
                                         " columns. Fix that line, or see if the file is cut short."})};
            column = parse_plain(column, to.features);
            const Role& role = roles[column];
            if (!role.is_read()) {
                splitter_.cell();
                continue;
            }
            const double value = role.text ? code(column) : number(column);
            if (role.place >= 0)
                to.features[role.place] = static_cast<float>(value);
            else if (role.place == Role::label)
                *to.labels = value;
            else
                *to.weights = static_cast<float>(value);
        }
        while (splitter_.next_cell())
            if (!splitter_.cell().empty())
                throw Fault{start, join({" has more cells than the table's ", width,
                                         " columns. Put quotes around a cell with a separator in it."})};
    }

    /// Parses a run of short numbers that are features, which is what most cells are. Returns the first column that is
    /// left, with the splitter at its start. The last column is always left.
    Index parse_plain(Index column, float* features) {
        const Index* places = plain_places_.data();
        const char* at = splitter_.at;
        const char* end = splitter_.end;
        const char separator = rules_.outline.separator;
        const char decimal = format_.decimal_point;
        for (double value = 0; places[column] >= 0 && end - at > short_reach; ++column) {
            const char* after = parse_short(at, decimal, value);
            if (after == nullptr || *after != separator) break;
            features[places[column]] = static_cast<float>(value);
            at = after + 1;
            if (*at == ' ') ++at;
        }
        splitter_.at = at;
        return column;
    }

    /// A number is parsed where it stands, which also finds its end.
    double number(Index column) {
        const char* at = splitter_.at + (splitter_.at != splitter_.end && *splitter_.at == ' ' ? 1 : 0);
        double value = 0;
        const auto parsed = fast_float::from_chars_advanced(at, splitter_.end, value, format_);
        if (parsed.ec != std::errc() || !splitter_.ends_cell(parsed.ptr) || !(std::fabs(value) <= FLT_MAX) ||
            rules_.classifier.is_missing(value))
            return unusual_number(column);
        splitter_.at = parsed.ptr;
        return value;
    }

    /// Reads a cell of a numeric column that is not a plain number: it may be quoted, grouped, missing or a word.
    __attribute__((noinline)) double unusual_number(Index column) {
        const char* at = splitter_.at;
        const std::string_view cell = splitter_.cell();
        if (rules_.classifier.is_missing(cell)) return missing(column, at);
        const std::optional<double> value =
            decimal_ != 0 ? parse_number(cell, decimal_) : before_decimal(column, at, cell);
        if (!value) return not_a_number(column, at, cell);
        // Between semicolons a comma is usually decimal, and the point that was seen may be a date's.
        if (decimal_ == '.' && !rules_.options.decimal && rules_.outline.separator == ';' &&
            cell.find(',') != std::string_view::npos && parse_number(cell, ','))
            throw fault(column, at,
                        {" holds ", show(cell), ", whose comma may be decimal or group thousands. Give decimal."});
        if (std::isnan(*value) || rules_.classifier.is_missing(*value)) return missing(column, at);
        if (std::isinf(static_cast<float>(*value)) && std::any_of(cell.begin(), cell.end(), is_digit))
            throw fault(column, at, {" holds ", show(cell), ", which is too large for f32."});
        return *value;
    }

    /// Parses a number while the decimal mark is unknown. A cell that fits only one mark settles it.
    std::optional<double> before_decimal(Index column, const char* at, std::string_view cell) {
        const std::optional<double> point = parse_number(cell, '.');
        const std::optional<double> comma = parse_number(cell, ',');
        const bool has_point = cell.find('.') != std::string_view::npos;
        if (point.has_value() != comma.has_value() || (point && has_point && rules_.outline.separator == ',')) {
            decimal_ = point ? '.' : ',';
        } else if (point && (has_point || cell.find(',') != std::string_view::npos) &&
                   (!ambiguous || (ambiguous_has_point && !has_point))) {
            ambiguous = fault(column, at,
                              {" holds ", show(cell),
                               ", and no cell shows whether that mark is decimal or groups thousands. Give decimal."});
            ambiguous_has_point = has_point;
        }
        return point ? point : comma;
    }

    double not_a_number(Index column, const char* at, std::string_view cell) {
        if (rules_.roles.columns[column].settled)
            throw fault(column, at, {describe_stray(cell, rules_.classifier), "."});
        columns[column].met_word = true;
        return 0;
    }

    /// Reads a cell of a text column, and returns this part's code for it.
    double code(Index column) {
        const char* at = splitter_.at;
        const std::string_view cell = splitter_.cell();
        Dictionary* words = columns[column].words.get();
        const Index known = words != nullptr ? words->find(cell) : -1;
        if (known < 0) return new_code(column, at, cell);
        ++words->entries[known].count;
        return static_cast<double>(known);
    }

    __attribute__((noinline)) double new_code(Index column, const char* at, std::string_view cell) {
        if (rules_.classifier.is_missing(cell)) return missing(column, at);
        std::unique_ptr<Dictionary>& words = columns[column].words;
        const CsvColumn* model = rules_.roles.columns[column].model;
        if (!words) {
            words = std::make_unique<Dictionary>();
            for (std::size_t i = 0; model != nullptr && i < model->categories.size(); ++i)
                if (words->add(model->categories[i], at) != static_cast<Index>(i))
                    fail({"like has the category ", show(model->categories[i]), " twice in one column."});
        }
        Index found = model != nullptr ? words->find(Dictionary::canonical(cell)) : words->add(cell, at);
        if (found < 0 && rules_.options.ignore_case.value_or(true)) found = words->find_in_any_case(cell);
        if (found >= 0) return static_cast<double>(found);
        if (rules_.options.unknown_is_missing) return missing(column, at);
        throw fault(column, at,
                    {" holds ", show(cell),
                     ", which is not among the categories of like. Fix it, or give unknown_is_missing."});
    }

    /// Counts a missing cell, and returns the value to store. A text column is filled later, when its codes are known.
    double missing(Index column, const char* at) {
        const Missing policy = rules_.options.missing;
        const Role& role = rules_.roles.columns[column];
        if (policy == Missing::refuse)
            throw fault(column, at, {" is missing. Fill it in, or choose another way with missing."});
        if (policy == Missing::fill && role.place < 0)
            throw fault(column, at,
                        {" is missing, and a label or a weight is never made up. Fill it in, or use Missing::drop."});
        ++columns[column].missing;
        has_gap_ = true;
        return policy == Missing::fill && !role.text ? rules_.options.fill : NAN;
    }

    Fault fault(Index column, const char* at, std::initializer_list<Piece> pieces) const {
        return {at, rules_.outline.column(column) + join(pieces)};
    }

    ParseRules rules_;
    char decimal_;
    // Where the decimal mark is unknown or is the separator, '0' stands in for it. A digit is never found where a mark
    // would be, so only whole numbers then get through.
    fast_float::parse_options format_{fast_float::chars_format::general,
                                      decimal_ == 0 || decimal_ == rules_.outline.separator ? '0' : decimal_};
    Splitter splitter_;
    std::vector<Index>
        plain_places_;     ///< Each column's place among the features, or negative if `parse_plain` leaves it.
    bool has_gap_ = false; ///< Whether the current row has a missing cell.
};

} // namespace tensorloader::detail::csv
