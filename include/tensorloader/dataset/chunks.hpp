// The stretches of a dataset that are best read whole.
#pragma once

#include <tensorloader/dataset/chunk_starts.hpp>
#include <tensorloader/dataset/dataset.hpp>

#include <utility>
#include <vector>

namespace tensorloader {

/// The number of samples in each chunk, in the dataset's order, for ChunkShuffle and Mixture. A compressed source has
/// its own chunks, such as the row groups of a Parquet file. Any other data is cut into blocks of about 4 MiB.
template <Dataset Data> std::vector<Index> chunks(Data data) try {
    const std::vector<Index> starts = detail::chunk_or_block_starts(*detail::body_of(std::move(data)));
    std::vector<Index> sizes;
    for (std::size_t chunk = 1; chunk < starts.size(); ++chunk) sizes.push_back(starts[chunk] - starts[chunk - 1]);
    return sizes;
} catch (...) {
    detail::rethrow_as_error("chunks");
}

} // namespace tensorloader
