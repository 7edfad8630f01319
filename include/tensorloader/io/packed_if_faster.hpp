// Gives a table that a reader holds in memory of its own the layout of `pack`.
#pragma once

#include <tensorloader/loader/pack.hpp>
#include <tensorloader/loader/packing_helps.hpp>

namespace tensorloader::detail {

/// The copy exists beside the table for a moment, so a table that may nearly fill the memory is left as it is.
inline AnyDataset packed_if_faster(const AnyDataset& table) {
    constexpr double most_bytes = Index{2} << 30;
    constexpr double most_growth = 1.5;
    const DatasetBody& body = *detail_body(table);
    const auto packed_row_bytes = static_cast<double>(packed_offsets(body.schema).back());
    const bool fits = packed_row_bytes * static_cast<double>(body.size) <= most_bytes &&
                      packed_row_bytes <= most_growth * body.row_bytes();
    return fits && packing_helps(body) ? pack(table) : table;
}

} // namespace tensorloader::detail
