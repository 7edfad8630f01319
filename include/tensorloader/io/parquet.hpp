// Tables in Parquet files. Link with Apache Arrow's libparquet and libarrow.
#pragma once

#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/path_list.hpp>
#include <tensorloader/io/table_options.hpp>

namespace tensorloader {

/// Each name is a file, a folder of files that end in .parquet, or a pattern such as "part-{000..127}.parquet". A row
/// group is a chunk, which is decoded when it is needed. So take the samples in order, or with ChunkShuffle.
AnyDataset open_parquet(const PathList& files, const TableOptions& options = {});

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/parquet.ipp>
#endif
