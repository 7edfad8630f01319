// The slots of a ring, and leases on them. Leases share the pool, so it may outlive the loader.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/loader/schedule.hpp>
#include <tensorloader/loader/signal.hpp>

#include <exception>
#include <forward_list>
#include <utility>

namespace tensorloader::detail {

struct Slot {
    std::unique_ptr<Buffers> buffers{};
    BatchInfo info{};
    std::exception_ptr error{};
    bool ready = false;     ///< Filled, or failed.
    bool discarded = false; ///< No longer wanted, though still being filled.
    std::atomic<int> leases{0};
    Slot* next = nullptr; ///< In the list that the slot is in.
};

/// A list that is threaded through its slots, so it never allocates.
class SlotList {
public:
    bool empty() const { return first_ == nullptr; }
    Slot& front() const { return *first_; }

    void push_front(Slot& slot) {
        if (empty()) last_ = &slot;
        slot.next = std::exchange(first_, &slot);
    }
    void push_back(Slot& slot) {
        slot.next = nullptr;
        (empty() ? first_ : last_->next) = &slot;
        last_ = &slot;
    }
    Slot& pop_front() { return *std::exchange(first_, first_->next); }

private:
    Slot *first_ = nullptr, *last_ = nullptr;
};

/// `mutex` guards the pool and the ring that stands on it. The caller of each member holds it.
class SlotPool {
public:
    static std::shared_ptr<SlotPool> make(Schema schema, Reuse reuse) {
        // In a forked child, the condition variables count sleepers that do not exist, and destroying them would hang.
        return {new SlotPool(std::move(schema), reuse), [](SlotPool* pool) {
                    if (!pool->is_orphaned()) delete pool;
                }};
    }

    void add(std::unique_ptr<Buffers> buffers) {
        slots_.emplace_front().buffers = std::move(buffers);
        free_.push_back(slots_.front());
        ++size_, ++free_count_;
    }

    int size() const { return size_; }
    bool has_free() const { return !free_.empty(); }
    int free_count() const { return free_count_; }
    Slot& take_free() { return --free_count_, free_.pop_front(); }

    __attribute__((noinline)) void put_back(Slot& slot) {
        slot.ready = slot.discarded = false;
        slot.error = nullptr;
        if (closed_) slot.buffers = nullptr;
        ++free_count_;
        if (reuse_ == Reuse::newest)
            free_.push_front(slot);
        else
            free_.push_back(slot);
        const int ahead = size_ - free_count_ - leased;
        if (!is_watched || ahead < 2 || free_count_ > 3) to_producers.notify_one();
        to_consumers.notify_all();
    }

    /// Nothing more will be filled: frees each slot's memory as soon as it is not leased.
    void close() {
        closed_ = true;
        while (has_free()) take_free().buffers = nullptr;
    }

    /// Whether this is a forked child's copy of a pool that threads of the parent were using.
    bool is_orphaned() const { return has_threads && fork_.forked(); }

    const Schema schema;
    std::mutex mutex;
    Signal to_producers, to_consumers;
    int leased = 0;
    bool is_watched = false;  ///< A producer will soon look for free slots by itself, so only a shortage need wake one.
    bool has_threads = false; ///< Set before they start.

private:
    SlotPool(Schema fields, Reuse reuse) : schema(std::move(fields)), reuse_(reuse) {}

    Reuse reuse_;
    std::forward_list<Slot> slots_;
    int size_ = 0, free_count_ = 0;
    SlotList free_;
    bool closed_ = false;
    ForkDetector fork_;
};

/// The use of one slot. The slot is refilled only after its last lease ends.
class Lease {
public:
    Lease() = default;
    /// The caller holds the pool's mutex.
    Lease(std::shared_ptr<SlotPool> pool, Slot& slot) : pool_(std::move(pool)), slot_(&slot) {
        ++pool_->leased;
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

    /// A lease on buffers that belong to no ring.
    static Lease standalone(const Schema& schema, std::unique_ptr<Buffers> buffers, const BatchInfo& share) {
        const std::shared_ptr<SlotPool> pool = SlotPool::make(schema, Reuse::newest);
        pool->add(std::move(buffers));
        Slot& slot = pool->take_free();
        slot.info = share;
        return {pool, slot};
    }

    /// One more on the same slot.
    Lease second_lease() const {
        Lease twin;
        twin.pool_ = pool_, twin.slot_ = slot_;
        ++slot_->leases;
        return twin;
    }

    explicit operator bool() const { return pool_ != nullptr; }
    const Schema& schema() const { return pool_->schema; }
    const BatchInfo& info() const { return slot_->info; }
    Buffers& buffers() const { return *slot_->buffers; }

private:
    __attribute__((noinline)) void release() noexcept {
        if (--slot_->leases > 0 || pool_->is_orphaned()) return;
        slot_->buffers->take_back();
        const Lock lock = lock_briefly(pool_->mutex);
        --pool_->leased;
        pool_->put_back(*slot_);
    }

    std::shared_ptr<SlotPool> pool_;
    Slot* slot_ = nullptr;
};

} // namespace tensorloader::detail
