// Defines the entry points of chunk_shuffle.hpp. Users' seeds depend on all of this but the advice.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/sorted_search.hpp>
#include <tensorloader/sampler/chunk_shuffle.hpp>
#include <tensorloader/sampler/permutation.hpp>

#include <algorithm>

namespace tensorloader {
namespace detail {

TENSORLOADER_ENTRY void check_chunks(const IndexList& chunks, Index window, Index samples, const char* caller) {
    if (window < 1) fail({caller, ": the window is ", window, ". It counts chunks, and must be at least 1."});
    Index total = 0;
    for (const Index size : chunks.values()) {
        if (size < 0 || size > max_size - total)
            fail({caller, ": a chunk has ", size, " samples. Each has 0 or more, and all together at most 2^62."});
        total += size;
    }
    if (total != samples)
        fail({caller, ": the chunks have ", total, " samples in all, but the dataset has ", samples,
              ". Set chunks to tl::chunks(data), for the very dataset that the loader is given."});
}

TENSORLOADER_ENTRY ChunkOrder::ChunkOrder(std::span<const Index> chunks, Index size, Index window, Lanes lanes, Key key)
    : lanes_(size, lanes), window_key_(derive(key, 0)) {
    const std::vector<Index> chunk_starts = lay_out(chunks, key);
    for (Index lane = 0; lane < lanes_.count(); ++lane) {
        // In the short last round, a lane's samples may go to another rank. They get a window of their own, so that
        // such a rank decodes a chunk for them, and not a whole window.
        add_windows(chunk_starts, lanes_.start_of(lane), lanes_.tail_of(lane), window);
        add_windows(chunk_starts, lanes_.tail_of(lane), lanes_.start_of(lane + 1), window);
    }
    window_starts_.push_back(size);
}

/// Makes the segments. It returns the offset at which each chunk starts, and then the size.
TENSORLOADER_ENTRY std::vector<Index> ChunkOrder::lay_out(std::span<const Index> chunks, Key key) {
    std::vector<Index> first_indices{0};
    for (const Index samples : chunks) first_indices.push_back(first_indices.back() + samples);
    const auto add_segment = [&](Index first_index, Index samples) {
        if (samples == 0) return;
        segment_indices_.push_back(first_index);
        segment_starts_.push_back(segment_starts_.back() + samples);
    };
    std::vector<Index> chunk_starts{0};
    const Permutation shuffle(std::ssize(chunks), derive(key, 1));
    for (Index place = 0; place < shuffle.size(); ++place) {
        const Index chunk = shuffle(place);
        if (chunks[chunk] == 0) continue;
        // A chunk starts at a random sample and wraps around. Otherwise the samples that Tail::drop drops would always
        // be the last ones of their chunks.
        const Index turned = below(derive(derive(key, 2), chunk), chunks[chunk]);
        add_segment(first_indices[chunk] + turned, chunks[chunk] - turned);
        add_segment(first_indices[chunk], turned);
        chunk_starts.push_back(segment_starts_.back());
    }
    return chunk_starts;
}

/// Cuts the offsets from `first` to `end` into windows. A chunk that lies partly outside them counts as one.
TENSORLOADER_ENTRY void ChunkOrder::add_windows(const std::vector<Index>& chunk_starts, Index first, Index end,
                                                Index window) {
    const Index chunks = std::ssize(chunk_starts) - 1;
    while (first < end) {
        window_starts_.push_back(first);
        const Index chunk = last_start_up_to(chunk_starts, first);
        first = chunk_starts[chunk + std::min(window, chunks - chunk)];
    }
}

TENSORLOADER_ENTRY void ChunkOrder::fill(Index first, std::span<Index> indices) const {
    check_positions(first, indices, size());
    while (!indices.empty()) {
        const LaneLayout::Place place = lanes_.place_of(first);
        const Index window = last_start_up_to(window_starts_, place.offset);
        const Index left_in_window = window_starts_[window + 1] - place.offset;
        const Index count = std::min({std::ssize(indices), place.left_in_run, left_in_window});
        fill_from_window(window, place.offset, indices.first(count));
        first += count;
        indices = indices.subspan(count);
    }
}

TENSORLOADER_ENTRY void ChunkOrder::fill_from_window(Index window, Index offset, std::span<Index> indices) const {
    const Index start = window_starts_[window];
    const Index end = window_starts_[window + 1];
    count_from(offset - start, indices);
    Permutation(end - start, derive(window_key_, window)).apply(indices);

    const Index first_segment = last_start_up_to(segment_starts_, start);
    const Index last_segment = last_start_up_to(segment_starts_, end - 1);
    const auto starts = std::span(segment_starts_).subspan(first_segment, last_segment - first_segment + 1);
    const Index* first_indices = segment_indices_.data() + first_segment;
    for (Index& index : indices) {
        const Index shuffled = start + index;
        const Index segment = last_start_up_to(starts, shuffled);
        index = first_indices[segment] + (shuffled - starts[segment]);
    }
}

TENSORLOADER_ENTRY void ChunkOrder::detail_advise_paging(const Paged& data, const Progress& progress) const {
    const bool starts_afresh = progress.after_seek || progress.first == 0;
    if (starts_afresh && size() > 0) data.advise({0, size(), Advice::done});
    Index position = progress.own_first;
    for (Index visited = 0; visited < lanes_.count() && position < progress.own_end; ++visited) {
        const LaneLayout::Place place = lanes_.place_of(position);
        const Index lane_start = lanes_.start_of(place.lane);
        const Index last_window = last_start_up_to(window_starts_, lanes_.start_of(place.lane + 1) - 1);
        const Index window = last_start_up_to(window_starts_, place.offset);
        const Index ahead = std::min(window + 1, last_window);
        // The lane was last looked at a step ago, or a turn ago if that is longer.
        const Index in_a_step = divide_up(progress.end - progress.first, lanes_.count());
        const Index before = place.offset - std::max(in_a_step, lanes_.count() > 1 ? place.left_in_run : 0);
        position += place.left_in_run;
        if (starts_afresh || before < lane_start) {
            advise(data, window, ahead + 1, Advice::soon);
            continue;
        }
        const Index window_before = last_start_up_to(window_starts_, before);
        if (window_before == window) continue;
        // Batches that were still being read may have brought a window's pages back, so it is released twice.
        const Index first_window = last_start_up_to(window_starts_, lane_start);
        advise(data, std::max(window_before - 1, first_window), window, Advice::done);
        advise(data, window + 1, ahead + 1, Advice::soon);
    }
}

TENSORLOADER_ENTRY void ChunkOrder::advise(const Paged& data, Index first_window, Index end_window,
                                           Advice advice) const {
    const Index end = window_starts_[end_window];
    Index offset = window_starts_[first_window];
    while (offset < end) {
        const Index segment = last_start_up_to(segment_starts_, offset);
        const Index count = std::min(segment_starts_[segment + 1], end) - offset;
        data.advise({segment_indices_[segment] + (offset - segment_starts_[segment]), count, advice});
        offset += count;
    }
}

TENSORLOADER_ENTRY Index ChunkOrder::detail_replacement(Index rejected, Index drawn) const {
    const LaneLayout::Place place = lanes_.place_of(rejected);
    const Index distance = drawn - rejected;
    for (const Index offset : {place.offset + distance, place.offset - distance})
        if (offset >= lanes_.start_of(place.lane) && offset < lanes_.start_of(place.lane + 1))
            return lanes_.position_of(place.lane, offset);
    return drawn;
}

} // namespace detail

TENSORLOADER_ENTRY std::string ChunkShuffle::fingerprint() const {
    detail::Key hash = chunks.size();
    for (const Index size : chunks.values()) hash = detail::derive(hash, size);
    return detail::join({"chunk-shuffle:", window, "x", lanes, "x", run, ":", hash >> 32});
}

TENSORLOADER_ENTRY detail::ChunkOrder ChunkShuffle::order(const EpochInfo& info) const try {
    constexpr Index most_lanes = Index{1} << 20;
    detail::check_epoch_size(info.size);
    detail::check_chunks(chunks, window, info.size, "ChunkShuffle");
    if (lanes < 1 || lanes > most_lanes)
        detail::fail({"ChunkShuffle: lanes is ", lanes, ". It must be from 1 to 2^20."});
    if (run < 1) detail::fail({"ChunkShuffle: run is ", run, ". It must be at least 1."});
    const detail::Key key = detail::epoch_key(detail::Purpose::chunk_shuffle, info.seed, info.epoch);
    return {chunks.values(), info.size, window, detail_lanes(), key};
} catch (...) {
    detail::rethrow_as_error("ChunkShuffle");
}

} // namespace tensorloader
