// Where a field lies in memory, so that a backend can gather from it with no staging copy.
#pragma once

#include <tensorloader/core/number_list.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace tensorloader::detail {

/// Where some stored rows are. A kernel works each address out as it goes, which costs nothing while it waits for
/// memory.
struct StoredRows {
    const std::byte* operator[](Index row) const {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): rows of several arrays have no pointer in common.
        return reinterpret_cast<const std::byte*>(reinterpret_cast<std::intptr_t>(base) + numbers[row] * stride);
    }
    /// A later row to prefetch, or the last one.
    const std::byte* ahead(Index row, Index distance) const {
        return (*this)[row + distance < count ? row + distance : count - 1];
    }
    StoredRows after(Index skipped) const { return {base, stride, numbers + skipped, count - skipped}; }

    const std::byte* base;
    Index stride;
    const Index* numbers;
    Index count;
};

/// A list of arrays, numbered end to end, and a map from the dataset's indices into them. The dataset keeps the arrays
/// alive.
struct FieldInMemory {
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

    const std::byte* address_of(Index index) const {
        const Index row = row_of(index);
        const auto is_before = [](Index wanted, const Array& next) { return wanted < next.first; };
        const Array& array = *(std::upper_bound(arrays.begin() + 1, arrays.end(), row, is_before) - 1);
        return array.data + (row - array.first) * array.stride;
    }

    /// The result points into `indices`, or into `room`, which holds as many numbers.
    StoredRows locate(std::span<const Index> indices, Index* room) const {
        const Array& first = arrays.front();
        const Index count = std::ssize(indices);
        if (arrays.size() == 1 && !map) return {first.data, first.stride, indices.data(), count};
        if (arrays.size() == 1) {
            for (Index k = 0; k < count; ++k) room[k] = map->data()[indices[k]];
            return {first.data, first.stride, room, count};
        }
        // Rows of several arrays are numbered by their addresses.
        for (Index k = 0; k < count; ++k) room[k] = reinterpret_cast<std::intptr_t>(address_of(indices[k]));
        return {nullptr, 1, room, count};
    }
};

} // namespace tensorloader::detail
