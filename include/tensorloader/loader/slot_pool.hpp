// Owns a loader's slots, and knows which of them are free.
#pragma once

#include <tensorloader/core/system/fork_detector.hpp>
#include <tensorloader/loader/free_slots.hpp>
#include <tensorloader/loader/signal.hpp>

#include <forward_list>
#include <limits>
#include <memory>
#include <utility>

namespace tensorloader::detail {

/// Producers are the threads that fill slots, and consumers those that wait for batches. A waiting consumer may also
/// fill a slot itself. A slot is in one of three places: free here, in a Ring while it is filled and waits for its
/// turn, or leased to a consumer.
///
/// The loader and every Lease share the pool, so a batch can outlive its loader. That is also why the mutex and the
/// signals are here: a lease that ends needs them. `mutex` guards the pool and the Ring that uses it. Once other
/// threads can reach the pool, hold it when calling any member except `is_orphaned`.
class SlotPool {
public:
    static std::shared_ptr<SlotPool> make(Schema schema, Reuse reuse, int free_lists = 1) {
        // In a forked child the pool is leaked on purpose. Its condition variables still count the parent's waiting
        // threads, so destroying them would hang.
        const auto delete_unless_orphaned = [](SlotPool* pool) {
            if (!pool->is_orphaned()) delete pool;
        };
        return {new SlotPool(std::move(schema), reuse, free_lists), delete_unless_orphaned};
    }

    /// Adds a free slot with this memory. A slot without memory is taken only when no other is free, and whoever takes
    /// it gives it some.
    void add(std::unique_ptr<Buffers> buffers) {
        free_.reserve(size_ + 1);
        Slot& slot = slots_.emplace_front();
        slot.buffers = std::move(buffers);
        free_.add(slot);
        ++size_;
        ++free_count_;
    }

    int size() const { return size_; }
    int free_count() const { return free_count_; }
    int leased_count() const { return leased_count_; }
    /// The slots that are being filled, or are waiting for their turn.
    int in_ring_count() const { return size_ - free_count_ - leased_count_; }
    bool has_free() const { return free_count_ > 0; }

    /// There must be a free slot. FreeSlots says how threads are numbered.
    Slot& take_free(int thread = 0) {
        --free_count_;
        return free_.take(thread);
    }

    /// Makes a slot that is not leased free again, and wakes threads that may be waiting for one.
    __attribute__((noinline)) void put_back(Slot& slot) {
        slot.state.store(Slot::State::unready, std::memory_order_relaxed);
        slot.error = nullptr;
        if (closed_) slot.buffers = nullptr;
        free_.put_back(slot);
        ++free_count_;
        wake_producer_if_low();
        // A consumer that is waiting for a batch can make it itself, now that there is a slot for it.
        to_consumers.notify_all();
    }

    void wake_producer_if_low() {
        if (in_ring_count() <= wakes_producer_at) to_producers.notify_one();
    }

    /// Lease calls this when a slot gets its first lease.
    void begin_leasing() { ++leased_count_; }

    /// Lease calls this when a slot's last lease ends.
    void end_leasing(Slot& slot) {
        --leased_count_;
        put_back(slot);
    }

    /// Says that no slot will be taken or filled again. The memory of the free slots is released now, and that of each
    /// other slot when it is put back.
    void close() {
        closed_ = true;
        while (has_free()) take_free().buffers = nullptr;
    }

    /// Whether this is a forked child's copy of a pool that other threads of the parent were using. Those threads do
    /// not exist here, and one of them may have held the mutex, so it must never be locked.
    bool is_orphaned() const { return has_threads && fork_.forked(); }

    const Schema schema; ///< The fields of each slot's batch.
    std::mutex mutex;
    Signal to_producers;
    Signal to_consumers;
    bool has_threads = false; ///< Whether other threads use the pool. It is set before they start.
    /// A slot that becomes free wakes a producer only if no more than this many are in the ring.
    int wakes_producer_at = std::numeric_limits<int>::max();

private:
    SlotPool(Schema fields, Reuse reuse, int free_lists) : schema(std::move(fields)), free_(reuse, free_lists) {}

    std::forward_list<Slot> slots_; ///< All of them. This list never changes a slot's address.
    FreeSlots free_;
    int size_ = 0;
    int free_count_ = 0;
    int leased_count_ = 0;
    bool closed_ = false;
    ForkDetector fork_;
};

} // namespace tensorloader::detail
