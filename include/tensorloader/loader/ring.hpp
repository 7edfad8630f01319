// Delivers slots in the order in which they were claimed, whichever thread fills them and whenever it finishes.
#pragma once

#include <tensorloader/loader/lease.hpp>

namespace tensorloader::detail {

/// The queue of the slots that have been claimed from a pool and not yet delivered. The ring does not know what fills
/// them. The caller of each member but `lock`, `pool` and `publish_without_lock` holds the lock.
class Ring {
public:
    Ring(Schema schema, Reuse reuse, int free_lists = 1)
        : pool_(SlotPool::make(std::move(schema), reuse, free_lists)) {}

    Lock lock() const { return lock_briefly(pool_->mutex); }
    SlotPool& pool() const { return *pool_; }

    /// Adds a free slot to the pool.
    void add(std::unique_ptr<Buffers> buffers) {
        queue_.reserve(pool_->size() + 1);
        pool_->add(std::move(buffers));
    }

    /// Gives a free slot the next turn.
    Slot& claim(int thread = 0) {
        Slot& slot = pool_->take_free(thread);
        // A consumer that has begun to wait had no slot to ask about.
        if (queue_.empty()) pool_->to_consumers.notify_all();
        queue_.push_back(slot);
        return slot;
    }

    /// Says that a claimed slot has been filled, or has an error.
    void publish(Slot& slot) {
        // The lock keeps out all others who might change this slot's state, so no atomic exchange is needed.
        const Slot::State before = slot.state.load(std::memory_order_relaxed);
        slot.state.store(Slot::State::ready, std::memory_order_relaxed);
        follow_up(slot, before);
    }

    /// The same for a slot without an error, from a thread that does not hold the lock. It takes that only if it must.
    void publish_without_lock(Slot& slot) {
        const Slot::State before = slot.state.exchange(Slot::State::ready);
        if (before == Slot::State::unready) return;
        const Lock held = lock();
        follow_up(slot, before);
    }

    /// Whether the slot whose turn it is can be delivered.
    bool has_ready() const { return !queue_.empty() && queue_.front().state == Slot::State::ready; }
    bool has_claimed() const { return !queue_.empty(); }
    /// The slots that are waiting for their turn, which leaves out discarded ones that are still being filled.
    int claimed_count() const { return static_cast<int>(queue_.size()); }
    const Slot& front() const { return queue_.front(); }

    /// A consumer calls this before it waits, so that it is woken when the next slot is ready. It returns false if that
    /// slot has just become so, and there is nothing to wait for.
    bool ask_to_be_woken() {
        if (queue_.empty()) return true;
        Slot::State found = Slot::State::unready;
        queue_.front().state.compare_exchange_strong(found, Slot::State::awaited);
        return found != Slot::State::ready;
    }

    /// Leases the ready slot, or throws its error. Either way its turn is over.
    Lease deliver() {
        Slot& slot = queue_.pop_front();
        // Another core has written the slots that follow, and fetching one takes longer than a small batch's delivery.
        constexpr std::size_t fetched_ahead = 6;
        if (queue_.size() > fetched_ahead) queue_[fetched_ahead].prefetch();
        // Other consumers that were waiting for this slot must now ask about the next.
        pool_->to_consumers.notify_all();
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
            if (errors != nullptr && has_ready() && front().error) errors->push_back(front().error);
            Slot& slot = queue_.pop_front();
            if (slot.state.exchange(Slot::State::discarded) == Slot::State::ready) pool_->put_back(slot);
        }
    }

    /// Throws if the caller holds as many slots as it may, which are all but the `spare` ones.
    void require_unleased_slot(int spare = 0) const {
        if (pool_->leased_count() >= pool_->size() - spare)
            fail({"all ", pool_->size() - spare,
                  " slots are held by batches, so no new one can be made. Drop a batch first, keep "
                  "batch.clone() in its place, or raise the option slots. A tensor that shares a batch holds its slot "
                  "too."});
    }

private:
    void follow_up(Slot& slot, Slot::State before_publishing) {
        if (before_publishing == Slot::State::discarded) pool_->put_back(slot);
        if (before_publishing == Slot::State::awaited) pool_->to_consumers.notify_all();
    }

    std::shared_ptr<SlotPool> pool_;
    SlotQueue queue_;
};

} // namespace tensorloader::detail
