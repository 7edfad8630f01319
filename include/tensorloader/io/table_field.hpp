// How a program names a table's columns, and gathers them into fields.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/index.hpp>

#include <concepts>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader {

/// A column's name, in any letter case, or its index: 0 is the first and -1 the last.
struct ColumnKey {
    ColumnKey(const char* text) : name(text) {}
    ColumnKey(std::string text) : name(std::move(text)) {}
    template <std::integral T> ColumnKey(T place) : number(static_cast<Index>(place)) {}

    std::string name;
    std::optional<Index> number;
};

/// A field with one value for each of these columns, as in `{"ids", {"user", "item"}, DType::i64}`.
struct TableField {
    std::string name{};
    std::vector<ColumnKey> columns{};
    DType dtype = DType::f32;
};

} // namespace tensorloader
