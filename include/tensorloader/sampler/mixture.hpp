// Several datasets in given shares, each without repeats until it is used up.
#pragma once

#include <tensorloader/core/number_list.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/sampler/sampler.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tensorloader {

struct Mixture;

namespace detail {

class ChunkedPasses;

/// All epochs together are one endless stream, and this is one epoch's stretch of it.
///
/// Each part is a stream too: all of its samples in a random order, then all of them in another, and so on. The stream
/// of several parts merges that of their first half with that of their second. Of its first n samples, the first half
/// gives n times its share, rounded to the nearest whole number. So any place in the stream leads by arithmetic to a
/// place in one part's stream.
class MixtureOrder {
public:
    MixtureOrder(const Mixture& mixture, const EpochInfo& info);

    Index size() const { return size_; }
    void fill(Index first, std::span<Index> indices) const;

private:
    /// A place in a stream. There may be 2^62 epochs of 2^62 samples.
    using Place = __uint128_t;

    /// The most positions that are worked on at once, on the stack.
    static constexpr std::size_t chunk = 256;

    struct Part {
        Index start; ///< The index of its first sample in the dataset.
        Index size;
        std::uint64_t weight;
        std::uint64_t weight_before; ///< Of all parts before it.
        Key key;
        std::shared_ptr<ChunkedPasses> passes{}; ///< It is null if each pass mixes all of the part's samples.
    };

    static std::uint64_t weight_of(std::span<const Part> parts) {
        return parts.back().weight_before + parts.back().weight - parts.front().weight_before;
    }

    void divide_chunks(const IndexList& chunks, Index window);

    /// These two write the samples of a stream from its place `first` on.
    static void fill_from_parts(std::span<const Part> parts, Place first, std::span<Index> indices);
    static void fill_from_part(const Part& part, Place first, std::span<Index> indices);

    std::vector<Part> parts_; ///< Those whose weight is above zero.
    Index size_ = 0;
    Place start_ = 0;
};

} // namespace detail

/// A sampler over `concat(parts)`. Every stretch of the order has the parts in nearly their shares. No sample of a part
/// comes again until all of that part have come, across epochs too.
struct Mixture {
    IndexList sizes{}; ///< The samples of each part, in the order of the concat.
    /// Each part's share of the order. They need not sum to 1. By default they are in proportion to the sizes.
    NumberList weights = std::vector<double>();
    std::optional<Index> samples{}; ///< The samples in an epoch. By default, the dataset's size.
    /// With `chunks(concat(parts))`, each part is taken as ChunkShuffle would take it, `window` chunks at a time.
    IndexList chunks{};
    Index window = 8;

    std::string fingerprint() const;
    detail::MixtureOrder order(const EpochInfo& info) const { return {*this, info}; }
};

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/sampler/mixture.ipp>
#endif
