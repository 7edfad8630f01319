// Copies some rows of a decoded part into a batch.
#pragma once

#include <tensorloader/dataset/row_set.hpp>
#include <tensorloader/io/chunks/chunk_source.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <span>

namespace tensorloader::detail {

/// Row `k` of a set is to get this row of this chunk.
struct WantedRow {
    Index chunk;
    Index row;
    std::size_t k;
};

class PartCopier {
public:
    /// The references must outlive this.
    PartCopier(const ChunkPart& part, const DecodedRows& decoded, std::span<const WantedRow> wanted, const RowSet& rows)
        : part_(part), decoded_(decoded), wanted_(wanted), rows_(rows) {}

    void copy() const {
        if (rows_.fields[part_.field].shape.is_variable()) {
            copy_sequences();
        } else {
            Index done = 0;
            for (std::size_t field = part_.field; field < part_.field + part_.fields; ++field) {
                const Index bytes = part_.fields > 1 ? rows_.columns[field].row_bytes : part_.row_bytes;
                copy_in_halves<cache_line / 2>(rows_.columns[field], done, bytes);
                done += bytes;
            }
        }
        if (!decoded_.rejects_any()) return;
        for (const WantedRow& wanted : wanted_)
            if (decoded_.rejects(wanted.row))
                rows_.context->rejected.add(rows_.target(wanted.k).batch_row, decoded_.reason(wanted.row));
    }

private:
    /// Copies `bytes` of each row, after the first `skipped`. From `Half` to twice as many are copied as two pieces of
    /// that size, which may overlap. That spares each row a call of memcpy. For fewer, this goes on to a smaller
    /// `Half`.
    template <Index Half> void copy_in_halves(const Column& column, Index skipped, Index bytes) const {
        if (bytes > 2 * Half || bytes == 0) {
            copy_rows(column, skipped, [bytes](const std::byte* from, std::byte* to) { std::memcpy(to, from, bytes); });
        } else if (bytes == Half) {
            copy_rows(column, skipped, [](const std::byte* from, std::byte* to) { std::memcpy(to, from, Half); });
        } else if (bytes > Half) {
            copy_rows(column, skipped, [bytes](const std::byte* from, std::byte* to) {
                std::memcpy(to, from, Half);
                std::memcpy(to + bytes - Half, from + bytes - Half, Half);
            });
        } else if constexpr (Half > 1) {
            copy_in_halves<Half / 2>(column, skipped, bytes);
        }
    }

    /// The pass that starts at the rows' first byte prefetches them. The later fields of a bundle find them in the
    /// cache.
    template <std::invocable<const std::byte*, std::byte*> CopyRow>
    void copy_rows(const Column& column, Index skipped, CopyRow copy_row) const {
        constexpr std::size_t rows_ahead = 24;
        // These are copies, which no store to the batch can change.
        const std::span<const WantedRow> wanted = wanted_;
        const RowSet rows = rows_;
        const std::byte* from = decoded_.data + skipped;
        const Index from_bytes = part_.row_bytes;
        std::byte* to = column.data + part_.offset;
        const Index to_bytes = column.row_bytes;
        const auto copy_one = [&](const WantedRow& next) {
            copy_row(from + next.row * from_bytes, to + rows.target(next.k).place * to_bytes);
        };
        if (skipped > 0) {
            for (const WantedRow& next : wanted) copy_one(next);
            return;
        }
        // The processor itself follows a longer row.
        const Index last_byte = std::clamp<Index>(from_bytes - 1, 0, cache_line);
        for (std::size_t i = 0; i < wanted.size() + rows_ahead; ++i) {
            if (i < wanted.size()) {
                __builtin_prefetch(from + wanted[i].row * from_bytes);
                __builtin_prefetch(from + wanted[i].row * from_bytes + last_byte);
            }
            if (i >= rows_ahead) copy_one(wanted[i - rows_ahead]);
        }
    }

    /// The values are copied, because the cache may drop them before the batch is made.
    void copy_sequences() const {
        const Index bytes_of_entry = entry_bytes(rows_.fields[part_.field]);
        for (const WantedRow& wanted : wanted_) {
            const Sequence& stored = reinterpret_cast<const Sequence*>(decoded_.data)[wanted.row];
            std::byte* values = rows_.context->allocate_sequence(stored.length * bytes_of_entry);
            std::copy_n(stored.data, stored.length * bytes_of_entry, values);
            rows_.sequence(part_.field, wanted.k) = {.data = values, .length = stored.length, .is_writable = true};
        }
    }

    const ChunkPart& part_;
    const DecodedRows& decoded_;
    std::span<const WantedRow> wanted_;
    const RowSet& rows_;
};

} // namespace tensorloader::detail
