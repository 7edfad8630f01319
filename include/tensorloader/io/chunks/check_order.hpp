// The warning about an order that the cache is too small for.
#pragma once

#include <tensorloader/core/warning.hpp>
#include <tensorloader/io/chunks/chunk_finder.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace tensorloader::detail {

TENSORLOADER_COLD inline void warn_of_small_cache(const std::vector<FoundChunk>& chunks) {
    const auto is_smaller = [](const FoundChunk& a, const FoundChunk& b) { return a.share < b.share; };
    const FoundChunk& largest = *std::max_element(chunks.begin(), chunks.end(), is_smaller);
    const Index limit = largest.source->cache_limit();
    const auto bytes = [&](double share) { return std::llround(share * static_cast<double>(limit)); };
    const char* remedy =
        "Use the sampler ChunkShuffle{.chunks = tl::chunks(data)} with a window that fits. With it, give ByLength "
        "a window of about a chunk, and pack_sequences Fit::cut and no seed.";
    if (largest.share + largest.working_share > 1) remedy = "Write the files with smaller chunks.";
    warn({"DataLoader: this order needs more chunks at a time than the cache holds, so it will decode them ",
          "again and again. The cache has ", limit, " bytes. A chunk takes up to ", bytes(largest.share), ", and ",
          bytes(largest.working_share), " more while it is decoded. ", remedy,
          " Or select fewer fields, or raise the limit, as with ChunkCache::common().set_limit(bytes)."});
}

/// Plays the first samples of an order through a model of the cache, which drops the chunk that was decoded longest
/// ago. It warns if many chunks would be decoded again, and if those have more samples than are read.
inline void check_order_fits_cache(const Paged& data, const Upcoming& upcoming) {
    constexpr Index most_samples = 32768;
    constexpr Index many_repeats = 32;
    ChunkFinder finder(data);
    double decoded = 0;                 // The shares of all that was decoded so far.
    std::vector<double> decoded_before; // For each chunk, what that was when it was last decoded.
    std::size_t last_decoded = 0;
    Index repeats = 0;
    Index repeated_samples = 0;
    Index samples = 0;
    const auto is_held = [&](std::size_t place) {
        const FoundChunk& chunk = finder.found()[place];
        if (place == last_decoded && chunk.parts.size() == 1) return true; // It stays however large it is.
        return decoded - decoded_before[place] + chunk.working_share <= 1;
    };
    const auto read_from = [&](std::size_t place) {
        const FoundChunk& chunk = finder.found()[place];
        if (place == decoded_before.size()) {
            decoded_before.push_back(0);
        } else {
            if (is_held(place)) return;
            ++repeats;
            repeated_samples += chunk.source->rows_in(chunk.chunk);
        }
        decoded_before[place] = decoded;
        decoded += chunk.share;
        last_decoded = place;
    };
    for (Index batch = 0; batch < std::min(upcoming.batches(), most_samples) && samples < most_samples; ++batch) {
        for (Index row = 0; samples < most_samples; ++row) {
            const Index index = upcoming.sample(batch, row);
            if (index < 0) break;
            ++samples;
            for (const std::size_t place : finder.locate(index)) read_from(place);
        }
    }
    if (repeats > std::min(std::ssize(decoded_before), many_repeats) && repeated_samples > samples)
        warn_of_small_cache(finder.found());
}

} // namespace tensorloader::detail
