// Finds the parts that a batch's rows lie in, and gets them from the cache.
#pragma once

#include <tensorloader/io/chunks/chunk_plan.hpp>
#include <tensorloader/io/chunks/chunk_source.hpp>
#include <tensorloader/io/chunks/part_copier.hpp>

#include <algorithm>
#include <array>
#include <span>

namespace tensorloader::detail {

class ChunkedDataset : public ChunkSource {
public:
    /// It takes the parts that are in the cache first, so that decoding the others cannot drop them. It waits for other
    /// threads last, so that threads which need the same chunks share the decoding.
    void read(std::span<const Index> indices, const RowSet& rows) const final {
        const Borrowed<WantedRow> wanted(rows.context->scratch, indices.size());
        sort_by_chunk(indices, wanted.values, rows.context->scratch);
        const Borrowed<Index> room_for_parts(rows.context->scratch, parts().size());
        const std::span<const Index> read_parts = list_parts(rows, room_for_parts.values);
        const Borrowed<Task> tasks(rows.context->scratch, count_chunks(wanted.values) * read_parts.size());
        list_tasks(wanted.values, read_parts, tasks.values);
        std::span<Task> left = tasks.values;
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
    ChunkedDataset(std::vector<Index> starts, Schema fields, std::vector<ChunkPart> parts, const ChunkCache& cache,
                   Origin from)
        : ChunkSource(std::move(starts), std::move(fields), std::move(parts), cache, with_plan(std::move(from))) {}

private:
    /// To copy one part of some rows of one chunk.
    struct Task {
        std::span<const WantedRow> rows;
        Index part;
    };

    static Origin with_plan(Origin from) {
        from.decode_ahead = ChunkPlan::make;
        return from;
    }

    /// Brings the rows of each chunk together. A batch mostly has few chunks, so one pass into buckets does it.
    void sort_by_chunk(std::span<const Index> indices, std::span<WantedRow> sorted, ScratchStack& scratch) const {
        constexpr std::size_t buckets = 128;
        const auto by_chunk = [](const WantedRow& a, const WantedRow& b) { return a.chunk < b.chunk; };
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

    static std::size_t count_chunks(std::span<const WantedRow> wanted) {
        std::size_t count = 0;
        for (std::size_t i = 0; i < wanted.size(); ++i)
            if (i == 0 || wanted[i].chunk != wanted[i - 1].chunk) ++count;
        return count;
    }

    std::span<const Index> list_parts(const RowSet& rows, std::span<Index> room) const {
        std::size_t listed = 0;
        for (Index part = 0; part < std::ssize(parts()); ++part) {
            if (!is_read(part, [&](std::size_t field) { return rows.wants(field); })) continue;
            room[listed] = part;
            ++listed;
        }
        return room.first(listed);
    }

    static void list_tasks(std::span<const WantedRow> wanted, std::span<const Index> read_parts,
                           std::span<Task> tasks) {
        std::size_t listed = 0;
        while (!wanted.empty()) {
            std::size_t count = 1;
            while (count < wanted.size() && wanted[count].chunk == wanted[0].chunk) ++count;
            for (const Index part : read_parts) {
                tasks[listed] = {wanted.first(count), part};
                ++listed;
            }
            wanted = wanted.subspan(count);
        }
    }

    bool try_task(const Task& task, Effort effort, const RowSet& rows) const {
        const WantedRow& first = task.rows[0];
        try {
            return with_part(first.chunk, task.part, effort, [&](const DecodedRows& decoded) {
                PartCopier(parts()[task.part], decoded, task.rows, rows).copy();
            });
        } catch (...) {
            rows.note_failure(first.k, start_of(first.chunk) + first.row);
            throw;
        }
    }
};

} // namespace tensorloader::detail
