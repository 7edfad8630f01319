// Finds the cheapest way to read one field of a dataset.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

#include <cstring>

namespace tensorloader::detail {

/// One field of another dataset, which has it in memory.
class OneFieldInMemory final : public DatasetBody {
public:
    OneFieldInMemory(Body whole, std::size_t field)
        : DatasetBody(whole->size, Schema(1, whole->schema[field])), whole_(std::move(whole)),
          rows_(whole_->in_memory(field)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        const Column& column = rows.columns[0];
        if (column.data == nullptr || column.row_bytes == 0) return;
        for (std::size_t k = 0; k < indices.size(); ++k)
            std::memcpy(rows.at(0, k), rows_.address_of(indices[k]), column.row_bytes);
    }

    FieldInMemory in_memory(std::size_t /*field*/) const override { return rows_; }

private:
    Body whole_;
    FieldInMemory rows_;
};

/// The same samples with the field of this name, and with only those other fields that must be read along with it.
inline Body narrow(Body data, const std::string& name) {
    while (data->schema.size() > 1) {
        const Index field = find_field(data->schema, name);
        if (data->in_memory(field)) return Body(new OneFieldInMemory(data, field));
        Body narrower = data->with_fewer_fields(name);
        if (!narrower) break;
        data = std::move(narrower);
    }
    return data;
}

} // namespace tensorloader::detail
