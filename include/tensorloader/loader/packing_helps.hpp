// Tells whether `pack` would speed up shuffled reads of a dataset.
#pragma once

#include <tensorloader/dataset/dataset_body.hpp>

namespace tensorloader::detail {

/// It helps short rows in memory, of which there are more than the processor's cache holds. Such a row costs a wait for
/// each cache line that it touches, and a packed one touches the fewest.
inline bool packing_helps(const DatasetBody& data) {
    constexpr double longest_row_bytes = 256;
    constexpr double fewest_bytes = 32 << 20;
    if (data.origin.is_packed || data.row_bytes() > longest_row_bytes) return false;
    for (std::size_t field = 0; field < data.schema.size(); ++field)
        if (!data.in_memory(field)) return false;
    return data.row_bytes() * static_cast<double>(data.size) >= fewest_bytes;
}

} // namespace tensorloader::detail
