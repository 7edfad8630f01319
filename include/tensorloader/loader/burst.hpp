// Consecutive batches that one thread claims and makes at once.
#pragma once

#include <tensorloader/loader/batch_maker.hpp>
#include <tensorloader/loader/ring.hpp>

#include <algorithm>
#include <exception>
#include <span>
#include <utility>

namespace tensorloader::detail {

/// Each batch has a slot of its own, and can be delivered as soon as it is made, because a user's dataset may be slow
/// over the next. Batches that are gathered from memory are published together instead, which is cheaper.
class Burst {
public:
    /// Claims the slots. The caller holds the ring's lock, and must go on to call `fill`.
    Burst(Ring& ring, const BatchMaker& maker, int batches, int thread)
        : ring_(ring), maker_(maker), slots_(slot_room_, batches) {
        for (Slot*& slot : slots_) slot = &ring_.claim(thread);
    }
    Burst(const Burst&) = delete;
    Burst& operator=(const Burst&) = delete;

    /// Makes and publishes the batches from `start` on. The caller does not hold the lock. The last two arguments are
    /// for the advice on paging.
    void fill(const AnyOrder& order, Position start, Index most_ahead, bool follows_seek) {
        for (const Slot* slot : slots_) slot->prefetch_to_fill();
        Position at = start;
        for (Slot* slot : slots_) {
            maker_.schedule().describe_batch(at, order, slot->info);
            at = slot->info.next;
        }
        Index index_room[BatchMaker::most_burst_rows];
        std::span<Index> indices = maker_.indices_of_burst(slots_, order, index_room);

        const bool publishes_together = slots_.size() > 1 && maker_.reads_only_memory();
        at = start;
        for (Slot*& slot : slots_) {
            const BatchInfo info = slot->info; // The slot is not ours once it is published.
            const bool is_first = at == start;
            std::exception_ptr error;
            try {
                if (slot->state != Slot::State::discarded) {
                    maker_.advise_paging(order, at, info, most_ahead, follows_seek && is_first);
                    maker_.make(*slot, order, indices, is_first);
                    count(*slot);
                }
            } catch (...) {
                error = std::current_exception();
            }
            if (error || !publishes_together) publish(*std::exchange(slot, nullptr), error);
            if (!indices.empty()) indices = indices.subspan(info.valid);
            at = info.next;
        }
        if (!publishes_together) return;
        const Lock lock = ring_.lock();
        for (Slot* slot : slots_)
            if (slot != nullptr) ring_.publish(*slot);
    }

    /// Whether no batch has failed or was discarded.
    bool is_whole() const { return made_ == slots_.size(); }
    /// The most that the variable fields of one batch took.
    Index most_variable_bytes() const { return most_variable_bytes_; }

private:
    void count(const Slot& slot) {
        ++made_;
        // Reading the pool takes its cache lines from the caller, so that is done only if it must be.
        if (slot.buffers->sequences.empty()) return;
        const Index bytes = slot.buffers->variable_bytes(ring_.pool().schema, slot.info.size);
        most_variable_bytes_ = std::max(most_variable_bytes_, bytes);
    }

    /// The caller gets an error at its batch's turn. A discarded batch has none, so its error stays in `error`, to be
    /// destroyed after the lock has ended.
    void publish(Slot& slot, std::exception_ptr& error) {
        if (!error) {
            ring_.publish_without_lock(slot);
            return;
        }
        const Lock lock = ring_.lock();
        if (slot.state != Slot::State::discarded) std::swap(slot.error, error);
        ring_.publish(slot);
    }

    Ring& ring_;
    const BatchMaker& maker_;
    Slot* slot_room_[BatchMaker::most_burst_batches];
    std::span<Slot*> slots_; ///< One that is published by itself becomes null here.
    std::size_t made_ = 0;
    Index most_variable_bytes_ = 0;
};

} // namespace tensorloader::detail
