// The memory for one field's batches, which is used again when Python drops an array.
#pragma once

#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/system/fork_detector.hpp>

#include <algorithm>
#include <atomic>
#include <bit>
#include <memory>
#include <mutex>
#include <vector>

namespace tensorloader::python {

/// It grows without limit, but keeps only as many unused blocks as the ring may need. Any thread may take and return
/// blocks.
class BlockPool {
public:
    struct Block {
        Block(Index size, detail::Pages pages) : memory(size, pages), bytes(size) {}

        detail::HostMemory memory;
        Index bytes;
    };

    /// `sizes_vary` is for a variable field.
    explicit BlockPool(bool sizes_vary) : sizes_vary_(sizes_vary) {}

    /// Says that the loader has one more slot that may hold a block.
    void add_slot() {
        ++usual_blocks_;
        if (fork_.forked()) return;
        const std::lock_guard lock(mutex_);
        idle_.reserve(std::bit_ceil(static_cast<std::size_t>(usual_blocks_)));
    }

    /// The block that was returned last is taken first, because it is still in the processor's cache.
    std::unique_ptr<Block> take(Index bytes) {
        std::unique_ptr<Block> block = take_idle();
        if (!block || block->bytes < bytes) {
            // A huge page would more than double a small batch, so those that are kept get ordinary pages.
            const bool is_usual = in_use_ < usual_blocks_;
            const Index size = is_usual && sizes_vary_ ? detail::with_room_to_grow(bytes) : bytes;
            block = std::make_unique<Block>(std::max<Index>(size, 1),
                                            is_usual ? detail::Pages::huge : detail::Pages::ordinary);
        }
        ++in_use_;
        return block;
    }

    void give_back(std::unique_ptr<Block> block) noexcept {
        --in_use_;
        if (fork_.forked()) return;
        const std::lock_guard lock(mutex_);
        if (std::ssize(idle_) < usual_blocks_ && idle_.size() < idle_.capacity()) idle_.push_back(std::move(block));
    }

private:
    std::unique_ptr<Block> take_idle() {
        // In a forked child, a thread that no longer exists may hold the mutex.
        if (fork_.forked()) return nullptr;
        const std::lock_guard lock(mutex_);
        if (idle_.empty()) return nullptr;
        std::unique_ptr<Block> block = std::move(idle_.back());
        idle_.pop_back();
        return block;
    }

    /// The most that a loop which keeps no batches has in use. It still holds one while it is given the next.
    std::atomic<int> usual_blocks_{2};
    const bool sizes_vary_;
    std::atomic<int> in_use_{0};
    std::mutex mutex_;
    std::vector<std::unique_ptr<Block>> idle_;
    detail::ForkDetector fork_;
};

/// One block, which goes back to its pool when this is destroyed, unless the pool has gone with its loader.
class FieldBlock {
public:
    FieldBlock(const std::shared_ptr<BlockPool>& pool, Index bytes) : pool_(pool), block_(pool->take(bytes)) {}
    FieldBlock(const FieldBlock&) = delete;
    FieldBlock& operator=(const FieldBlock&) = delete;
    ~FieldBlock() {
        const std::shared_ptr<BlockPool> pool = pool_.lock();
        if (pool) pool->give_back(std::move(block_));
    }

    std::byte* data() const { return block_->memory.data(); }

private:
    std::weak_ptr<BlockPool> pool_;
    std::unique_ptr<BlockPool::Block> block_;
};

} // namespace tensorloader::python
