// The dataset behind select and rename.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

#include <cstddef>
#include <utility>
#include <vector>

namespace tensorloader::detail {

/// Some fields of another dataset, in any order and under any names. The source is asked for no others.
class ChosenFields final : public DatasetBody {
public:
    /// Field i is `fields[i]`, and is the source's field `chosen[i]`.
    ChosenFields(Body source, std::vector<std::size_t> chosen, Schema fields)
        : DatasetBody(source->size, std::move(fields), origin_of(*source, chosen)), source_(std::move(source)),
          chosen_(std::move(chosen)), is_chosen_(source_->schema.size()) {
        for (const std::size_t field : chosen_) is_chosen_[field] = 1;
    }

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        const Borrowed<Column> columns(rows.context->scratch, source_->schema.size());
        for (Column& column : columns.values) column = {};
        for (std::size_t field = 0; field < chosen_.size(); ++field)
            columns.values[chosen_[field]] = rows.columns[field];
        source_->read(indices, rows.with_columns(source_->schema, columns.values.data()));
    }

    FieldInMemory in_memory(std::size_t field) const override { return source_->in_memory(chosen_[field]); }

    void advise(const PagingHint& hint) const override {
        if (hint.wanted == nullptr) {
            source_->advise(hint.about_fields(is_chosen_.data()));
            return;
        }
        std::vector<char> wanted(is_chosen_.size());
        for (std::size_t field = 0; field < chosen_.size(); ++field) wanted[chosen_[field]] = hint.wanted[field];
        source_->advise(hint.about_fields(wanted.data()));
    }

    std::vector<Index> chunk_starts() const override { return source_->chunk_starts(); }

private:
    static Origin origin_of(const DatasetBody& source, const std::vector<std::size_t>& chosen) {
        Origin from = source.derived_origin();
        from.meanings.clear();
        for (const std::size_t field : chosen) from.meanings.push_back(source.origin.meaning_of(field));
        return from;
    }

    Body source_;
    std::vector<std::size_t> chosen_;
    std::vector<char> is_chosen_; ///< For each field of the source.
};

} // namespace tensorloader::detail
