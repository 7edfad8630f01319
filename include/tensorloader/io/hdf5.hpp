// Arrays in HDF5 files. Link with libhdf5 and zlib.
#pragma once

#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/chunk_cache.hpp>
#include <tensorloader/io/path_list.hpp>

#include <string>
#include <vector>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct Hdf5Options {
    ChunkCache cache = ChunkCache::common();
};

/// Each of `names` is the path of an array in the files, and becomes a field. By default they are all arrays. The first
/// axis counts the samples, and the files follow each other. A contiguous array is mapped, and a chunked one is
/// inflated when it is needed.
AnyDataset open_hdf5(const PathList& files, const std::vector<std::string>& names = {},
                     const Hdf5Options& options = {});

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/hdf5.ipp>
#endif
