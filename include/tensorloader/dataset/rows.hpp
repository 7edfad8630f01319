// The memory that a dataset reads into.
#pragma once

#include <tensorloader/core/random.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/dataset/index_scratch.hpp>

#include <cstddef>
#include <exception>
#include <span>
#include <vector>

namespace tensorloader {
namespace detail {

/// One field of a batch's stored rows, packed one after another.
struct Column {
    std::byte* data = nullptr; ///< Null if the loader gathers this field itself.
    Index row_bytes = 0;
};

/// What the rows of one batch share.
struct ReadContext {
    std::uint64_t seed;
    Index epoch;
    Index first_position;
    IndexScratch& scratch;
    /// A dataset that knows which row an exception is about sets these three, so that the error can name the sample.
    std::exception_ptr failure{};
    Index failed_row = -1;   ///< In the batch.
    Index failed_index = -1; ///< The index that this dataset was asked for, which a wrapper may have changed.
};

/// Some fields of some rows of a batch. A dataset that wraps others hands each a part of its own set.
struct RowSet {
    ReadContext* context;
    std::span<const Field> fields;
    const Column* columns; ///< One for each of `fields`.
    std::size_t size;
    const Index* batch_rows = nullptr; ///< Which rows of the batch these are. Null means 0, 1, 2 and so on.

    Index batch_row(std::size_t k) const { return batch_rows != nullptr ? batch_rows[k] : static_cast<Index>(k); }
    /// The memory for one field of row `k` of this set.
    std::byte* at(std::size_t field, std::size_t k) const {
        return columns[field].data + batch_row(k) * columns[field].row_bytes;
    }
};

} // namespace detail

/// The place for one sample. It is valid during the call to `read`.
class Row {
public:
    Row(const detail::RowSet& set, std::size_t k)
        : context_(set.context), fields_(set.fields), columns_(set.columns), batch_row_(set.batch_row(k)) {}

    /// The elements of a field, in row-major order. Fields are numbered as in the dataset's own schema.
    template <Element T> std::span<T> get(Index field) const {
        if (field < 0 || field >= std::ssize(fields_) || fields_[field].dtype != dtype_of<T>)
            fail_get(field, dtype_of<T>);
        const detail::Column& column = columns_[field];
        return {reinterpret_cast<T*>(column.data + batch_row_ * column.row_bytes),
                static_cast<std::size_t>(column.row_bytes) / sizeof(T)};
    }

    template <Element T> std::span<T> get(std::string_view name) const {
        const Index field = detail::find_field(fields_, name);
        if (field < 0) fail_name(name);
        return get<T>(field);
    }

    Index epoch() const { return context_->epoch; }
    /// The sample's place in the epoch's order, counted over all ranks.
    Index position() const { return context_->first_position + batch_row_; }

    /// A generator keyed by (seed, epoch, position, stream). Each call starts the same sequence again.
    Rng rng(std::uint64_t stream = 0) const {
        const detail::Key key = detail::epoch_key(detail::Purpose::row, context_->seed, epoch());
        return Rng(detail::derive(detail::derive(key, position()), stream));
    }

private:
    [[noreturn]] TENSORLOADER_COLD void fail_name(std::string_view name) const {
        detail::fail(
            {"row.get(\"", name, "\"): there is no such field. The schema has ", detail::list_names(fields_), "."});
    }

    [[noreturn]] TENSORLOADER_COLD void fail_get(Index field, DType asked) const {
        if (field < 0 || field >= std::ssize(fields_))
            detail::fail({"row.get(", field, "): the schema has ", fields_.size(), " fields, numbered from 0."});
        const Field& found = fields_[field];
        detail::fail({"row.get<", detail::facts(asked).cpp_name, ">(\"", found.name, "\"): the field is ",
                      to_string(found.dtype), ". Ask for ", detail::facts(found.dtype).cpp_name, "."});
    }

    const detail::ReadContext* context_;
    std::span<const Field> fields_;
    const detail::Column* columns_;
    Index batch_row_;
};

/// The places for the samples of one call to `read`: `rows[k]` is for `indices[k]`. They need not be adjacent.
class Rows {
public:
    explicit Rows(const detail::RowSet& set) : set_(set) {}

    std::size_t size() const { return set_.size; }

    template <std::integral K> Row operator[](K k) const {
        if (static_cast<std::size_t>(k) >= set_.size) detail::fail({"rows[", k, "]: there are ", set_.size, " rows."});
        return {set_, static_cast<std::size_t>(k)};
    }

    /// For the library's own datasets.
    friend const detail::RowSet& detail_row_set(const Rows& rows) { return rows.set_; }

private:
    detail::RowSet set_;
};

} // namespace tensorloader
