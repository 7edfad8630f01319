// NumPy's .npz archives. Link with libzip.
#pragma once

#include <tensorloader/dataset/array.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/zip.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace tensorloader {

/// A field for each of `arrays`, under its name, or for every array if there are none. They must be equally long, and
/// are read into memory.
AnyDataset open_npz(const std::filesystem::path& path, const std::vector<std::string>& arrays = {});

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/npz.ipp>
#endif
