// The dataset behind on_copy.
#pragma once

#include <tensorloader/dataset/dataset_body.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::detail {

/// Another dataset's fields, and then one of them again under another name. That is read only once.
class CopiedField final : public DatasetBody {
public:
    CopiedField(Body source, std::size_t original, const std::string& name)
        : DatasetBody(source->size, schema_of(*source, original, name), origin_of(*source, original)),
          source_(std::move(source)), original_(original), copy_(schema.size() - 1) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        const Borrowed<Column> columns(rows.context->scratch, copy_);
        std::copy_n(rows.columns, copy_, columns.values.begin());
        if (!rows.wants(original_)) columns.values[original_] = rows.columns[copy_];
        source_->read(indices, rows.with_columns(source_->schema, columns.values.data()));
        if (!rows.wants(original_) || !rows.wants(copy_)) return;
        for (std::size_t k = 0; k < rows.size; ++k) {
            // Two fields now share a sequence's values, so neither may change them.
            if (schema[copy_].shape.is_variable()) rows.sequence(original_, k).is_writable = false;
            std::memcpy(rows.at(copy_, k), rows.at(original_, k), rows.columns[copy_].row_bytes);
        }
    }

    FieldInMemory in_memory(std::size_t field) const override {
        return source_->in_memory(field == copy_ ? original_ : field);
    }

    void advise(const PagingHint& hint) const override { source_->advise(hint.about_fields(nullptr)); }
    std::vector<Index> chunk_starts() const override { return source_->chunk_starts(); }

private:
    static Schema schema_of(const DatasetBody& source, std::size_t original, const std::string& name) {
        Schema fields = source.schema;
        fields.push_back(source.schema[original]);
        fields.back().name = name;
        return fields;
    }

    static Origin origin_of(const DatasetBody& source, std::size_t original) {
        Origin from = source.derived_origin();
        if (!from.meanings.empty()) from.meanings.push_back(source.origin.meanings[original]);
        return from;
    }

    Body source_;
    std::size_t original_;
    std::size_t copy_;
};

} // namespace tensorloader::detail
