// What a dataset is, and a value that holds any of them.
#pragma once

#include <tensorloader/core/number_list.hpp>
#include <tensorloader/core/paged.hpp>
#include <tensorloader/dataset/field_in_memory.hpp>
#include <tensorloader/dataset/origin.hpp>
#include <tensorloader/dataset/rows.hpp>

#include <concepts>
#include <memory>
#include <optional>

namespace tensorloader {

/// A cheap value whose members are safe to call from many threads. `read` fills every byte of each `rows[k]` with
/// sample `indices[k]`; indices may repeat and come in any order.
template <class T>
concept Dataset = requires(const T& data, std::span<const Index> indices, Rows rows) {
    { data.size() } -> std::convertible_to<Index>;
    { data.schema() } -> std::convertible_to<Schema>;
    data.read(indices, rows);
};

namespace detail {

class DatasetBody;
using Body = std::shared_ptr<const DatasetBody>;

/// The shared inside of an AnyDataset. The library's datasets derive from it.
class DatasetBody : public Paged {
public:
    TENSORLOADER_COLD DatasetBody(Index count, Schema fields, Origin from = {})
        : size(count), schema(std::move(fields)), origin(std::move(from)) {
        if (size < 0 || size > max_size) fail({"a dataset has from 0 to 2^62 samples, not ", size, "."});
        check_schema(schema);
    }
    TENSORLOADER_COLD virtual ~DatasetBody() = default;

    /// The indices are in range. A field that is in memory may have a null column, and is then left out.
    virtual void read(std::span<const Index> indices, const RowSet& rows) const = 0;
    /// Where the field lies, or nothing if it can be had only through `read`.
    virtual FieldInMemory in_memory(std::size_t /*field*/) const { return {}; }
    /// The same samples with fewer fields, among them the one of this name, or null if none would be cheaper to read.
    virtual Body with_fewer_fields(const std::string& /*name*/) const { return nullptr; }
    /// The datasets that this one is a concat of, or null if it is none.
    virtual const std::vector<Body>* concatenated_parts() const { return nullptr; }

    const Index size;
    const Schema schema;
    const Origin origin;
};

template <class Data> class UserDataset final : public DatasetBody {
public:
    explicit UserDataset(Data data)
        : DatasetBody(static_cast<Index>(data.size()), data.schema()), data_(std::move(data)) {}
    void read(std::span<const Index> indices, const RowSet& rows) const override { data_.read(indices, Rows(rows)); }

private:
    Data data_;
};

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

    /// For a dataset that wraps this one. `rows` must have this dataset's fields first; it may have more.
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
