// One pass that hands each sample to the user's code, and reads no more than that code asks for.
#pragma once

#include <tensorloader/dataset/fields_in_place.hpp>
#include <tensorloader/dataset/select.hpp>
#include <tensorloader/loader/field_pass.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::detail {

/// Fields in memory are used where they lie. The others that have been asked for so far are read together,
/// by a loader that starts anew whenever they become more.
class RowPass final : private FieldFinder {
public:
    explicit RowPass(Body data) : data_(std::move(data)), in_place_(*data_), sequences_(data_->schema.size()) {
        for (const Field& field : data_->schema) columns_.push_back({nullptr, column_bytes(field)});
    }

    /// The sample, at the position `index` of epoch 0. It is valid until the next call, whose index must be higher.
    ConstRow row(Index index) {
        context_.first_position = index;
        earlier_batches_.clear();
        return {RowSet{&context_, data_->schema, columns_.data(), 1}, 0, *this, index};
    }

private:
    const std::byte* find(std::size_t field, Index index) override {
        if (in_place_.has(field)) return in_place_.address_of(field, index);
        const std::string& name = data_->schema[field].name;
        if (std::find(asked_.begin(), asked_.end(), name) == asked_.end()) add_to_loader(name, index);
        while (index >= batch_end_) {
            batch_ = loader_->next();
            batch_start_ = batch_.indices()[0];
            batch_end_ = batch_start_ + batch_.size();
        }
        const auto* rows = static_cast<const std::byte*>(batch_.field(name).data);
        const Index row = index - batch_start_;
        if (!data_->schema[field].shape.is_variable()) return rows + row * columns_[field].row_bytes;
        const Index first_byte = batch_.offsets(name)(row) * entry_bytes(data_->schema[field]);
        sequences_[field] = {.data = rows + first_byte, .length = batch_.lengths(name)(row)};
        return reinterpret_cast<const std::byte*>(&sequences_[field]);
    }

    void add_to_loader(const std::string& name, Index index) {
        asked_.push_back(name);
        earlier_batches_.push_back(std::move(batch_));
        const AnyDataset selection = make_selection(data_, asked_);
        loader_.emplace(selection, pass_options(*detail_body(selection)));
        if (index > 0) loader_->seek(index);
        batch_end_ = index;
    }

    Body data_;
    FieldsInPlace in_place_;
    std::vector<Sequence> sequences_; ///< For each variable field, that of the present sample.
    std::vector<Column> columns_;     ///< They have no memory, so a row turns to `find` for every field.
    ScratchStack scratch_{0};
    ReadContext context_{0, 0, 0, scratch_, BadSamples::fail};
    std::vector<std::string> asked_;       ///< The fields that the loader reads.
    std::vector<Batch<>> earlier_batches_; ///< The present sample's other fields may point into these.
    std::optional<DataLoader<AnyDataset>> loader_;
    Batch<> batch_;
    Index batch_start_ = 0;
    Index batch_end_ = 0;
};

} // namespace tensorloader::detail
