// Opens Parquet files as a dataset, given the way to open one of them.
#pragma once

#include <tensorloader/io/list_shards.hpp>
#include <tensorloader/io/table/open_table.hpp>

#include <utility>

namespace tensorloader::detail::table {

inline AnyDataset open_row_groups(const PathList& files, const TableOptions& options, OpenTableFile open) try {
    return open_table(list_shards(files, {".parquet", ".parq", ".pq"}, "open_parquet"), options, std::move(open));
} catch (...) {
    rethrow_as_error("open_parquet");
}

} // namespace tensorloader::detail::table
