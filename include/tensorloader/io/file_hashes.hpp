// How a reader tells one file from another, for its dataset's origin.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/dataset/origin.hpp>

namespace tensorloader::detail {

/// Hashes a file's length and the bytes at its start, middle and end. Saved states hold the result, so it cannot
/// change.
TENSORLOADER_COLD inline FileHashes hashes_of(const OpenFile& file) {
    constexpr Index piece = 2048;
    const Index last = file.size() > piece ? file.size() - piece : 0;
    return FileHashes::of_file(join(
        {file.size(), " ", file.read_part(0, piece), file.read_part(last / 2, piece), file.read_part(last, piece)}));
}

} // namespace tensorloader::detail
