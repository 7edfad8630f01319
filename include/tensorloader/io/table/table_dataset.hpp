// A table in compressed files, as a dataset.
#pragma once

#include <tensorloader/io/chunks/chunked_dataset.hpp>
#include <tensorloader/io/table/row_writer.hpp>
#include <tensorloader/io/table/table_files.hpp>
#include <tensorloader/io/table/table_parts.hpp>

#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace tensorloader::detail::table {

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
            total.kept += static_cast<Index>(files_->decoded_bytes(known, use));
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
            for (const std::vector<Use>& uses : layout.uses)
                for (const Use& use : uses) bytes += files.decoded_bytes(next.chunk, use);
        }
        return {
            .files = files.hashes, .meanings = layout.finish_codes(), .stored_row_bytes = bytes / std::max(rows, 1.0)};
    }

    DecodedRows decode(Index chunk, Index part, DecodingMemory& memory) const override {
        const TableFiles::FileChunk& known = files_->chunks[chunk];
        DecodedRows rows(files_->path_of(known), known.chunk.first_row, known.chunk.rows, std::move(memory.for_rows));
        RowWriter writer(files_->layout(), uses_[part], rows, ValuesLast::no);
        const auto write = [&](std::span<const Values> values) { writer.write(values); };
        files_->read(known, uses_[part], memory, write, [&] { writer.finish(); });
        return rows;
    }

    std::unique_ptr<const TableFiles> files_;
    std::vector<std::vector<Use>> uses_; ///< For each part.
};

} // namespace tensorloader::detail::table
