// Parses the rows that start in one part of a table's body. Parts are parsed side by side.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/io/csv/column_kind.hpp>
#include <tensorloader/io/csv/decimal.hpp>
#include <tensorloader/io/csv/dictionary.hpp>
#include <tensorloader/io/csv/roles.hpp>
#include <tensorloader/io/csv/rounding.hpp>
#include <tensorloader/io/csv/short_number.hpp>
#include <tensorloader/io/csv/whole_number.hpp>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>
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
    char decimal; ///< 0 until the file's evidence has been weighed.
};

/// Where a row's values go.
struct Destination {
    float* features;
    /// The columns of `fields`, the label and the weight. Each holds the bits of a double, but for the numbers of an
    /// integer field, which are 64-bit integers.
    std::uint64_t* others;
};

/// What a text column holds for a missing cell, until its codes are final.
inline constexpr double no_code = -1;

inline float missing_number() { return std::bit_cast<float>(quiet_nan_bits); }

/// What few columns have. Each Fault is about the first such cell.
struct Oddities {
    GroupEvidence groups;
    RoundingWatch rounding;
    std::optional<Fault> misfit;       ///< A number or a missing cell that the column's type cannot hold.
    std::optional<Fault> missing_word; ///< A word that was taken for a missing cell, but may be a category.
    std::optional<Fault> placeholder;  ///< A mark such as "--" that was taken for a missing number.

    void append(const Oddities& later) {
        groups.append(later.groups);
        rounding.append(later.rounding);
        if (!misfit) misfit = later.misfit;
        if (!missing_word) missing_word = later.missing_word;
        if (!placeholder) placeholder = later.placeholder;
    }
};

/// A run of whole lines of the body. It parses them under the rules, and records what it finds, including any sign that
/// the rules are wrong. `ParsedTable` reads those records and decides whether to parse again.
class BodyPart {
public:
    struct ColumnTally {
        Index missing = 0;
        bool met_word = false; ///< It was taken for numbers, and must be parsed again as text.
        std::unique_ptr<Dictionary> words;
        std::unique_ptr<Oddities> oddities;
    };

    BodyPart(const ParseRules& rules, std::string_view own)
        : text(own), columns(rules.outline.width()), rules_(rules),
          splitter_(own.data(), rules.outline.body.data() + rules.outline.body.size(), rules.outline.separator),
          plain_places_(columns.size(), -1) {
        splitter_.keeps_quoted_rows = columns.size() == 1;
        use_decimal(rules.decimal);
        if (rules.classifier.has_missing_numbers() || rules.outline.separator == ' ') return;
        for (std::size_t column = 0; column + 1 < columns.size(); ++column)
            if (const Role& role = rules.roles.columns[column]; role.use == Use::feature && !role.text)
                plain_places_[column] = role.place;
    }

    /// Bounds the rows. Each takes a line and at least a byte a column. One more is for a row that turns out short.
    Index most_rows() const { return std::min(count_line_ends(text), std::ssize(text) / rules_.outline.width()) + 2; }

    /// Keeps any exception in `error`, so that the one reported is the first in the file.
    void parse(Destination to) noexcept try {
        const char* limit = text.data() + text.size();
        const Index features = rules_.roles.features();
        const Index others = rules_.roles.others();
        while (splitter_.find_row(limit)) {
            has_gap_ = false;
            parse_row({to.features + rows * features, to.others + rows * others});
            if (has_gap_ && rules_.options.missing == Missing::drop)
                ++dropped;
            else
                ++rows;
        }
    } catch (...) {
        error = std::current_exception();
    }

    /// Whether a quoted line end took the last row into the next part.
    bool overran() const {
        return std::any_of(text.data() + text.size(), std::max(splitter_.at, text.data() + text.size()),
                           [](char letter) { return letter == '"'; });
    }

    std::string_view text;
    std::vector<ColumnTally> columns;
    Index rows = 0;
    Index dropped = 0;
    DecimalEvidence decimal; ///< It stays empty where the rules have the mark.
    std::exception_ptr error;

private:
    /// Where the decimal mark is unknown or is the separator, '0' stands in for it. A digit is never found where a mark
    /// would be, so only whole numbers then get through.
    void use_decimal(char mark) { format_.decimal_point = mark == 0 || mark == rules_.outline.separator ? '0' : mark; }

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
            if (role.use == Use::feature)
                to.features[role.place] = static_cast<float>(role.text ? code(column) : number(column));
            else if (role.text || is_float(role.dtype))
                to.others[role.place] = std::bit_cast<std::uint64_t>(role.text ? code(column) : number(column));
            else
                to.others[role.place] = whole_number(column);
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
        const char mark = format_.decimal_point;
        for (double value = 0; places[column] >= 0 && end - at > short_reach; ++column) {
            // Most pixels, counts and flags are one digit.
            if (at[1] == separator && is_digit(at[0])) {
                features[places[column]] = static_cast<float>(at[0] - '0');
                at += at[2] == ' ' ? 3 : 2;
                continue;
            }
            const char* after = parse_short(at, mark, value);
            if (after == nullptr || *after != separator) break;
            features[places[column]] = static_cast<float>(value);
            if (std::fabs(value) > largest_exact_f32) [[unlikely]]
                oddities(column).rounding.note(value);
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
        if (parsed.ec != std::errc() || !splitter_.ends_cell(parsed.ptr) || !is_finite(value) ||
            std::fabs(value) > FLT_MAX || rules_.classifier.is_missing(value))
            return unusual_number(column);
        if (std::fabs(value) > largest_exact_f32) oddities(column).rounding.note(value);
        splitter_.at = parsed.ptr;
        return value;
    }

    /// Reads a cell of a numeric column that is not a plain number: it may be quoted, grouped, missing or a word.
    __attribute__((noinline)) double unusual_number(Index column) {
        const Role& role = rules_.roles.columns[column];
        const char* at = splitter_.at;
        const std::string_view cell = splitter_.cell();
        if (rules_.classifier.is_missing(cell) || (role.none_is_missing && is_python_none(cell)))
            return missing(column, at);
        const auto locate = [&] { return fault(column, at, {" holds ", show(cell)}); };
        const DecimalEvidence::Reading reading =
            rules_.decimal != 0 ? DecimalEvidence::Reading{parse_number(cell, rules_.decimal), rules_.decimal}
                                : decimal.read(cell, rules_.outline.separator, locate);
        if (!reading.value) return not_a_number(column, at, cell);
        if (rules_.decimal == 0) use_decimal(decimal.by_fraction);
        const double value = *reading.value;
        if (is_nan(value) || rules_.classifier.is_missing(value)) return missing(column, at);
        if (has(cell, ' ') || has(cell, reading.mark == '.' ? ',' : '.'))
            oddities(column).groups.note(cell, reading.mark, locate);
        const bool fits = role.dtype == DType::f64 ? is_finite(value) : is_finite(static_cast<float>(value));
        if (fits && std::fabs(value) > largest_exact_f32) oddities(column).rounding.note(value);
        if (!fits && std::any_of(cell.begin(), cell.end(), is_digit))
            note_misfit(column, at, {" holds ", show(cell), ", which is too large for ", to_string(role.dtype), "."});
        return value;
    }

    /// Reads a cell of an integer field.
    std::uint64_t whole_number(Index column) {
        const DType type = rules_.roles.columns[column].dtype;
        const char* at = splitter_.at;
        const Index missing_before = columns[column].missing;
        const double value = number(column);
        const bool is_missing = columns[column].missing != missing_before;
        if (is_missing && rules_.options.missing == Missing::drop) return 0;
        const std::string_view cell(at, splitter_.at - at);
        const std::optional<std::uint64_t> exact = exact_integer(value, cell, type);
        if (exact) return *exact;
        if (is_missing)
            note_misfit(column, at,
                        {" is missing, and ", to_string(type), " cannot hold ", value,
                         ". Use Missing::drop, or Missing::fill with a fill that it holds."});
        else
            note_misfit(column, at,
                        {" holds ", show(cell), ", which ", to_string(type),
                         " cannot hold exactly. Give its field another type, or list it in categorical."});
        return 0;
    }

    /// A misfit is not yet an error, because the column may turn out to be text, or the decimal mark to be the other.
    void note_misfit(Index column, const char* at, std::initializer_list<Piece> pieces) {
        std::optional<Fault>& first = oddities(column).misfit;
        if (!first) first = fault(column, at, pieces);
    }

    Oddities& oddities(Index column) {
        std::unique_ptr<Oddities>& found = columns[column].oddities;
        if (!found) found = std::make_unique<Oddities>();
        return *found;
    }

    double not_a_number(Index column, const char* at, std::string_view cell) {
        const Role& role = rules_.roles.columns[column];
        if (role.placeholder_is_missing && is_placeholder(cell)) {
            std::optional<Fault>& first = oddities(column).placeholder;
            if (!first) first = fault(column, at, {" holds ", show(cell)});
            return missing(column, at);
        }
        if (role.settled)
            note_misfit(column, at, {describe_stray(cell, rules_.classifier), "."});
        else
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
        if (rules_.classifier.is_missing(cell)) {
            // Programs do not write "na" for a missing cell, but it is a common code or syllable.
            const bool may_be_category = rules_.roles.columns[column].use == Use::label ? !cell.empty() : cell == "na";
            if (may_be_category && !oddities(column).missing_word)
                oddities(column).missing_word = fault(column, at, {" holds ", show(cell)});
            return missing(column, at);
        }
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
        if (policy == Missing::fill && (role.use == Use::label || role.use == Use::weight))
            throw fault(column, at,
                        {" is missing, and a label or a weight is never made up. Fill it in, or use Missing::drop."});
        ++columns[column].missing;
        has_gap_ = true;
        if (role.text && policy == Missing::keep && !is_float(role.dtype))
            note_misfit(column, at,
                        {" is missing, and ", to_string(role.dtype), " has no NaN. Use Missing::drop or fill."});
        if (role.text) return no_code;
        return policy == Missing::fill ? rules_.options.fill : missing_number();
    }

    Fault fault(Index column, const char* at, std::initializer_list<Piece> pieces) const {
        return {at, rules_.outline.column(column) + join(pieces)};
    }

    ParseRules rules_;
    fast_float::parse_options format_;
    Splitter splitter_;
    std::vector<Index>
        plain_places_;     ///< Each column's place among the features, or negative if `parse_plain` leaves it.
    bool has_gap_ = false; ///< Whether the current row has a missing cell.
};

} // namespace tensorloader::detail::csv
