// What a dataset is, and a value that holds any of them.
#pragma once

#include <tensorloader/core/number_list.hpp>
#include <tensorloader/dataset/dataset_body.hpp>
#include <tensorloader/dataset/rows.hpp>
#include <tensorloader/dataset/whole_rows.hpp>

#include <concepts>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

namespace tensorloader {

/// A cheap value whose members are safe to call from many threads. `read` fills every byte of each `rows[k]` with
/// sample `indices[k]`; indices may repeat and come in any order. A variable field starts empty, and `resize` gives it
/// room.
template <class T>
concept Dataset = requires(const T& data, std::span<const Index> indices, Rows rows) {
    { data.size() } -> std::convertible_to<Index>;
    { data.schema() } -> std::convertible_to<Schema>;
    data.read(indices, rows);
};

namespace detail {

template <class Data> class UserDataset final : public WholeRowDataset {
public:
    explicit UserDataset(Data data)
        : WholeRowDataset(static_cast<Index>(data.size()), data.schema()), data_(std::move(data)) {}

private:
    void read_whole_rows(std::span<const Index> indices, const RowSet& rows) const override {
        // A sequence that the user's code does not resize is empty.
        for (std::size_t field = 0; field < schema.size(); ++field) {
            if (!schema[field].shape.is_variable()) continue;
            for (std::size_t k = 0; k < rows.size; ++k) rows.sequence(field, k) = {};
        }
        data_.read(indices, Rows(rows));
    }

    Data data_;
};

/// Fills each field of row `k` with zeros, which makes a variable one empty. The set wants them all.
inline void zero_row(const RowSet& rows, std::size_t k) {
    for (std::size_t field = 0; field < rows.fields.size(); ++field)
        std::memset(rows.at(field, k), 0, rows.columns[field].row_bytes);
}

/// A second base for a class such as CsvTable, which is an AnyDataset with more members. Such a class converts to its
/// base, where any other dataset would be wrapped.
struct ExtendsAnyDataset {};

} // namespace detail

/// Holds any dataset, and is what the library's own functions return. Copies share the data.
class AnyDataset {
public:
    template <class Data>
    AnyDataset(Data data) requires(!std::same_as<Data, AnyDataset> &&
                                   !std::is_base_of_v<detail::ExtendsAnyDataset, Data> && Dataset<Data>)
        : body_(std::make_shared<const detail::UserDataset<Data>>(std::move(data))) {}

    explicit AnyDataset(detail::Body body) : body_(std::move(body)) {}

    // With no move operations, there is no empty state.
    AnyDataset(const AnyDataset&) = default;
    AnyDataset& operator=(const AnyDataset&) = default;

    Index size() const { return body_->size; }
    Schema schema() const { return body_->schema; }

    /// For a dataset that wraps this one. `rows` must have this dataset's fields first; it may have more. A row
    /// whose sample is rejected gets zeros.
    void read(std::span<const Index> indices, Rows rows) const {
        detail::RowSet set = detail_row_set(rows);
        const Schema& own = body_->schema;
        if (indices.size() != set.size)
            detail::fail({"read: there are ", indices.size(), " indices for ", set.size, " rows. Give one a row."});
        for (std::size_t i = 0; i < own.size(); ++i)
            if (!has_field_at(set.fields, i, own[i]))
                detail::fail({"read: field ", i, " of the rows must be ", detail::describe(own[i]),
                              ". Begin the outer dataset's schema with the inner one's."});
        for (const Index index : indices)
            if (index < 0 || index >= size())
                detail::fail({"read: the index ", index, " is outside a dataset of ", size(), " samples."});
        set.fields = own;
        body_->read(indices, set);
        if (!set.context->rejected.any()) return;
        for (std::size_t k = 0; k < set.size; ++k)
            if (set.is_rejected(k)) detail::zero_row(set, k);
    }

    /// For the library's own code.
    friend const detail::Body& detail_body(const AnyDataset& data) { return data.body_; }

private:
    static bool has_field_at(std::span<const Field> fields, std::size_t place, const Field& wanted) {
        if (place >= fields.size()) return false;
        const Field& found = fields[place];
        // A wrapper may rename a field, but the name at another place means that two fields were swapped.
        const bool is_swapped = found.name != wanted.name && detail::find_field(fields, wanted.name) >= 0;
        return found.dtype == wanted.dtype && found.shape == wanted.shape && !is_swapped;
    }

    detail::Body body_;
};

namespace detail {

template <Dataset Data> Body body_of(Data data) { return detail_body(AnyDataset(std::move(data))); }

template <std::derived_from<DatasetBody> Kind, class... Arguments>
TENSORLOADER_COLD AnyDataset make_dataset(Arguments&&... arguments) {
    return AnyDataset(Body(new Kind(std::forward<Arguments>(arguments)...)));
}

} // namespace detail
} // namespace tensorloader
