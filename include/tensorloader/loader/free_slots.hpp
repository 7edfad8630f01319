// The slots that are free, and which of them a thread fills next.
#pragma once

#include <tensorloader/loader/slot_queue.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace tensorloader::detail {

/// A slot's memory is in the cache of the core that filled it last, and moving it to another core can take longer than
/// making the batch. So each thread has a list of the slots that it filled last, and takes from that if it can. The
/// callers of a loader together are thread 0, and its workers are the threads from 1 on.
class FreeSlots {
public:
    /// If there are fewer lists than threads, they share. One list keeps the fewest slots in use.
    FreeSlots(Reuse reuse, int lists) : reuse_(reuse), own_(std::min(lists, most_lists)) {}

    /// Makes room for this many slots in all, so that nothing else here allocates.
    void reserve(std::size_t slots) {
        without_memory_.reserve(slots);
        shared_.reserve(slots);
        for (SlotQueue& list : own_) list.reserve(slots);
    }

    /// Adds a slot that has never been filled.
    void add(Slot& slot) {
        if (slot.buffers)
            shared_.push_back(slot);
        else
            without_memory_.push_back(slot);
    }

    void put_back(Slot& slot) {
        if (reuse_ == Reuse::newest)
            own_[slot.free_list].push_front(slot);
        else
            shared_.push_back(slot);
    }

    /// There must be a free slot. One without memory is taken only when no other is free.
    Slot& take(int thread) {
        const int list = thread % static_cast<int>(own_.size());
        if (!own_[list].empty()) return own_[list].pop_front();
        Slot& slot = take_from_others();
        slot.free_list = list;
        return slot;
    }

private:
    /// Each list has room for all slots, so they are kept few.
    static constexpr int most_lists = 64;

    Slot& take_from_others() {
        if (!shared_.empty()) return shared_.pop_front();
        // The slot at the back of the longest list is the least likely to be wanted, or to be in a cache.
        SlotQueue* longest = &own_.front();
        for (SlotQueue& list : own_)
            if (list.size() > longest->size()) longest = &list;
        return longest->empty() ? without_memory_.pop_front() : longest->pop_back();
    }

    Reuse reuse_;
    std::vector<SlotQueue> own_; ///< In each, the slot that was freed last is at the front.
    SlotQueue shared_;           ///< Those that belong to no thread. The next to be filled is at the front.
    SlotQueue without_memory_;
};

} // namespace tensorloader::detail
