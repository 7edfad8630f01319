// The warning about an order that the cache is too small for.
#pragma once

#include <tensorloader/core/warning.hpp>
#include <tensorloader/io/chunks/chunk_finder.hpp>

#include <vector>

namespace tensorloader::detail {

/// Plays the first samples of an order through a model of the cache, which drops the chunk that was decoded longest
/// ago. It warns if chunks would be decoded again more often than for the first time.
inline void check_order_fits_cache(const Paged& data, const Upcoming& upcoming) {
    constexpr Index most_samples = 32768;
    ChunkFinder finder(data);
    double decoded = 0;                 // The shares of all that was decoded so far.
    std::vector<double> decoded_before; // For each chunk, what that was when it was last decoded.
    Index repeats = 0;
    Index samples = 0;
    for (Index batch = 0; batch < std::min(upcoming.batches(), most_samples) && samples < most_samples; ++batch) {
        for (Index row = 0; samples < most_samples; ++row) {
            const Index index = upcoming.sample(batch, row);
            if (index < 0) break;
            ++samples;
            for (const std::size_t place : finder.locate(index)) {
                const FoundChunk& chunk = finder.found()[place];
                const bool is_new = place == decoded_before.size();
                if (is_new) decoded_before.push_back(0);
                if (!is_new && decoded - decoded_before[place] + chunk.working_share <= 1) continue;
                if (!is_new) ++repeats;
                decoded_before[place] = decoded;
                decoded += chunk.share;
            }
        }
    }
    if (repeats <= std::ssize(decoded_before)) return;

    FoundChunk largest;
    for (const FoundChunk& chunk : finder.found())
        if (chunk.share >= largest.share) largest = chunk;
    const Index limit = largest.source->cache_limit();
    const auto bytes = [&](double share) { return static_cast<Index>(share * static_cast<double>(limit)); };
    warn({"DataLoader: this order moves among more chunks than the cache holds, so it will decode them again and "
          "again. ",
          "The cache has ", limit, " bytes. A chunk takes up to ", bytes(largest.share), ", and ",
          bytes(largest.working_share), " more while it is decoded. ",
          "Use the sampler ChunkShuffle{.chunks = tl::chunks(data)} with a window that fits, select fewer fields, or ",
          "raise the limit, as with ChunkCache::common().set_limit(bytes)."});
}

} // namespace tensorloader::detail
