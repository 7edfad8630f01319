// A dataset of rows in memory that each hold all of a sample's fields.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

#include <cstring>

namespace tensorloader::detail {

/// Where each field starts in a row, and then the row's length. Both are multiples of `alignment`.
TENSORLOADER_COLD inline std::vector<Index> record_offsets(const Schema& schema, Index alignment = 1) {
    check_schema(schema);
    std::vector<Index> offsets{0};
    for (const Field& field : schema) offsets.push_back(offsets.back() + round_up(column_bytes(field), alignment));
    return offsets;
}

/// For a variable field a row has a Sequence, which is not writable.
class RecordDataset : public DatasetBody {
public:
    /// `offsets` are as `record_offsets` gives them. `owner` keeps `data` alive.
    RecordDataset(const void* data, Index count, const Schema& fields, std::vector<Index> offsets,
                  std::shared_ptr<const void> owner, Origin from = {})
        : DatasetBody(count, fields, std::move(from)), data_(static_cast<const std::byte*>(data)),
          offsets_(std::move(offsets)), owner_(std::move(owner)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        const Index record_bytes = offsets_.back();
        for (std::size_t field = 0; field < schema.size(); ++field) {
            const Column& column = rows.columns[field];
            if (column.data == nullptr) continue;
            for (std::size_t k = 0; k < indices.size(); ++k)
                std::memcpy(rows.at(field, k), data_ + indices[k] * record_bytes + offsets_[field], column.row_bytes);
        }
    }

    FieldInMemory in_memory(std::size_t field) const override {
        if (schema[field].shape.is_variable()) return {};
        return {data_ + offsets_[field], offsets_.back()};
    }

private:
    const std::byte* data_;
    std::vector<Index> offsets_;
    std::shared_ptr<const void> owner_;
};

} // namespace tensorloader::detail
