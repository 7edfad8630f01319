// A list of files, each of which is one sample. Needs no library.
#pragma once

#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/path_list.hpp>

#include <string>

namespace tensorloader {

/// Sample i is the bytes of file i, as a variable u8 field, such as `decode_image` takes. Only a few of the files are
/// looked for now. One that is missing or empty when it is read is a rejected sample.
AnyDataset open_files(const PathList& paths, const std::string& field = "image");

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/files.ipp>
#endif
