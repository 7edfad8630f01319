// The memory that a dataset reads into.
#pragma once

#include <tensorloader/core/random.hpp>
#include <tensorloader/core/schema.hpp>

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

/// A stack of index lists for datasets that wrap others. It is kept between batches, so it allocates only as it
/// deepens.
class IndexScratch {
public:
    /// Holds one list until it is destroyed.
    class List {
    public:
        List(IndexScratch& owner, std::size_t size) : owner_(owner) {
            if (owner.depth_ == owner.lists_.size()) owner.lists_.emplace_back();
            std::vector<Index>& list = owner.lists_[owner.depth_];
            if (list.size() < size) list = std::vector<Index>(size > owner.rows_ ? size : owner.rows_);
            values = {list.data(), size};
            ++owner.depth_;
        }
        List(const List&) = delete;
        List& operator=(const List&) = delete;
        ~List() { --owner_.depth_; }

        std::span<Index> values;

    private:
        IndexScratch& owner_;
    };

    explicit IndexScratch(Index rows) : rows_(static_cast<std::size_t>(rows)) {}

private:
    std::vector<std::vector<Index>> lists_;
    std::size_t rows_, depth_ = 0;
};

/// What the rows of one batch share.
struct ReadContext {
    std::uint64_t seed;
    Index epoch;
    Index first_position;
    IndexScratch& scratch;
    /// Set by a dataset that knows which row an exception is about, with the index that it was asked for.
    std::exception_ptr failure{};
    Index failed_row = -1, failed_index = -1;
};

/// Some fields of some rows of a batch.
struct RowSet {
    ReadContext* context;
    std::span<const Field> fields;
    const Column* columns;
    std::size_t size;
    const Index* numbers = nullptr; ///< The rows' places in the batch. Null means 0, 1, 2 and so on.

    Index number(std::size_t k) const { return numbers != nullptr ? numbers[k] : static_cast<Index>(k); }
    std::byte* at(std::size_t field, std::size_t k) const {
        return columns[field].data + number(k) * columns[field].row_bytes;
    }
};

} // namespace detail

/// The place for one sample. It is valid during the call to `read`.
class Row {
public:
    Row(const detail::RowSet& set, std::size_t k)
        : context_(set.context), fields_(set.fields), columns_(set.columns), number_(set.number(k)) {}

    /// The elements of a field, in row-major order. Fields are numbered as in the dataset's own schema.
    template <Element T> std::span<T> get(Index field) const {
        if (field < 0 || field >= std::ssize(fields_) || fields_[field].dtype != dtype_of<T>)
            fail_get(field, dtype_of<T>);
        const detail::Column& column = columns_[field];
        return {reinterpret_cast<T*>(column.data + number_ * column.row_bytes),
                static_cast<std::size_t>(column.row_bytes) / sizeof(T)};
    }

    template <Element T> std::span<T> get(std::string_view name) const {
        const Index field = detail::find_field(fields_, name);
        if (field < 0) fail_name(name);
        return get<T>(field);
    }

    Index epoch() const { return context_->epoch; }
    /// The sample's place in the epoch's order, counted over all ranks.
    Index position() const { return context_->first_position + number_; }

    /// A generator keyed by (seed, epoch, position, stream). Each call starts the same sequence again.
    Rng rng(std::uint64_t stream = 0) const {
        const detail::Key key = detail::epoch_key(detail::Purpose::row, context_->seed, epoch());
        return Rng(detail::derive(detail::derive(key, position()), stream));
    }

private:
    [[noreturn]] void fail_name(std::string_view name) const {
        detail::fail(
            {"row.get(\"", name, "\"): there is no such field. The schema has ", detail::list_names(fields_), "."});
    }

    [[noreturn]] void fail_get(Index field, DType asked) const {
        if (field < 0 || field >= std::ssize(fields_))
            detail::fail({"row.get(", field, "): the schema has ", fields_.size(), " fields, numbered from 0."});
        const Field& found = fields_[field];
        detail::fail({"row.get<", detail::facts(asked).cpp_name, ">(\"", found.name, "\"): the field is ",
                      to_string(found.dtype), ". Ask for ", detail::facts(found.dtype).cpp_name, "."});
    }

    const detail::ReadContext* context_;
    std::span<const Field> fields_;
    const detail::Column* columns_;
    Index number_;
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
