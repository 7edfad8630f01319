// The passes over one part of a Mixture that is taken chunk by chunk.
#pragma once

#include <tensorloader/sampler/chunk_shuffle.hpp>

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace tensorloader::detail {

/// An epoch may have any number of passes, and the order of each takes a table. So an order is made when it is first
/// asked for, and only the last few are kept.
class ChunkedPasses {
public:
    ChunkedPasses(std::vector<Index> chunks, Index size, Index window)
        : chunks_(std::move(chunks)), size_(size), window_(window) {}

    /// The order of the pass with this key. Many threads may ask at once.
    std::shared_ptr<const ChunkOrder> order(Key key) {
        constexpr std::size_t most_kept = 3;
        const std::lock_guard lock(mutex_);
        for (const Kept& kept : kept_)
            if (kept.key == key) return kept.order;
        if (kept_.size() == most_kept) kept_.erase(kept_.begin());
        kept_.push_back({key, std::make_shared<const ChunkOrder>(chunks_, size_, window_, Lanes{}, key)});
        return kept_.back().order;
    }

private:
    struct Kept {
        Key key;
        std::shared_ptr<const ChunkOrder> order;
    };

    const std::vector<Index> chunks_;
    const Index size_;
    const Index window_;
    std::mutex mutex_;
    std::vector<Kept> kept_;
};

} // namespace tensorloader::detail
