// Turns a text column's codes back into its words.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/text.hpp>
#include <tensorloader/dataset/dataset_body.hpp>
#include <tensorloader/io/csv/options.hpp>
#include <tensorloader/io/csv/text.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tensorloader::detail::csv {

/// Where a column's values lie in a table.
struct StoredColumn {
    const CsvColumn* column;
    std::size_t field;
    DType dtype;
    Index element;
};

inline std::vector<StoredColumn> stored_columns(const CsvLayout& layout) {
    std::vector<StoredColumn> all;
    std::size_t field = 0;
    const auto add = [&](std::span<const CsvColumn> columns, DType dtype) {
        for (Index i = 0; i < std::ssize(columns); ++i) all.push_back({&columns[i], field, dtype, i});
        if (!columns.empty()) ++field;
    };
    add(layout.features, DType::f32);
    for (const CsvField& own : layout.fields) add(own.columns, own.dtype);
    if (layout.label) add({&*layout.label, 1}, layout.label_type);
    if (layout.weight) add({&*layout.weight, 1}, DType::f32);
    return all;
}

/// An exact name wins over one in another letter case.
inline StoredColumn find_stored(const CsvLayout& layout, const ColumnKey& key) {
    const std::string shown = key.number ? join({*key.number}) : show(key.name);
    std::vector<StoredColumn> found = stored_columns(layout);
    std::erase_if(found, [&](const StoredColumn& stored) {
        if (key.number) return stored.column->number != (*key.number < 0 ? layout.columns + *key.number : *key.number);
        return lower_case(stored.column->name) != lower_case(key.name);
    });
    const auto differs = [&](const StoredColumn& stored) { return stored.column->name != key.name; };
    if (!std::all_of(found.begin(), found.end(), differs)) std::erase_if(found, differs);
    if (found.empty()) fail({"strings: no column ", shown, " was read. List it in features or fields."});
    if (found.size() > 1) fail({"strings: ", found.size(), " columns are named ", shown, ". Choose one by number."});
    return found[0];
}

inline std::vector<std::string> strings_of(const CsvLayout& layout, const DatasetBody& table, const ColumnKey& key) {
    const StoredColumn stored = find_stored(layout, key);
    const std::vector<std::string>& categories = stored.column->categories;
    if (categories.empty())
        fail({"strings: the column ", key.number ? join({*key.number}) : show(key.name),
              " has no words. If it holds numbers, list it in categorical."});
    const FieldInMemory rows = table.in_memory(stored.field);
    std::vector<std::string> strings(table.size);
    for (Index row = 0; row < table.size; ++row) {
        const double code = read_number(rows.address_of(row), stored.dtype, stored.element);
        if (is_finite(code) && code < static_cast<double>(categories.size()))
            strings[row] = categories[static_cast<std::size_t>(code)];
    }
    return strings;
}

} // namespace tensorloader::detail::csv
