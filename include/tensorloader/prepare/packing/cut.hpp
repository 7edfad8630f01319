// Packs sequences by joining them and cutting the whole into rows.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/prepare/packing/packing.hpp>
#include <tensorloader/sampler/permutation.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace tensorloader::detail {

/// It keeps 12 bytes for each sequence that is not empty.
class CutPacking final : public Packing {
public:
    /// With a key, the sequences are shuffled first.
    CutPacking(const std::vector<Index>& lengths, Index row_length, std::optional<Key> key) : row_length_(row_length) {
        const Index count = std::ssize(lengths);
        const Permutation shuffle(count, key.value_or(0));
        samples_.reserve(count);
        starts_.reserve(count + 1);
        for (Index place = 0; place < count; ++place) {
            const Index sample = key ? shuffle(place) : place;
            if (lengths[sample] == 0) continue;
            if (lengths[sample] > max_size - starts_.back()) fail({"the sequences have over 2^62 entries in all."});
            samples_.push_back(static_cast<std::int32_t>(sample));
            starts_.push_back(starts_.back() + lengths[sample]);
        }
    }

    Index rows() const override { return divide_up(starts_.back(), row_length_); }
    Index most_pieces() const override { return std::min(row_length_, std::ssize(samples_)); }

    std::size_t pieces_of(Index row, std::span<SequencePiece> pieces) const override {
        const Index row_start = row * row_length_;
        const Index row_end = std::min(row_start + row_length_, starts_.back());
        Index place = std::upper_bound(starts_.begin(), starts_.end(), row_start) - starts_.begin() - 1;
        std::size_t count = 0;
        for (; starts_[place] < row_end; ++place) {
            const Index start = std::max(starts_[place], row_start);
            const Index end = std::min(starts_[place + 1], row_end);
            pieces[count] = {.sample = samples_[place],
                             .first = start - starts_[place],
                             .length = end - start,
                             .ends_sample = end == starts_[place + 1]};
            ++count;
        }
        return count;
    }

private:
    Index row_length_;
    std::vector<std::int32_t> samples_; ///< In the order in which they are joined.
    std::vector<Index> starts_{0};      ///< Where each starts in the whole, and then its length.
};

} // namespace tensorloader::detail
