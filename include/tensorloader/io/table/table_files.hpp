// The files of one table, and their chunks.
#pragma once

#include <tensorloader/io/chunks/chunk_source.hpp>
#include <tensorloader/io/idle_files.hpp>
#include <tensorloader/io/in_parallel.hpp>
#include <tensorloader/io/known_file.hpp>
#include <tensorloader/io/table/layout.hpp>
#include <tensorloader/io/table/table_file.hpp>

#include <algorithm>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace tensorloader::detail::table {

/// Its errors name the file.
class TableFiles {
public:
    struct FileChunk {
        std::size_t file;
        Chunk chunk; ///< It has facts for each column of the layout.
    };

    /// Opens each file once, and checks it against the first.
    TableFiles(const std::vector<std::string>& paths, const TableOptions& options, OpenTableFile open)
        : open_(std::move(open)), files_(paths.size()) {
        std::vector<std::vector<Chunk>> chunks_by_file(paths.size());
        chunks_by_file[0] = examine(0, paths[0], options);
        in_parallel("opening a table", "further files", std::ssize(paths) - 1,
                    [&](Index task) { chunks_by_file[task + 1] = examine(task + 1, paths[task + 1], options); });
        for (std::size_t file = 0; file < paths.size(); ++file) {
            hashes.append(files_[file].known.hashes);
            for (Chunk& chunk : chunks_by_file[file]) chunks.push_back({file, std::move(chunk)});
        }
    }

    const Layout& layout() const { return *layout_; }
    const std::string& path_of(const FileChunk& chunk) const { return files_[chunk.file].known.path; }

    /// The bytes that one use of a column comes to in a chunk, without the Sequence of each row.
    double decoded_bytes(const Chunk& chunk, const Use& use) const {
        const Field& field = layout_->schema[use.field];
        const Index width = layout_->columns[use.column].width();
        const double numbers = field.shape.is_variable() ? static_cast<double>(chunk.facts[use.column].values)
                                                         : static_cast<double>(chunk.rows) * static_cast<double>(width);
        return numbers * static_cast<double>(size_of(field.dtype));
    }

    /// Gives a chunk's values of these columns to `consume`, and then calls `finish`. Many threads may call it at once.
    template <std::invocable Finish>
    void read(const FileChunk& chunk, std::span<const Use> uses, DecodingMemory& memory,
              const TableFile::Consumer& consume, Finish finish) const {
        const File& file = files_[chunk.file];
        try {
            file.known.require_same(OpenFile(file.known.path.c_str()));
            std::vector<std::size_t> places;
            for (const Use& use : uses) places.push_back(file.places[use.column]);
            const auto open = [&] {
                std::unique_ptr<TableFile> opened = open_(file.known.path);
                if (layout_->places_in(opened->columns()) != file.places)
                    fail({"its columns have changed since it was opened."});
                return opened;
            };
            idle_.with_file<TableFile>(chunk.file, open,
                                       [&](TableFile& opened) { opened.read(chunk.chunk, places, memory, consume); });
            finish();
        } catch (...) {
            fail_in_file(file.known.path);
        }
    }

    /// Reads each column of text whose words are not given, through all the files.
    void gather_codes() const {
        const std::vector<Use>& uses = layout_->to_gather;
        std::vector<std::mutex> mutexes(uses.size());
        in_parallel("finding a table's categories", "columns of chunks", std::ssize(chunks) * std::ssize(uses),
                    [&](Index task) {
                        const Index i = task % std::ssize(uses);
                        Codes found;
                        const auto add = [&](std::span<const Values> values) { found.add_all(values[0]); };
                        const FileChunk& next = chunks[task / std::ssize(uses)];
                        DecodingMemory memory{.working_bytes = next.chunk.facts[uses[i].column].working_bytes};
                        read(next, {&uses[i], 1}, memory, add, [&] {
                            const std::lock_guard lock(mutexes[i]);
                            for (const std::string& word : found.words()) uses[i].codes->add(word);
                        });
                    });
    }

    std::vector<FileChunk> chunks;
    FileHashes hashes;

private:
    struct File {
        KnownFile known;
        std::vector<std::size_t> places; ///< Of each of the layout's columns.
    };

    /// The first file makes the layout.
    std::vector<Chunk> examine(std::size_t number, const std::string& path, const TableOptions& options) try {
        File& file = files_[number];
        file.known = KnownFile(path, OpenFile(path.c_str()));
        const std::unique_ptr<TableFile> opened = open_(file.known.path);
        if (number == 0) layout_.emplace(opened->columns(), options);
        file.places = layout_->places_in(opened->columns());
        std::vector<Chunk> found = opened->chunks(file.places);
        for (const Chunk& chunk : found) check(chunk);
        return found;
    } catch (...) {
        fail_in_file(path);
    }

    void check(const Chunk& chunk) const {
        double bytes = 0;
        for (std::size_t i = 0; i < layout_->schema.size(); ++i) {
            const Field& field = layout_->schema[i];
            if (field.shape.is_variable()) bytes += static_cast<double>(chunk.rows) * sizeof(Sequence);
            for (const Use& use : layout_->uses[i]) bytes += decoded_bytes(chunk, use);
        }
        check_chunk_bytes(std::max(bytes, static_cast<double>(chunk.rows)));
        for (std::size_t column = 0; column < chunk.facts.size(); ++column)
            if (layout_->missing == Missing::refuse && chunk.facts[column].nulls == Nulls::some)
                fail({"the column \"", layout_->columns[column].name, "\" has a null among the rows from ",
                      chunk.first_row, " to ", chunk.first_row + chunk.rows - 1,
                      ", and `missing` is Missing::refuse."});
    }

    OpenTableFile open_;
    std::vector<File> files_;
    std::optional<Layout> layout_;
    IdleFiles idle_;
};

} // namespace tensorloader::detail::table
