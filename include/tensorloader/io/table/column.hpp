// A table's column and its values, in a form that no format has a part in.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/shape.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::detail::table {

enum class Kind {
    numbers,
    text,     ///< A string in each row, which is bytes unless a field asks for codes.
    category, ///< The same, but the file marks it as having few words, so it is codes by default.
    binary,   ///< Bytes in each row.
    unsupported
};

/// Adds a last axis to a shape that may be variable.
inline Shape with_inner_axis(const Shape& shape, Index extent) {
    if (!shape.is_variable()) return with_last_axis(shape, extent);
    return with_variable_axis(with_last_axis(without_first_axis(shape), extent));
}

struct Column {
    std::string name{};
    Kind kind = Kind::numbers;
    DType dtype = DType::u8;
    Shape shape{}; ///< Of one row's numbers.
    /// What the numbers count, if they are times. For a column that is not supported, it is the name of its type.
    std::string note{};
    bool is_rounded = false; ///< Whether its numbers are only the nearest to those in the file.

    bool has_words() const { return kind == Kind::text || kind == Kind::category; }

    /// The numbers in one row or, if the shape is variable, in one entry.
    Index width() const { return shape.is_variable() ? elements_after(shape, 0) : shape.elements(); }

    /// Two files agree on a column if this is the same in both.
    std::string type_name() const {
        if (kind == Kind::unsupported) return note;
        if (kind != Kind::numbers) return has_words() ? "text" : "binary";
        return join(
            {to_string(dtype), shape.rank() > 0 ? " " + to_string(shape) : "", note.empty() ? "" : " of ", note});
    }
};

/// Some consecutive rows of one column.
struct Values {
    Index rows = 0;

    /// The numbers of all rows, end to end. They need not be aligned, and one that is null may have any value.
    const std::byte* numbers() const { return borrowed != nullptr ? borrowed : owned.data(); }
    const std::byte* borrowed = nullptr;
    std::vector<std::byte> owned{};
    std::vector<char> null_numbers{}; ///< For each number, whether it is null. It may be empty if none is.

    std::vector<Index> offsets{};            ///< For a variable shape, the entry at which each row starts, and the end.
    std::vector<std::string_view> strings{}; ///< For text and binary, one a row.
    std::vector<char> null_rows{};           ///< For both, whether each row is null, and so empty. It may be empty too.
};

} // namespace tensorloader::detail::table
