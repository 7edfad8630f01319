// Scratch memory for a dataset that needs the rows of another one before it can make its own.
#pragma once

#include <tensorloader/dataset/row_set.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>

namespace tensorloader::detail {

/// Columns for as many of a set's rows as stay in the cache. The set is then worked through a tile at a time, so the
/// memory does not grow with the batch.
class Tile {
public:
    static constexpr std::size_t most_rows = 4096;

    /// It has room for each of `fields` for which `is_wanted(field)` is true, in at most `limit` rows.
    template <std::predicate<std::size_t> IsWanted>
    Tile(const RowSet& outer, std::span<const Field> fields, IsWanted is_wanted, std::size_t limit = most_rows)
        : outer_(outer), fields_(fields), capacity_(std::min(limit, rows_that_fit(wanted_bytes(is_wanted)))),
          columns_(outer.context->scratch, fields.size()), targets_(outer.context->scratch, capacity_),
          memory_(outer.context->scratch, capacity_ * wanted_bytes(is_wanted) + fields.size() * alignment) {
        std::byte* next = memory_.values.data();
        for (std::size_t field = 0; field < fields.size(); ++field) {
            const Index row_bytes = column_bytes(fields[field]);
            columns_.values[field] = {is_wanted(field) ? next : nullptr, row_bytes};
            if (is_wanted(field)) next += round_up(static_cast<Index>(capacity_) * row_bytes, alignment);
        }
    }

    /// In rows.
    std::size_t capacity() const { return capacity_; }

    /// The tile's rows, which now stand for as many of the outer rows from `first` on as fit.
    RowSet rows_from(std::size_t first) const {
        const std::span<RowTarget> targets = targets_.values.first(std::min(capacity_, outer_.size - first));
        for (std::size_t k = 0; k < targets.size(); ++k) {
            targets[k] = outer_.target(first + k);
            targets[k].place = static_cast<Index>(k);
        }
        return outer_.with_columns(fields_, columns_.values.data()).with_targets(targets);
    }

private:
    static constexpr std::size_t most_bytes = 512 << 10;
    static constexpr std::size_t alignment = 16;

    template <class IsWanted> std::size_t wanted_bytes(const IsWanted& is_wanted) const {
        std::size_t bytes = 0;
        for (std::size_t field = 0; field < fields_.size(); ++field)
            if (is_wanted(field)) bytes += column_bytes(fields_[field]);
        return bytes;
    }

    /// It counts on a whole batch, so that a later, longer set needs no more memory.
    std::size_t rows_that_fit(std::size_t row_bytes) const {
        const std::size_t needed = std::min(most_rows, std::max(outer_.size, outer_.context->scratch.batch_size()));
        return std::max<std::size_t>(1, std::min(needed, most_bytes / (row_bytes + 1)));
    }

    const RowSet& outer_;
    std::span<const Field> fields_;
    std::size_t capacity_;
    Borrowed<Column> columns_;
    Borrowed<RowTarget> targets_;
    Borrowed<std::byte> memory_;
};

} // namespace tensorloader::detail
