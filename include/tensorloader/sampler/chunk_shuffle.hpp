// A shuffle that reads only a few chunks at a time, and can give each rank chunks of its own.
#pragma once

#include <tensorloader/core/number_list.hpp>
#include <tensorloader/core/paged.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/sampler/lanes.hpp>
#include <tensorloader/sampler/sampler.hpp>

#include <span>
#include <string>
#include <vector>

namespace tensorloader {
namespace detail {

/// Throws unless the chunks cover `samples` samples and the window has room for one. The error names `caller`.
void check_chunks(const IndexList& chunks, Index window, Index samples, const char* caller);

/// Lays the chunks end to end in a random order, and cuts that line into lanes and each lane into windows. The samples
/// of a window are shuffled among themselves.
class ChunkOrder {
public:
    /// The chunks have `size` samples in all.
    ChunkOrder(std::span<const Index> chunks, Index size, Index window, Lanes lanes, Key key);

    Index size() const { return segment_starts_.back(); }
    void fill(Index first, std::span<Index> indices) const;

    /// Keeps the next window of each of this rank's lanes read ahead, and releases those that it has left.
    void detail_advise_paging(const Paged& data, const Progress& progress) const;
    /// Keeps a rejected row's replacement in its own lane.
    Index detail_replacement(Index rejected, Index drawn) const;

private:
    std::vector<Index> lay_out(std::span<const Index> chunks, Key key);
    void add_windows(const std::vector<Index>& chunk_starts, Index first, Index end, Index window);
    void fill_from_window(Index window, Index offset, std::span<Index> indices) const;
    void advise(const Paged& data, Index first_window, Index end_window, Advice advice) const;

    LaneLayout lanes_;
    Key window_key_;
    /// A *segment* is a stretch of the line whose indices are consecutive. These are the offsets at which they start,
    /// and then the size.
    std::vector<Index> segment_starts_{0};
    std::vector<Index> segment_indices_; ///< The first index of each segment.
    std::vector<Index> window_starts_;   ///< The offset at which each window starts, and then the size.
};

} // namespace detail

/// Takes the chunks in a random order, and mixes the samples of a few of them at a time. The order of the members is
/// part of the interface: new ones go last.
struct ChunkShuffle {
    IndexList chunks{}; ///< The samples in each chunk, as `chunks(data)` gives them.
    Index window = 8;   ///< Chunks whose samples are mixed together.
    /// Streams of equal length that the shuffled chunks are cut into, each with a window of its own. A rank reads only
    /// its own lanes if `run` divides `batch_size`, and `lanes` * `run` is a multiple of `world` * `batch_size`.
    Index lanes = 1;
    Index run = 1; ///< The positions that a lane gives before the next one has its turn.

    std::string fingerprint() const;
    detail::ChunkOrder order(const EpochInfo& info) const;

    /// A loader compares these with its shard.
    detail::Lanes detail_lanes() const { return {lanes, run}; }
};

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/sampler/chunk_shuffle.ipp>
#endif
