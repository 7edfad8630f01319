// Where a field lies in memory, so that a backend can gather from it with no staging copy.
#pragma once

#include <tensorloader/core/number_list.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace tensorloader::detail {

/// A list of arrays, numbered end to end, and a map from the dataset's indices into them. The dataset keeps the arrays
/// alive.
struct Resident {
    struct Array {
        const std::byte* data;
        Index stride; ///< Bytes from one row to the next.
        Index first, size;
    };

    std::vector<Array> arrays;      ///< Empty if the field is not resident.
    std::optional<IndexList> map{}; ///< Without one, index i is row i.

    explicit operator bool() const { return !arrays.empty(); }
    Index stored_rows() const { return arrays.back().first + arrays.back().size; }
    Index size() const { return map ? map->size() : stored_rows(); }
    Index row_of(Index index) const { return map ? map->data()[index] : index; }

    /// Writes the address of each index's row.
    void locate(std::span<const Index> indices, const std::byte** rows) const {
        if (arrays.size() == 1 && !map) {
            const Array only = arrays.front();
#pragma GCC unroll 4
            for (const Index index : indices) *rows++ = only.data + index * only.stride;
            return;
        }
        for (const Index index : indices) {
            const Index row = row_of(index);
            const Array& array =
                *(std::upper_bound(arrays.begin() + 1, arrays.end(), row,
                                   [](Index wanted, const Array& next) { return wanted < next.first; }) -
                  1);
            *rows++ = array.data + (row - array.first) * array.stride;
        }
    }
};

} // namespace tensorloader::detail
