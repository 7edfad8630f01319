// What a format has to provide, for its files to be read as a table.
#pragma once

#include <tensorloader/io/chunks/decoding_memory.hpp>
#include <tensorloader/io/idle_files.hpp>
#include <tensorloader/io/table/column.hpp>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tensorloader::detail::table {

enum class Nulls { none, some, unknown };

/// What a file says of one column of one chunk. The numbers may be guesses.
struct ColumnFacts {
    Index values = 0;        ///< For a variable shape, the numbers of all rows. For strings, their bytes.
    Index working_bytes = 0; ///< What reading it takes.
    Nulls nulls = Nulls::none;
};

/// Consecutive rows of one file, of which there is at least one.
struct Chunk {
    Index number = 0; ///< The format's own number for it.
    Index first_row = 0;
    Index rows = 0;
    std::vector<ColumnFacts> facts{}; ///< For each column that was asked about.
};

/// One thread uses it at a time. Its errors leave it to the caller to name the file. A column's *place* is its index in
/// `columns()`.
class TableFile : public OpenedFile {
public:
    /// Gets some consecutive rows, with values for each of the places. They last only for the call.
    using Consumer = std::function<void(std::span<const Values>)>;

    virtual const std::vector<Column>& columns() const = 0;
    virtual std::vector<Chunk> chunks(std::span<const std::size_t> places) = 0;
    /// Gives all rows of the chunk to `consume`, in order. A place may be listed twice.
    virtual void read(const Chunk& chunk, std::span<const std::size_t> places, DecodingMemory& memory,
                      const Consumer& consume) = 0;
};

using OpenTableFile = std::function<std::unique_ptr<TableFile>(const std::string& path)>;

} // namespace tensorloader::detail::table
