// Defines the entry points of mixture.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/convert.hpp>
#include <tensorloader/sampler/chunked_passes.hpp>
#include <tensorloader/sampler/mixture.hpp>
#include <tensorloader/sampler/mixture_weights.hpp>
#include <tensorloader/sampler/permutation.hpp>

#include <algorithm>

namespace tensorloader {
namespace detail {

TENSORLOADER_ENTRY MixtureOrder::MixtureOrder(const Mixture& mixture, const EpochInfo& info) try {
    const std::vector<Index>& sizes = mixture.sizes.values();
    const Index total = checked_mixture_size(sizes);
    if (total != info.size)
        fail({"Mixture: the sizes add up to ", total, ", but the dataset has ", info.size,
              " samples. Give the size of each part of the concat, after any packing."});
    const std::vector<std::uint64_t> weights = whole_weights(sizes, mixture.weights.values);
    size_ = mixture.samples.value_or(total);
    if (size_ < 0 || size_ > max_size) fail({"Mixture: samples is ", size_, ". It must be from 0 to 2^62."});
    if (total == 0 && size_ > 0) fail({"Mixture: every part is empty, so ", size_, " samples cannot be drawn."});
    if (info.epoch < 0) fail({"Mixture: the epoch is ", info.epoch, ". Epochs count from 0."});
    start_ = static_cast<Place>(info.epoch) * static_cast<Place>(size_);

    // The stream goes on from one epoch to the next, so its key does not depend on the epoch.
    const Key key = epoch_key(Purpose::mixture, info.seed, 0);
    Index start = 0;
    std::uint64_t weight_before = 0;
    for (std::size_t part = 0; part < sizes.size(); ++part) {
        if (weights[part] > 0) parts_.push_back({start, sizes[part], weights[part], weight_before, derive(key, part)});
        start += sizes[part];
        weight_before += weights[part];
    }
    if (mixture.chunks.size() == 0) return;
    check_chunks(mixture.chunks, mixture.window, total, "Mixture");
    divide_chunks(mixture.chunks, mixture.window);
} catch (...) {
    rethrow_as_error("Mixture");
}

/// Gives each part the chunks that lie in it. One that lies in two parts is cut.
TENSORLOADER_ENTRY void MixtureOrder::divide_chunks(const IndexList& chunks, Index window) {
    const Index* next_chunk = chunks.data();
    Index chunk_end = 0;
    for (Part& part : parts_) {
        std::vector<Index> own;
        const Index part_end = part.start + part.size;
        for (Index start = part.start; start < part_end; start += own.back()) {
            while (chunk_end <= start) {
                chunk_end += *next_chunk;
                ++next_chunk;
            }
            own.push_back(std::min(chunk_end, part_end) - start);
        }
        if (std::ssize(own) > window) part.passes = std::make_shared<ChunkedPasses>(std::move(own), part.size, window);
    }
}

TENSORLOADER_ENTRY void MixtureOrder::fill(Index first, std::span<Index> indices) const {
    check_positions(first, indices, size_);
    for (std::size_t done = 0; done < indices.size(); done += chunk) {
        const std::size_t count = std::min(chunk, indices.size() - done);
        fill_from_parts(parts_, start_ + first + done, indices.subspan(done, count));
    }
}

TENSORLOADER_ENTRY void MixtureOrder::fill_from_parts(std::span<const Part> parts, Place first,
                                                      std::span<Index> indices) {
    if (indices.empty()) return;
    if (parts.size() == 1) {
        fill_from_part(parts[0], first, indices);
        return;
    }
    const std::span<const Part> left = parts.first(parts.size() / 2);
    const std::span<const Part> right = parts.subspan(left.size());
    const std::uint64_t weight = weight_of(parts);
    const std::uint64_t left_weight = weight_of(left);

    // Before `first`, the left half has given (first * left_weight + weight / 2) / weight samples. That product could
    // overflow, so the whole periods of `weight` places are counted apart.
    const Place rest = first % weight * left_weight + weight / 2;
    const Place left_before = first / weight * left_weight + rest / weight;
    auto credit = static_cast<std::uint64_t>(rest % weight);
    const auto left_count = static_cast<std::size_t>((credit + Place{left_weight} * indices.size()) / weight);

    Index halves[chunk];
    fill_from_parts(left, left_before, {halves, left_count});
    fill_from_parts(right, first - left_before, {halves + left_count, indices.size() - left_count});

    // Each place adds to the left half's credit, and that half gives the sample whenever it has enough for one.
    std::size_t next_left = 0;
    std::size_t next_right = left_count;
    for (Index& index : indices) {
        credit += left_weight;
        if (credit >= weight) {
            credit -= weight;
            index = halves[next_left];
            ++next_left;
        } else {
            index = halves[next_right];
            ++next_right;
        }
    }
}

TENSORLOADER_ENTRY void MixtureOrder::fill_from_part(const Part& part, Place first, std::span<Index> indices) {
    constexpr int word_bits = 64;
    // A pass has each of the part's samples once.
    Place pass = first / part.size;
    auto within_pass = static_cast<Index>(first % part.size);
    while (!indices.empty()) {
        const std::span<Index> run = indices.first(std::min<Index>(std::ssize(indices), part.size - within_pass));
        const Key high_key = derive(part.key, static_cast<std::uint64_t>(pass >> word_bits));
        const Key key = derive(high_key, static_cast<std::uint64_t>(pass));
        if (part.passes) {
            part.passes->order(key)->fill(within_pass, run);
        } else {
            count_from(within_pass, run);
            Permutation(part.size, key).apply(run);
        }
        for (Index& index : run) index += part.start;
        indices = indices.subspan(run.size());
        within_pass = 0;
        ++pass;
    }
}

} // namespace detail

TENSORLOADER_ENTRY std::string Mixture::fingerprint() const {
    const Index total = detail::checked_mixture_size(sizes.values());
    detail::Key hash = sizes.size();
    for (const Index size : sizes.values()) hash = detail::derive(hash, size);
    for (const double weight : weights.values) hash = detail::derive(hash, detail::bits_without_sign(weight));
    if (chunks.size() > 0) hash = detail::derive(hash, window);
    for (const Index size : chunks.values()) hash = detail::derive(hash, size);
    return detail::join({"mixture:", samples.value_or(total), ":", hash});
}

} // namespace tensorloader
