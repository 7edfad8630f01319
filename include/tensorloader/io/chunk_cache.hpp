// The memory in which the chunks of compressed files are kept, once they are decoded. Needs no library.
#pragma once

#include <tensorloader/core/index.hpp>

#include <memory>

namespace tensorloader {
namespace detail {
class ChunkStore;
} // namespace detail

/// The order of the members is part of the interface: new ones go last.
struct ChunkCacheStats {
    Index limit = 0;      ///< In bytes.
    Index bytes = 0;      ///< What it holds now, with the working memory of the chunks that are being decoded.
    Index most_bytes = 0; ///< The most that `bytes` has been.
    /// How often a chunk was decoded. A table's chunk is decoded up to 64 bytes of a row at a time, and each of those
    /// counts.
    Index decodes = 0;
    Index decoded_bytes = 0; ///< What those came to.
};

/// A handle on a cache, which its copies share. It decodes a chunk once however many threads ask, and drops the chunks
/// that were used longest ago. It never changes a batch. Every member may be called from any thread.
class ChunkCache {
public:
    /// The cache that all readers of the process share unless they are given another. Its limit starts as 2 GiB.
    static ChunkCache common();

    /// A cache of its own. It goes over the limit only for a single field of a chunk that is larger.
    explicit ChunkCache(Index limit_bytes);

    // With no move operations, there is no empty state.
    ChunkCache(const ChunkCache&) = default;
    ChunkCache& operator=(const ChunkCache&) = default;

    void set_limit(Index bytes) const;
    ChunkCacheStats stats() const;

    /// For the library's own code.
    friend detail::ChunkStore& detail_store(const ChunkCache& cache) { return *cache.store_; }

private:
    std::shared_ptr<detail::ChunkStore> store_;
};

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/chunk_cache.ipp>
#endif
