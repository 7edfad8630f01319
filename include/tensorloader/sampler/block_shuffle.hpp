// A shuffle that reads only a few stretches of the dataset at a time, for data larger than memory.
#pragma once

#include <tensorloader/core/paged.hpp>
#include <tensorloader/sampler/permutation.hpp>
#include <tensorloader/sampler/sampler.hpp>

#include <algorithm>

namespace tensorloader {
namespace detail {

/// Lays the whole blocks end to end in a random order, and puts the short last block at a random place among them. A
/// block's rank in that line is its *place*, and a sample's distance from the line's start is its *offset*. Each run of
/// `window` places is a window, and its samples are shuffled among themselves.
class BlockOrder {
public:
    BlockOrder(const EpochInfo& info, Index block, Index window)
        : BlockOrder(info, block, window, epoch_key(Purpose::block_shuffle, info.seed, info.epoch)) {}

    Index size() const { return info_.size; }

    void fill(Index first, std::span<Index> indices) const {
        check_positions(first, indices, size());
        while (!indices.empty()) {
            const Index window = place_of(first) / window_;
            const Index window_start = start_of(window * window_);
            const Index window_end = start_of(std::min((window + 1) * window_, places_));
            const std::span<Index> part = indices.first(std::min({window_end - first, std::ssize(indices), chunk}));
            count_from(first - window_start, part);
            Permutation(window_end - window_start, derive(window_key_, window)).apply(part);
            to_indices(window_start, part);
            first += std::ssize(part);
            indices = indices.subspan(part.size());
        }
    }

    /// Keeps a window and a half read ahead, into the next epoch too, and releases each window as the next begins.
    void detail_advise_paging(const Paged& data, const Progress& progress) const {
        const bool starts_afresh = progress.after_seek || progress.first == 0;
        if (starts_afresh) data.advise({0, size(), Advice::done});
        const Index batch_length = progress.end - progress.first;
        release_windows_left(data, progress.first, batch_length);
        // Batches that were still being read may have brought a window's pages back, so it is released again after
        // them.
        release_windows_left(data, progress.first - progress.lag, batch_length);

        const Index lead = window_ + window_ / 2 + 1;
        const Index place = place_of(progress.first);
        const Index first_new = starts_afresh ? first_of_window(place) : place + lead;
        const Index end_new = place_of(progress.end) + lead;
        advise(data, first_new, end_new, Advice::soon);
        const bool reaches_next_epoch = end_new > places_ && end_new > first_new && info_.epoch < max_size;
        if (reaches_next_epoch) {
            const BlockOrder next_epoch({size(), info_.seed, info_.epoch + 1}, block_, window_);
            next_epoch.advise(data, std::max<Index>(first_new - places_, 0), end_new - places_, Advice::soon);
        }
    }

private:
    BlockOrder(const EpochInfo& info, Index block, Index window, Key key)
        : info_(info), block_(std::clamp<Index>(info.size, 1, block)), places_(divide_up(info.size, block_)),
          window_(std::clamp<Index>(places_, 1, window)), missing_(places_ * block_ - info.size),
          short_place_(missing_ == 0 ? places_ : below(derive(key, 0), places_)),
          whole_blocks_(info.size / block_, derive(key, 1)), window_key_(derive(key, 2)) {}

    /// The most positions that are worked out at once.
    static constexpr Index chunk = 256;

    /// The offset at which a place starts.
    Index start_of(Index place) const { return place * block_ - (place > short_place_ ? missing_ : 0); }

    Index place_of(Index offset) const {
        const bool is_after_short_block = offset >= (short_place_ + 1) * block_ - missing_;
        return (is_after_short_block ? offset + missing_ : offset) / block_;
    }

    Index first_of_window(Index place) const { return place / window_ * window_; }

    /// Releases the windows that ended during the `length` positions before `position`.
    void release_windows_left(const Paged& data, Index position, Index length) const {
        if (position <= 0) return;
        const Index earlier = std::max<Index>(position - length, 0);
        advise(data, first_of_window(place_of(earlier)), first_of_window(place_of(position)), Advice::done);
    }

    void advise(const Paged& data, Index first_place, Index end_place, Advice advice) const {
        for (Index place = first_place; place < std::min(end_place, places_); ++place) {
            Index first_index = 0;
            to_indices(start_of(place), {&first_index, 1});
            data.advise({first_index, std::min(block_, size() - first_index), advice});
        }
    }

    /// Turns offsets, counted from `start`, into the dataset's indices. There are at most `chunk` of them.
    void to_indices(Index start, std::span<Index> offsets) const {
        Index blocks[chunk]; // One for each offset that lies in a whole block.
        std::size_t block_count = 0;
        bool is_in_short_block[chunk];
        for (std::size_t i = 0; i < offsets.size(); ++i) {
            const Index place = place_of(start + offsets[i]);
            offsets[i] += start - start_of(place); // It now counts from the start of its block.
            is_in_short_block[i] = place == short_place_;
            if (is_in_short_block[i]) continue;
            blocks[block_count] = place > short_place_ ? place - 1 : place;
            ++block_count;
        }
        whole_blocks_.apply({blocks, block_count});
        const Index short_block = places_ - 1;
        const Index* next_block = blocks;
        for (std::size_t i = 0; i < offsets.size(); ++i) {
            if (is_in_short_block[i]) {
                offsets[i] += short_block * block_;
            } else {
                offsets[i] += *next_block * block_;
                ++next_block;
            }
        }
    }

    EpochInfo info_;
    Index block_;       ///< Samples in a whole block.
    Index places_;      ///< Blocks, with the short one.
    Index window_;      ///< Places in a window.
    Index missing_;     ///< Samples that the short block lacks.
    Index short_place_; ///< It is `places_` if every block is whole.
    Permutation whole_blocks_;
    Key window_key_;
};

} // namespace detail

struct BlockShuffle {
    Index block = 1024; ///< Consecutive samples in a block.
    Index window = 64;  ///< Blocks whose samples are mixed together.

    std::string fingerprint() const { return detail::join({"block-shuffle:", block, "x", window}); }

    detail::BlockOrder order(const EpochInfo& info) const {
        detail::check_epoch_size(info.size);
        if (block < 1 || window < 1)
            detail::fail({"BlockShuffle{.block = ", block, ", .window = ", window, "}: both must be at least 1."});
        return {info, block, window};
    }
};

} // namespace tensorloader
