// Reads a batch's rows out of decoded chunks.
#pragma once

#include <tensorloader/io/chunks/chunk_plan.hpp>
#include <tensorloader/io/chunks/chunk_source.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

namespace tensorloader::detail {

class ChunkedDataset : public ChunkSource {
public:
    /// It takes the parts that are in the cache first, so that decoding the others cannot drop them. It waits for other
    /// threads last, so that threads which need the same chunks share the decoding.
    void read(std::span<const Index> indices, const RowSet& rows) const final {
        const Borrowed<Wanted> wanted(rows.context->scratch, indices.size());
        sort_by_chunk(indices, wanted.values, rows.context->scratch);
        const Borrowed<Task> tasks(rows.context->scratch, count_chunks(wanted.values) * parts().size());
        std::span<Task> left = list_tasks(wanted.values, rows, tasks.values);
        for (const Effort effort : {Effort::none, Effort::decode, Effort::wait}) {
            std::size_t kept = 0;
            for (const Task& task : left) {
                if (try_task(task, effort, rows)) continue;
                left[kept] = task;
                ++kept;
            }
            left = left.first(kept);
        }
    }

protected:
    ChunkedDataset(std::vector<Index> starts, Schema fields, std::vector<Part> parts, const ChunkCache& cache,
                   Origin from)
        : ChunkSource(std::move(starts), std::move(fields), std::move(parts), cache, with_plan(std::move(from))) {}

private:
    /// Row `k` of the set is to get this row of this chunk.
    struct Wanted {
        Index chunk;
        Index row;
        std::size_t k;
    };

    /// To copy one part of some rows of one chunk.
    struct Task {
        std::span<const Wanted> rows;
        Index part;
    };

    static Origin with_plan(Origin from) {
        from.decode_ahead = ChunkPlan::make;
        return from;
    }

    /// Brings the rows of each chunk together. A batch mostly has few chunks, so one pass into buckets does it.
    void sort_by_chunk(std::span<const Index> indices, std::span<Wanted> sorted, ScratchStack& scratch) const {
        constexpr std::size_t buckets = 128;
        const auto by_chunk = [](const Wanted& a, const Wanted& b) { return a.chunk < b.chunk; };
        const Borrowed<Index> chunks(scratch, indices.size());
        std::array<std::size_t, buckets + 1> next{}; // Where the next row of each bucket goes.
        for (std::size_t k = 0; k < indices.size(); ++k) {
            chunks.values[k] = chunk_of(indices[k]);
            ++next[static_cast<std::size_t>(chunks.values[k]) % buckets + 1];
        }
        for (std::size_t bucket = 1; bucket <= buckets; ++bucket) next[bucket] += next[bucket - 1];
        for (std::size_t k = 0; k < indices.size(); ++k) {
            const Index chunk = chunks.values[k];
            std::size_t& place = next[static_cast<std::size_t>(chunk) % buckets];
            sorted[place] = {chunk, indices[k] - start_of(chunk), k};
            ++place;
        }
        for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
            const auto first = sorted.begin() + (bucket == 0 ? 0 : next[bucket - 1]);
            const auto end = sorted.begin() + next[bucket];
            if (!std::is_sorted(first, end, by_chunk)) std::sort(first, end, by_chunk);
        }
    }

    static std::size_t count_chunks(std::span<const Wanted> wanted) {
        std::size_t count = 0;
        for (std::size_t i = 0; i < wanted.size(); ++i)
            if (i == 0 || wanted[i].chunk != wanted[i - 1].chunk) ++count;
        return count;
    }

    std::span<Task> list_tasks(std::span<const Wanted> wanted, const RowSet& rows, std::span<Task> room) const {
        std::size_t listed = 0;
        while (!wanted.empty()) {
            std::size_t count = 1;
            while (count < wanted.size() && wanted[count].chunk == wanted[0].chunk) ++count;
            for (Index part = 0; part < std::ssize(parts()); ++part) {
                if (!rows.wants(parts()[part].field)) continue;
                room[listed] = {wanted.first(count), part};
                ++listed;
            }
            wanted = wanted.subspan(count);
        }
        return room.first(listed);
    }

    bool try_task(const Task& task, Effort effort, const RowSet& rows) const {
        const Wanted& first = task.rows[0];
        try {
            return with_part(first.chunk, task.part, effort,
                             [&](const DecodedRows& decoded) { copy(decoded, task, rows); });
        } catch (...) {
            rows.note_failure(first.k, start_of(first.chunk) + first.row);
            throw;
        }
    }

    void copy(const DecodedRows& decoded, const Task& task, const RowSet& rows) const {
        const Part& part = parts()[task.part];
        if (schema[part.field].shape.is_variable())
            copy_sequences(decoded, task, rows);
        else
            copy_in_halves<cache_line / 2>(decoded, task, rows);
        if (!decoded.rejects_any()) return;
        for (const Wanted& wanted : task.rows)
            if (decoded.rejects(wanted.row))
                rows.context->rejected.add(rows.target(wanted.k).batch_row, decoded.reason(wanted.row));
    }

    /// A row of from `Half` to twice as many bytes is copied as two pieces of that size, which may overlap. That spares
    /// it a call of memcpy. For shorter rows this goes on to a smaller `Half`.
    template <Index Half> void copy_in_halves(const DecodedRows& decoded, const Task& task, const RowSet& rows) const {
        const Index bytes = parts()[task.part].row_bytes;
        if (bytes > 2 * Half || bytes == 0) {
            copy_rows(decoded, task, rows,
                      [bytes](const std::byte* from, std::byte* to) { std::memcpy(to, from, bytes); });
        } else if (bytes >= Half) {
            copy_rows(decoded, task, rows, [bytes](const std::byte* from, std::byte* to) {
                std::memcpy(to, from, Half);
                std::memcpy(to + bytes - Half, from + bytes - Half, Half);
            });
        } else if constexpr (Half > 1) {
            copy_in_halves<Half / 2>(decoded, task, rows);
        }
    }

    template <std::invocable<const std::byte*, std::byte*> CopyRow>
    void copy_rows(const DecodedRows& decoded, const Task& task, const RowSet& rows, CopyRow copy_row) const {
        constexpr std::size_t rows_ahead = 24;
        const Part part = parts()[task.part];
        const std::span<const Wanted> wanted = task.rows;
        const std::byte* from = decoded.data;
        std::byte* to = rows.columns[part.field].data + part.offset;
        const Index to_bytes = rows.columns[part.field].row_bytes;
        const Index last_byte =
            std::clamp<Index>(part.row_bytes - 1, 0, cache_line); // The processor follows a longer row.
        for (std::size_t i = 0; i < wanted.size() + rows_ahead; ++i) {
            if (i < wanted.size()) {
                __builtin_prefetch(from + wanted[i].row * part.row_bytes);
                __builtin_prefetch(from + wanted[i].row * part.row_bytes + last_byte);
            }
            if (i < rows_ahead) continue;
            const Wanted& due = wanted[i - rows_ahead];
            copy_row(from + due.row * part.row_bytes, to + rows.target(due.k).place * to_bytes);
        }
    }

    /// The values are copied, because the cache may drop them before the batch is made.
    void copy_sequences(const DecodedRows& decoded, const Task& task, const RowSet& rows) const {
        const std::size_t field = parts()[task.part].field;
        const Index bytes_of_entry = entry_bytes(schema[field]);
        for (const Wanted& wanted : task.rows) {
            const Sequence& stored = reinterpret_cast<const Sequence*>(decoded.data)[wanted.row];
            std::byte* values = rows.context->allocate_sequence(stored.length * bytes_of_entry);
            std::copy_n(stored.data, stored.length * bytes_of_entry, values);
            rows.sequence(field, wanted.k) = {.data = values, .length = stored.length, .is_writable = true};
        }
    }
};

} // namespace tensorloader::detail
