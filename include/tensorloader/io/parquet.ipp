// Defines the entry point of parquet.hpp.
#pragma once

#include <tensorloader/io/parquet.hpp>
#include <tensorloader/io/parquet/file.hpp>
#include <tensorloader/io/parquet/open_row_groups.hpp>

namespace tensorloader {

TENSORLOADER_ENTRY AnyDataset open_parquet(const PathList& files, const TableOptions& options) {
    const auto open = [](const std::string& path) { return std::make_unique<detail::table::ParquetFile>(path); };
    return detail::table::open_row_groups(files, options, open);
}

} // namespace tensorloader
