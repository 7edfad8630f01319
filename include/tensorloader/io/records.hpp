// Binary files of fixed-size samples. Needs no library.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/dataset/concat.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/path_list.hpp>

#include <bit>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct RecordOptions {
    Index skip = 0; ///< Bytes of a header at the start of each file.
    std::endian byte_order = std::endian::little;
    bool raw = false; ///< Takes the bytes as records even if they look like text or another format.
};

/// Each sample is the schema's fields one after another, with no padding. `files` is a path, a braced list or a vector.
/// They are mapped, and must not be changed while the dataset lives.
AnyDataset open_records(const PathList& files, const Schema& schema, const RecordOptions& options = {});

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/records.ipp>
#endif
