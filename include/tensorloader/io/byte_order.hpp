// Elements that are stored in the other byte order.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/paged.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/rows.hpp>

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <span>
#include <utility>

namespace tensorloader::detail {

inline bool needs_swap(std::endian order, DType type) { return order != std::endian::native && size_of(type) > 1; }

/// Reverses each element of `element_bytes` in place.
inline void swap_bytes(std::byte* data, Index bytes, Index element_bytes) {
    for (std::byte* element = data; element != data + bytes; element += element_bytes)
        std::reverse(element, element + element_bytes);
}

/// The little-endian number at `bytes`, which need not be aligned.
template <std::integral T> T load_little_endian(const char* bytes) {
    T value = 0;
    std::memcpy(&value, bytes, sizeof value);
    if constexpr (std::endian::native != std::endian::little)
        swap_bytes(reinterpret_cast<std::byte*>(&value), sizeof value, sizeof value);
    return value;
}

/// Swaps the bytes of each row after it is read. It offers no field in memory, since a backend would then gather the
/// bytes as they are stored.
class SwappedDataset final : public DatasetBody {
public:
    explicit SwappedDataset(Body stored)
        : DatasetBody(stored->size, stored->schema, stored->origin), stored_(std::move(stored)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        stored_->read(indices, rows);
        for (std::size_t field = 0; field < schema.size(); ++field) {
            if (!rows.wants(field)) continue;
            for (std::size_t k = 0; k < indices.size(); ++k)
                swap_bytes(rows.at(field, k), rows.columns[field].row_bytes, size_of(schema[field].dtype));
        }
    }

    void advise(const PagingHint& hint) const override { stored_->advise(hint); }
    std::vector<Index> chunk_starts() const override { return stored_->chunk_starts(); }

private:
    Body stored_;
};

/// Returns `data`, whose elements are stored in `order`, with its elements in this machine's byte order.
inline AnyDataset stored_in(std::endian order, const AnyDataset& data) {
    for (const Field& field : detail_body(data)->schema)
        if (needs_swap(order, field.dtype)) return make_dataset<SwappedDataset>(detail_body(data));
    return data;
}

} // namespace tensorloader::detail
