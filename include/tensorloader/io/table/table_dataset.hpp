// A table in compressed files, as a dataset.
#pragma once

#include <tensorloader/io/chunks/chunked_dataset.hpp>
#include <tensorloader/io/table/row_writer.hpp>
#include <tensorloader/io/table/table_files.hpp>

#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace tensorloader::detail::table {

/// The parts of all fields, and the columns of each part.
struct TableParts {
    /// A field of many columns is cut into even parts of about a cache line. Threads can then share its decoding, and
    /// each has only a few columns open, yet reading a row misses the processor's cache no more often.
    explicit TableParts(const Layout& layout) {
        for (std::size_t field = 0; field < layout.schema.size(); ++field) {
            const Field& whole = layout.schema[field];
            const std::span<const Use> all = layout.uses[field];
            if (whole.shape.is_variable()) {
                parts.push_back({field, 0, sizeof(Sequence)});
                uses.push_back(all);
                continue;
            }
            const Index count = std::clamp<Index>(divide_up(bytes_of(whole), cache_line), 1, std::ssize(all));
            Index offset = 0;
            for (Index part = 0; part < count; ++part) {
                const Index first = part * std::ssize(all) / count;
                uses.push_back(all.subspan(first, (part + 1) * std::ssize(all) / count - first));
                Index bytes = 0;
                for (const Use& use : uses.back()) bytes += layout.columns[use.column].width() * size_of(whole.dtype);
                parts.push_back({field, offset, bytes});
                offset += bytes;
            }
        }
    }

    std::vector<Part> parts;
    std::vector<std::span<const Use>> uses;
};

class TableDataset final : public ChunkedDataset {
public:
    /// The files' codes have been gathered.
    TableDataset(std::unique_ptr<const TableFiles> files, const TableParts& parts, const ChunkCache& cache)
        : ChunkedDataset(starts_of(*files), files->layout().schema, parts.parts, cache, origin_of(*files)),
          files_(std::move(files)), uses_(parts.uses) {}

    PartCost bytes_to_decode(Index chunk, Index part) const override {
        const Chunk& known = files_->chunks[chunk].chunk;
        const Field& field = schema[parts()[part].field];
        PartCost total{.kept = field.shape.is_variable() ? known.rows * Index{sizeof(Sequence)} : 0, .working = 0};
        for (const Use& use : uses_[part]) {
            total.kept += static_cast<Index>(files_->decoded_bytes(known, field, use));
            total.working += known.facts[use.column].working_bytes;
        }
        return total;
    }

private:
    static std::vector<Index> starts_of(const TableFiles& files) {
        std::vector<Index> starts{0};
        for (const TableFiles::FileChunk& next : files.chunks) starts.push_back(starts.back() + next.chunk.rows);
        return starts;
    }

    static Origin origin_of(const TableFiles& files) {
        const Layout& layout = files.layout();
        double bytes = 0;
        double rows = 0;
        for (const TableFiles::FileChunk& next : files.chunks) {
            rows += static_cast<double>(next.chunk.rows);
            for (std::size_t field = 0; field < layout.schema.size(); ++field)
                for (const Use& use : layout.uses[field])
                    bytes += files.decoded_bytes(next.chunk, layout.schema[field], use);
        }
        return {
            .files = files.hashes, .meanings = layout.finish_codes(), .stored_row_bytes = bytes / std::max(rows, 1.0)};
    }

    DecodedRows decode(Index chunk, Index part, DecodingMemory& memory) const override {
        const TableFiles::FileChunk& known = files_->chunks[chunk];
        DecodedRows rows(files_->path_of(known), known.chunk.first_row, known.chunk.rows, std::move(memory.for_rows));
        RowWriter writer(files_->layout(), parts()[part].field, uses_[part], rows, ValuesLast::no);
        const auto write = [&](std::span<const Values> values) { writer.write(values); };
        files_->read(known, uses_[part], memory, write, [&] { writer.finish(); });
        return rows;
    }

    std::unique_ptr<const TableFiles> files_;
    std::vector<std::span<const Use>> uses_; ///< For each part.
};

} // namespace tensorloader::detail::table
