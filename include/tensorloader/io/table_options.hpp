// What open_parquet, open_root and from_arrow are told.
#pragma once

#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/chunk_cache.hpp>
#include <tensorloader/io/missing.hpp>
#include <tensorloader/io/table_field.hpp>

#include <map>
#include <string>
#include <vector>

namespace tensorloader {

/// The words of some columns of text, by the column's name. The code i stands for word i.
using Categories = std::map<std::string, std::vector<std::string>>;

/// The order of the members is part of the interface: new ones go last.
struct TableOptions {
    std::vector<TableField> fields{}; ///< With none, and no `columns`, it reads every column.
    Missing missing = Missing::keep;  ///< What becomes of a null.
    double fill = 0;
    /// A column that is named here gets these codes, and any other word in it is an error. For the others, opening
    /// reads the whole column to find its words.
    Categories categories{};
    ChunkCache cache = ChunkCache::common();
    /// Columns that each become a field with its own name and type, after those of `fields`.
    std::vector<ColumnKey> columns{};
};

/// The words behind the codes in a table's fields, in the form that `TableOptions::categories` takes.
inline Categories categories(const AnyDataset& table) try {
    Categories found;
    for (const detail::FieldMeaning& meaning : detail_body(table)->origin.meanings) {
        if (!meaning) continue;
        for (const detail::ColumnMeaning& column : *meaning)
            if (!column.words.empty()) found[column.name] = column.words;
    }
    return found;
} catch (...) {
    detail::rethrow_as_error("categories");
}

} // namespace tensorloader
