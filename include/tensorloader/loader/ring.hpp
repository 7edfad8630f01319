// Delivers slots in the order in which they were claimed, whichever thread fills them and whenever it finishes.
#pragma once

#include <tensorloader/loader/lease.hpp>

namespace tensorloader::detail {

/// The queue of the slots that have been claimed from a pool and not yet delivered. The ring does not know what fills
/// them. The caller of each member but `lock` and `pool` holds the lock.
class Ring {
public:
    Ring(Schema schema, Reuse reuse) : pool_(SlotPool::make(std::move(schema), reuse)) {}

    Lock lock() const { return lock_briefly(pool_->mutex); }
    SlotPool& pool() const { return *pool_; }

    /// Gives a free slot the next turn.
    Slot& claim() {
        Slot& slot = pool_->take_free();
        queue_.push_back(slot);
        return slot;
    }

    /// Says that a claimed slot has been filled, or has an error.
    void publish(Slot& slot) {
        if (slot.discarded) {
            pool_->put_back(slot);
            return;
        }
        slot.ready = true;
        if (&slot == &queue_.front()) pool_->to_consumers.notify_all();
    }

    /// Whether the slot whose turn it is can be delivered.
    bool has_ready() const { return !queue_.empty() && queue_.front().ready; }
    bool has_claimed() const { return !queue_.empty(); }
    const Slot& front() const { return queue_.front(); }

    /// Leases the ready slot, or throws its error. Either way its turn is over.
    Lease deliver() {
        Slot& slot = queue_.pop_front();
        if (!slot.error) return {pool_, slot};
        const std::exception_ptr error = slot.error;
        pool_->put_back(slot);
        std::rethrow_exception(error);
    }

    /// Cancels every turn. It does not wait for a slot that is being filled, which frees itself when it is published.
    /// If `errors` is given, the ready slots' errors are put there, so that the caller can destroy them without the
    /// lock.
    void discard(std::vector<std::exception_ptr>* errors = nullptr) {
        while (!queue_.empty()) {
            if (errors != nullptr && front().ready && front().error) errors->push_back(front().error);
            Slot& slot = queue_.pop_front();
            if (slot.ready)
                pool_->put_back(slot);
            else
                slot.discarded = true;
        }
    }

    /// Throws if waiting for a slot could never end.
    void require_unleased_slot() const {
        if (pool_->leased_count() == pool_->size())
            fail({"all ", pool_->size(),
                  " slots are held by batches, so no new one can be made. Drop a batch first, keep "
                  "batch.clone() in its place, or raise the option slots. A tensor that shares a batch holds its slot "
                  "too."});
    }

private:
    std::shared_ptr<SlotPool> pool_;
    SlotList queue_;
};

} // namespace tensorloader::detail
