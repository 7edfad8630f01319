// Tables in CSV files, plain or gzipped. Needs fast_float; link with zlib.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/dataset/array.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/zip.hpp>
#include <tensorloader/io/csv/options.hpp>
#include <tensorloader/io/path_list.hpp>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace tensorloader {

namespace detail::csv {
class Assembler;
} // namespace detail::csv

/// A dataset in memory. Its fields are "features" (f32, one value a column), those of `CsvOptions::fields`, "label" and
/// "weight" (f32), as far as they were chosen.
class CsvTable : public AnyDataset, detail::ExtendsAnyDataset {
public:
    /// For the library's own code. Programs get a table from `open_csv`.
    explicit CsvTable(detail::csv::Assembler&& table);
    CsvTable(const CsvTable&) = default;
    CsvTable& operator=(const CsvTable&) = default;

    /// The names and categories of its columns. Give it as `like` to read a test file the same way.
    const CsvLayout& layout() const { return *layout_; }
    /// Counts the missing cells of the columns that were read, whether they were kept, filled or dropped.
    Index missing_cells() const { return missing_; }
    /// Counts the rows that `Missing::drop` left out.
    Index dropped_rows() const { return dropped_; }
    /// Returns each sample's category in a text column that was read. A missing cell gives an empty string.
    std::vector<std::string> strings(const ColumnKey& column) const;

private:
    std::shared_ptr<const CsvLayout> layout_;
    Index missing_;
    Index dropped_;
};

/// Reads one file, or several as one table. Finds the separator, the decimal mark, a title and a header by itself.
/// Where a file is ambiguous, an error or a warning names the option that settles it.
CsvTable open_csv(const PathList& files, const CsvOptions& options = {});

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/csv.ipp>
#endif
