// The columns of an Arrow schema. Each member of a struct is a column, under a name with dots.
#pragma once

#include <tensorloader/io/table/arrow_abi.hpp>
#include <tensorloader/io/table/column.hpp>

#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tensorloader::detail::table {

/// The type of the values of a format that is an array of plain numbers. Dates and times are such.
inline std::optional<DType> plain_type(std::string_view format) {
    constexpr std::pair<std::string_view, DType> by_start[] = {
        {"c", DType::i8},    {"C", DType::u8},    {"s", DType::i16},   {"S", DType::u16},   {"i", DType::i32},
        {"I", DType::u32},   {"l", DType::i64},   {"L", DType::u64},   {"e", DType::f16},   {"f", DType::f32},
        {"g", DType::f64},   {"tdD", DType::i32}, {"tts", DType::i32}, {"ttm", DType::i32}, {"tdm", DType::i64},
        {"ttu", DType::i64}, {"ttn", DType::i64}, {"ts", DType::i64},  {"tD", DType::i64}};
    for (const auto& [start, type] : by_start)
        if (format.starts_with(start)) return type;
    return std::nullopt;
}

inline bool is_variable_list(std::string_view format) {
    return format == "+l" || format == "+L" || format == "+vl" || format == "+vL";
}
inline bool is_text(std::string_view format) { return format == "u" || format == "U" || format == "vu"; }
inline bool is_binary(std::string_view format) { return format == "z" || format == "Z" || format == "vz"; }

/// Number `place` of those after the colon, as the 2 in "d:10,2". It is `otherwise` if there are fewer.
inline Index format_parameter(const char* format, int place, Index otherwise = 0) {
    const std::string_view text = format;
    std::size_t separator = text.find(':');
    for (int i = 0; i < place && separator != std::string_view::npos; ++i) separator = text.find(',', separator + 1);
    return separator == std::string_view::npos ? otherwise : std::atoll(format + separator + 1);
}

inline Index decimal_bits(const char* format) {
    constexpr Index usual_bits = 128;
    return format_parameter(format, 2, usual_bits);
}

class ArrowColumns {
public:
    explicit ArrowColumns(const ArrowSchema& schema) {
        // A stream of one column has no struct around it.
        const bool is_table = std::string_view(schema.format) == "+s";
        const bool has_name = schema.name != nullptr && *schema.name != '\0';
        const std::string own_name = has_name ? schema.name : "values";
        add(schema, {.column = {.name = is_table ? "" : own_name}});
    }

    /// Where a column lies in the schema, and so in each array.
    struct Route {
        std::vector<Index> members; ///< The child to take at each struct on the way down.
        int leaf;                   ///< The number of leaves before it, which is its number in a Parquet file.
    };

    std::vector<Column> columns;
    std::vector<Route> routes;

private:
    /// What is known on the way down to a leaf.
    struct Way {
        Column column;
        std::vector<Index> members{};
        int depth = 0;
        bool is_in_dictionary = false;
    };

    void add(const ArrowSchema& schema, Way way) {
        constexpr int deepest = 64;
        const std::string_view format = schema.format;
        ++way.depth;
        if (way.depth > deepest) fail({"the column \"", way.column.name, "\" is nested over 64 deep."});
        if (schema.dictionary != nullptr) {
            way.is_in_dictionary = true;
            add(*schema.dictionary, way);
        } else if (format == "+s") {
            for (Index i = 0; i < schema.n_children; ++i)
                add(*schema.children[i], to_member(way, *schema.children[i], i));
        } else if (is_variable_list(format) && way.column.shape.rank() == 0) {
            way.column.shape = {variable};
            add(*schema.children[0], way);
        } else if (format.starts_with("+w:") && can_add_axis(way.column)) {
            way.column.shape = with_inner_axis(way.column.shape, format_parameter(schema.format, 0));
            add(*schema.children[0], way);
        } else {
            set_type(way, schema);
            columns.push_back(way.column);
            routes.push_back({way.members, leaves_});
            leaves_ += count_leaves(schema, way.depth);
        }
    }

    static Way to_member(Way way, const ArrowSchema& member, Index number) {
        if (!way.column.name.empty()) way.column.name += '.';
        const bool has_name = member.name != nullptr && *member.name != '\0';
        way.column.name += has_name ? member.name : std::to_string(number);
        way.members.push_back(number);
        return way;
    }

    static bool can_add_axis(const Column& column) { return column.shape.rank() < Shape::max_rank - 1; }

    static void set_type(Way& way, const ArrowSchema& schema) {
        constexpr Index most_decimal_bits = 128;
        Column& column = way.column;
        const std::string_view format = schema.format;
        const bool is_decimal = format.starts_with("d:") && decimal_bits(schema.format) <= most_decimal_bits;
        if (plain_type(format)) {
            column.dtype = *plain_type(format);
            if (format.starts_with('t')) column.note = unit_of(format);
        } else if (format == "b") {
            column.dtype = DType::u8;
        } else if (format == "n") {
            column.dtype = DType::f32;
            column.note = "nothing but nulls, which have no type of their own";
        } else if (is_decimal) {
            column.is_rounded = format_parameter(schema.format, 1) != 0;
            column.dtype = column.is_rounded ? DType::f64 : DType::i64;
        } else if (format.starts_with("w:") && can_add_axis(column)) {
            column.shape = with_inner_axis(column.shape, format_parameter(schema.format, 0));
        } else if (is_binary(format) && column.shape.rank() == 0) {
            column.kind = Kind::binary;
        } else if (is_text(format) && column.shape.rank() == 0) {
            column.kind = way.is_in_dictionary ? Kind::category : Kind::text;
        } else {
            column.kind = Kind::unsupported;
            column.note = name_of_unsupported(format);
        }
    }

    /// The third letter of a date's or a time's format says what it counts.
    static const char* unit_of(std::string_view format) {
        if (format == "tdD") return "days";
        if (format.substr(2).starts_with('s')) return "seconds";
        if (format.substr(2).starts_with('m')) return "milliseconds";
        return format.substr(2).starts_with('u') ? "microseconds" : "nanoseconds";
    }

    static std::string name_of_unsupported(std::string_view format) {
        if (is_variable_list(format)) return "a list of lists that vary in length";
        if (is_text(format) || is_binary(format)) return "a list of strings";
        if (format == "+m") return "a map";
        if (format.starts_with("+u")) return "a union";
        if (format == "+r") return "run-end encoded";
        if (format.starts_with("ti")) return "an interval";
        if (format.starts_with("d:")) return "a decimal of 256 bits";
        return join({"of Arrow's type \"", format, "\""});
    }

    static int count_leaves(const ArrowSchema& schema, int depth) {
        constexpr int deepest = 1000;
        if (depth > deepest) fail({"a column is nested over 1,000 deep."});
        int leaves = schema.n_children == 0 ? 1 : 0;
        for (Index i = 0; i < schema.n_children; ++i) leaves += count_leaves(*schema.children[i], depth + 1);
        return leaves;
    }

    int leaves_ = 0;
};

} // namespace tensorloader::detail::table
