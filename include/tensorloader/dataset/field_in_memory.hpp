// Where a field lies in host memory, so that a backend can gather from it without a call to the dataset's `read`.
#pragma once

#include <tensorloader/core/number_list.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace tensorloader::detail {

/// The stored rows of one field of one batch. Row k is at `base` + `row_indices[k]` * `stride`. A kernel works each
/// address out as it goes, which costs nothing while it waits for memory.
struct StoredRows {
    const std::byte* operator[](Index row) const {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): rows of several arrays have no pointer in common.
        return reinterpret_cast<const std::byte*>(reinterpret_cast<std::intptr_t>(base) + row_indices[row] * stride);
    }
    /// The row `distance` after this one, or else the last. It is for prefetching.
    const std::byte* ahead(Index row, Index distance) const {
        return (*this)[row + distance < count ? row + distance : count - 1];
    }
    /// These rows without the first `skipped`.
    StoredRows after(Index skipped) const { return {base, stride, row_indices + skipped, count - skipped}; }

    const std::byte* base;
    Index stride;
    const Index* row_indices;
    Index count;
};

/// A list of arrays whose rows are counted end to end, and a map from the dataset's indices to those rows. The dataset
/// keeps the arrays alive.
struct FieldInMemory {
    struct Array {
        const std::byte* data;
        Index stride; ///< The bytes from one row to the next.
        Index first;  ///< The rows in the arrays before this one.
        Index size;   ///< In rows.
    };

    std::vector<Array> arrays;      ///< Empty if the field is not in memory.
    std::optional<IndexList> map{}; ///< Without one, index i is row i.

    explicit operator bool() const { return !arrays.empty(); }
    Index stored_rows() const { return arrays.back().first + arrays.back().size; }
    Index size() const { return map ? map->size() : stored_rows(); }
    Index row_of(Index index) const { return map ? map->data()[index] : index; }

    const std::byte* address_of(Index index) const {
        const Index row = row_of(index);
        const auto is_before = [](Index wanted, const Array& next) { return wanted < next.first; };
        const Array& array = *(std::upper_bound(arrays.begin() + 1, arrays.end(), row, is_before) - 1);
        return array.data + (row - array.first) * array.stride;
    }

    /// The rows of these samples. The result points into `indices`, or into `room`, which must be as long.
    StoredRows locate(std::span<const Index> indices, Index* room) const {
        const Array& first = arrays.front();
        const Index count = std::ssize(indices);
        if (arrays.size() == 1 && !map) return {first.data, first.stride, indices.data(), count};
        if (arrays.size() == 1) {
            for (Index k = 0; k < count; ++k) room[k] = map->data()[indices[k]];
            return {first.data, first.stride, room, count};
        }
        // Several arrays are seen as one that starts at address 0 and has a stride of one byte.
        for (Index k = 0; k < count; ++k) room[k] = reinterpret_cast<std::intptr_t>(address_of(indices[k]));
        return {nullptr, 1, room, count};
    }
};

} // namespace tensorloader::detail
