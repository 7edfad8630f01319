// The caller's hold on a slot.
#pragma once

#include <tensorloader/loader/slot_pool.hpp>

namespace tensorloader::detail {

/// The use of one slot. The slot is refilled only after its last lease ends.
class Lease {
public:
    /// Holds nothing, like a lease that was moved from.
    Lease() = default;

    /// The first lease on a slot that has left the pool's free list. The caller holds the pool's mutex.
    Lease(std::shared_ptr<SlotPool> pool, Slot& slot) : pool_(std::move(pool)), slot_(&slot) {
        pool_->begin_leasing();
        slot.leases.store(1, std::memory_order_relaxed);
    }

    Lease(Lease&& other) noexcept = default;
    Lease& operator=(Lease other) noexcept {
        std::swap(pool_, other.pool_);
        std::swap(slot_, other.slot_);
        return *this;
    }
    ~Lease() {
        if (pool_) release();
    }

    /// A lease on a copy of this batch. Those buffers belong to no loader, so they get a pool of their own.
    Lease with_copy(std::unique_ptr<Buffers> copy) const {
        const std::shared_ptr<SlotPool> pool = SlotPool::make(schema(), Reuse::newest);
        pool->add(std::move(copy));
        Slot& slot = pool->take_free();
        slot.info = info();
        slot.rejected = rejected();
        return {pool, slot};
    }

    /// Returns a second lease on this slot, which stays held until both end.
    Lease second_lease() const {
        Lease second;
        second.pool_ = pool_;
        second.slot_ = slot_;
        ++slot_->leases;
        return second;
    }

    explicit operator bool() const { return pool_ != nullptr; }
    const Schema& schema() const { return pool_->schema; }
    const BatchInfo& info() const { return slot_->info; }
    const std::vector<Rejection>& rejected() const { return slot_->rejected; }
    Buffers& buffers() const { return *slot_->buffers; }

private:
    __attribute__((noinline)) void release() noexcept {
        // Only the holder of a lease can add one, so the only lease need not be counted down.
        const bool was_last = slot_->leases == 1 || slot_->leases.fetch_sub(1) == 1;
        if (!was_last || pool_->is_orphaned()) return;
        slot_->buffers->take_back();
        const Lock lock = lock_briefly(pool_->mutex);
        pool_->end_leasing(*slot_);
    }

    std::shared_ptr<SlotPool> pool_;
    Slot* slot_ = nullptr;
};

} // namespace tensorloader::detail
