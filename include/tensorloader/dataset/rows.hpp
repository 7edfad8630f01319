// The rows that users' code fills and reads.
#pragma once

#include <tensorloader/core/random.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/dataset/row_set.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace tensorloader {
namespace detail {

/// What Row and ConstRow share.
class RowBase {
public:
    Index epoch() const { return context_->epoch; }

    /// The sample's place in the epoch's order, counted over all ranks.
    Index position() const { return context_->first_position + target_.batch_row; }

    /// A generator keyed by (seed, epoch, position, stream). Each call starts the same sequence again.
    Rng rng(std::uint64_t stream = 0) const {
        const Key key = epoch_key(Purpose::row, context_->seed, epoch());
        return Rng(derive(derive(key, target_.draw), stream));
    }

protected:
    RowBase(const RowSet& set, std::size_t k)
        : context_(set.context), fields_(set.fields), columns_(set.columns), target_(set.target(k)) {}

    Index field_named(std::string_view name) const {
        const Index field = find_field(fields_, name);
        if (field < 0) fail_name(fields_, name);
        return field;
    }

    /// Throws unless there is such a field, of this type.
    const Column& checked_column(Index field, DType asked) const {
        if (field < 0 || field >= std::ssize(fields_) || fields_[field].dtype != asked) fail_get(fields_, field, asked);
        return columns_[field];
    }

    std::byte* address_in(const Column& column) const { return column.data + target_.place * column.row_bytes; }
    bool is_variable(Index field) const { return fields_[field].shape.is_variable(); }

    /// The elements of one sample of a variable field.
    template <Element T> std::span<T> elements_of(Index field, const Sequence& sequence) const {
        const auto count = static_cast<std::size_t>(sequence.length * elements_after(fields_[field].shape, 0));
        return {reinterpret_cast<T*>(const_cast<std::byte*>(sequence.data)), count};
    }

    /// Gives a variable field `length` entries in the batch's own memory, and keeps as many of the old ones as fit.
    const Sequence& resize_sequence(Index field, const Column& column, Index length) const {
        return resized(*context_, fields_[field], address_in(column), length);
    }

    RejectedRows& rejected_rows() const { return context_->rejected; }
    Index batch_row() const { return target_.batch_row; }

private:
    // These are static so that no call needs a row's address, which lets its members stay in registers.

    __attribute__((noinline)) static const Sequence& resized(ReadContext& context, const Field& field, std::byte* place,
                                                             Index length) {
        if (!field.shape.is_variable())
            fail({"row.resize: the field ", describe(field),
                  " has a fixed shape. Use get, or start its shape with tl::variable."});
        const Index bytes = entry_bytes(field);
        if (length < 0 || length > max_entries || length > max_bytes / bytes)
            fail({"row.resize(\"", field.name, "\", ", length,
                  "): a sample has from 0 to 2^31 - 1 entries, and at most 64 GiB."});
        Sequence& sequence = *reinterpret_cast<Sequence*>(place);
        const Index kept_bytes = std::min(length, sequence.length) * bytes;
        if (!sequence.is_writable || length > std::max<Index>(sequence.length, sequence.room)) {
            // Doubling keeps the memory of many small steps within a few times that of the last.
            const Index doubled = std::min({2 * sequence.length, max_entries, max_bytes / bytes});
            const Index room = sequence.is_writable ? std::max(length, doubled) : length;
            std::byte* memory = context.allocate_sequence(room * bytes);
            std::copy_n(sequence.data, kept_bytes, memory);
            sequence = {.data = memory, .is_writable = true, .room = static_cast<std::int32_t>(room)};
        }
        std::fill_n(const_cast<std::byte*>(sequence.data) + kept_bytes, length * bytes - kept_bytes, std::byte{0});
        sequence.length = length;
        return sequence;
    }

    [[noreturn]] TENSORLOADER_COLD static void fail_name(std::span<const Field> fields, std::string_view name) {
        fail({"row.get(\"", name, "\"): there is no such field. The schema has ", list_names(fields), "."});
    }

    [[noreturn]] TENSORLOADER_COLD static void fail_get(std::span<const Field> fields, Index field, DType asked) {
        if (field < 0 || field >= std::ssize(fields))
            fail({"row.get(", field, "): the schema has ", fields.size(), " fields, numbered from 0."});
        const Field& found = fields[field];
        fail({"row.get<", facts(asked).cpp_name, ">(\"", found.name, "\"): the field is ", to_string(found.dtype),
              ". Ask for ", facts(found.dtype).cpp_name, "."});
    }

    ReadContext* context_;
    std::span<const Field> fields_;
    const Column* columns_;
    RowTarget target_;
};

/// Gives a ConstRow the fields that have not been read into its columns.
class FieldFinder {
public:
    /// The stored bytes of one field of the sample `index`, or its Sequence. They are aligned, and last until another
    /// sample is asked for.
    virtual const std::byte* find(std::size_t field, Index index) = 0;

protected:
    ~FieldFinder() = default;
};

} // namespace detail

/// The place for one sample. It is valid during the call that it is given to.
class Row : public detail::RowBase {
public:
    Row(const detail::RowSet& set, std::size_t k) : RowBase(set, k) {}

    /// The elements of a field, in row-major order. Fields are numbered as in the dataset's own schema.
    template <Element T> std::span<T> get(Index field) const {
        const detail::Column& column = checked_column(field, dtype_of<T>);
        // Values that a wrapped dataset has only pointed to are copied first, because the span is writable.
        if (is_variable(field))
            return resize<T>(field, reinterpret_cast<detail::Sequence*>(address_in(column))->length);
        return {reinterpret_cast<T*>(address_in(column)), static_cast<std::size_t>(column.row_bytes) / sizeof(T)};
    }

    template <Element T> std::span<T> get(std::string_view name) const { return get<T>(field_named(name)); }

    /// Gives a variable field `length` entries of its first axis, and returns all their elements. As in a std::vector,
    /// old entries are kept, new ones are zeros, and a span from before is no longer valid.
    template <Element T> std::span<T> resize(Index field, Index length) const {
        return elements_of<T>(field, resize_sequence(field, checked_column(field, dtype_of<T>), length));
    }

    template <Element T> std::span<T> resize(std::string_view name, Index length) const {
        return resize<T>(field_named(name), length);
    }

    /// Says that the sample is bad in itself, so the row need not be filled. It returns, and `bad_samples` in the
    /// loader's options decides what follows. For a failure of the machine, throw instead.
    void reject(std::string_view reason) const { rejected_rows().add(batch_row(), reason); }

    /// Whether this dataset, or one that was given the row before it, has rejected the sample.
    bool is_rejected() const { return rejected_rows().has_with_lock(batch_row()); }
};

/// One sample, for reading. It is valid during the call that it is given to.
class ConstRow : public detail::RowBase {
public:
    ConstRow(const Row& row) : RowBase(row) {}

    /// For the library's own code. `finder` has those fields of the sample `index` that `set` does not.
    ConstRow(const detail::RowSet& set, std::size_t k, detail::FieldFinder& finder, Index index)
        : RowBase(set, k), finder_(&finder), index_(index) {}

    /// The elements of a field, in row-major order.
    template <Element T> std::span<const T> get(Index field) const {
        const detail::Column& column = checked_column(field, dtype_of<T>);
        const bool was_read = column.data != nullptr || finder_ == nullptr;
        const std::byte* bytes = was_read ? address_in(column) : finder_->find(field, index_);
        if (is_variable(field)) return elements_of<const T>(field, *reinterpret_cast<const detail::Sequence*>(bytes));
        return {reinterpret_cast<const T*>(bytes), static_cast<std::size_t>(column.row_bytes) / sizeof(T)};
    }

    template <Element T> std::span<const T> get(std::string_view name) const { return get<T>(field_named(name)); }

private:
    detail::FieldFinder* finder_ = nullptr;
    Index index_ = 0;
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
