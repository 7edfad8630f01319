// Samples in tar shards, as WebDataset lays them out. Link with libarchive and zlib.
#pragma once

#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/chunk_cache.hpp>
#include <tensorloader/io/path_list.hpp>

#include <string>
#include <vector>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct WebDatasetOptions {
    /// The extensions to read, each of which is a field. One such as "jpg;png" takes whichever a sample has, under the
    /// first name. By default they are all that the shards have.
    std::vector<std::string> fields{};
    ChunkCache cache = ChunkCache::common(); ///< For gzipped shards, each of which is a chunk.
};

/// Each name is a shard, a folder of them, or a pattern such as "train-{000000..000146}.tar". Members whose names agree
/// up to the first dot are one sample. The field "cls" is an i64, and every other is a member's bytes. A sample that
/// lacks a member is rejected when that field is read.
AnyDataset open_webdataset(const PathList& files, const WebDatasetOptions& options = {});

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/webdataset.ipp>
#endif
