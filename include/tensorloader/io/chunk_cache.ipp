// Defines the entry points of chunk_cache.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/io/chunk_cache.hpp>
#include <tensorloader/io/chunks/store.hpp>

namespace tensorloader {

TENSORLOADER_ENTRY ChunkCache ChunkCache::common() {
    constexpr Index default_limit = Index{2} << 30;
    // It is never destroyed, because a loader that is itself a static may still be using it at exit.
    static const ChunkCache* const cache = new ChunkCache(default_limit);
    return *cache;
}

TENSORLOADER_ENTRY ChunkCache::ChunkCache(Index limit_bytes) : store_(std::make_shared<detail::ChunkStore>()) {
    set_limit(limit_bytes);
}

TENSORLOADER_ENTRY void ChunkCache::set_limit(Index bytes) const {
    if (bytes < 1) detail::fail({"ChunkCache: the limit is ", bytes, ". It counts bytes, and must be at least 1."});
    store_->set_limit(bytes);
}

TENSORLOADER_ENTRY ChunkCacheStats ChunkCache::stats() const {
    const detail::ChunkStore::Counts counts = store_->counts();
    return {store_->limit(), counts.bytes, counts.most_bytes, counts.decodes, counts.decoded_bytes};
}

} // namespace tensorloader
