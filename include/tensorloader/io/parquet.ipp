// Defines the entry point of parquet.hpp.
#pragma once

#include <tensorloader/io/list_shards.hpp>
#include <tensorloader/io/parquet.hpp>
#include <tensorloader/io/parquet/file.hpp>
#include <tensorloader/io/table/open_table.hpp>

namespace tensorloader {

TENSORLOADER_ENTRY AnyDataset open_parquet(const PathList& files, const TableOptions& options) try {
    const auto open = [](const std::string& path) { return std::make_unique<detail::table::ParquetFile>(path); };
    return detail::table::open_table(detail::list_shards(files, {".parquet", ".parq", ".pq"}, "open_parquet"), options,
                                     open);
} catch (...) {
    detail::rethrow_as_error("open_parquet");
}

} // namespace tensorloader
