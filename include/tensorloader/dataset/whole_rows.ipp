// Defines the entry point of whole_rows.hpp.
#pragma once

#include <tensorloader/dataset/tile.hpp>
#include <tensorloader/dataset/whole_rows.hpp>

#include <cstring>

namespace tensorloader::detail {

/// Reads whole rows into scratch memory, and copies the fields that are wanted.
TENSORLOADER_ENTRY void WholeRowDataset::read_some_fields(std::span<const Index> indices, const RowSet& rows) const {
    const Tile tile(rows, schema, [](std::size_t /*field*/) { return true; });
    for (std::size_t first = 0; first < indices.size(); first += tile.capacity()) {
        const RowSet whole = tile.rows_from(first);
        read_whole_rows(indices.subspan(first, whole.size), whole);
        for (std::size_t field = 0; field < schema.size(); ++field) {
            if (!rows.wants(field)) continue;
            for (std::size_t k = 0; k < whole.size; ++k)
                std::memcpy(rows.at(field, first + k), whole.at(field, k), whole.columns[field].row_bytes);
        }
    }
}

} // namespace tensorloader::detail
