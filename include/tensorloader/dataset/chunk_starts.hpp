// How the chunks of a source carry over to the datasets that are made from it. Users' seeds depend on all of this.
#pragma once

#include <tensorloader/core/sorted_search.hpp>
#include <tensorloader/dataset/dataset_body.hpp>

#include <algorithm>
#include <concepts>
#include <vector>

namespace tensorloader::detail {

/// Like `chunk_starts`, but data that is not compressed is cut into blocks.
inline std::vector<Index> chunk_or_block_starts(const DatasetBody& data) {
    constexpr double block_bytes = 4 << 20;
    constexpr Index most_blocks = Index{1} << 20;
    std::vector<Index> starts = data.chunk_starts();
    if (!starts.empty()) return starts;
    const auto fitting = static_cast<Index>(block_bytes / std::max(data.stored_row_bytes(), 1.0));
    const Index block = std::max({fitting, divide_up(data.size, most_blocks), Index{1}});
    for (Index start = 0; start < data.size; start += block) starts.push_back(start);
    starts.push_back(data.size);
    return starts;
}

/// For a dataset of `size` samples, whose sample i starts at the source's sample `first` + i * `stride`.
inline std::vector<Index> spaced_chunk_starts(const DatasetBody& source, Index first, Index stride, Index size) {
    std::vector<Index> starts;
    for (const Index source_start : source.chunk_starts()) {
        const Index start = std::min(divide_up(std::max<Index>(source_start - first, 0), stride), size);
        if (starts.empty() || start > starts.back()) starts.push_back(start);
    }
    return starts;
}

/// For a dataset of `size` samples, whose sample i starts at the source's sample `source_index(i)`. Each run of samples
/// from one chunk of the source is a chunk.
template <std::invocable<Index> Function>
std::vector<Index> listed_chunk_starts(const DatasetBody& source, Index size, Function source_index) {
    const std::vector<Index> source_starts = source.chunk_starts();
    if (source_starts.empty()) return {};
    std::vector<Index> starts;
    Index chunk = -1;
    for (Index index = 0; index < size; ++index) {
        const Index found = source_index(index);
        if (chunk >= 0 && found >= source_starts[chunk] && found < source_starts[chunk + 1]) continue;
        chunk = last_start_up_to(source_starts, found);
        starts.push_back(index);
    }
    starts.push_back(size);
    return starts;
}

} // namespace tensorloader::detail
