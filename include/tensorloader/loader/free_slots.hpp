// The slots that are free, and which of them a thread fills next.
#pragma once

#include <tensorloader/loader/slot_queue.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace tensorloader::detail {

/// A slot's memory is in the cache of the core that filled it last, and moving it to another core can take longer than
/// making the batch. So each filler has a list of the slots that it filled last, and takes from that if it can. The
/// callers of a loader together are filler 0, and its workers are the fillers from 1 on.
class FreeSlots {
public:
    FreeSlots(Reuse reuse, int fillers) : reuse_(reuse), own_(std::min(fillers, most_lists)) {}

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
            own_[slot.filler].push_front(slot);
        else
            shared_.push_back(slot);
    }

    /// Once this many slots have been filled, a filler takes another's rather than a new one. That bounds the memory.
    void limit_spread(int slots) { most_used_ = slots; }

    /// There must be a free slot. One without memory is taken only when no other is free.
    Slot& take(int filler) {
        const int list = filler % most_lists;
        if (!own_[list].empty()) return own_[list].pop_front();
        Slot& slot = take_from_others();
        slot.filler = list;
        return slot;
    }

private:
    /// Fillers beyond this many share lists, because each list has room for all slots.
    static constexpr int most_lists = 64;

    Slot& take_from_others() {
        // The slot at the back of the longest list is the least likely to be wanted, or to be in a cache.
        SlotQueue* longest = &own_.front();
        for (SlotQueue& list : own_)
            if (list.size() > longest->size()) longest = &list;
        const bool may_spread = !shared_.empty() && used_ < most_used_;
        if (!longest->empty() && !may_spread) return longest->pop_back();
        ++used_;
        return shared_.empty() ? without_memory_.pop_front() : shared_.pop_front();
    }

    Reuse reuse_;
    std::vector<SlotQueue> own_; ///< In each, the slot that was freed last is at the front.
    SlotQueue shared_;           ///< Those that belong to no filler. The next to be filled is at the front.
    SlotQueue without_memory_;
    Index used_ = 0; ///< The slots that were taken from those two.
    Index most_used_ = 0;
};

} // namespace tensorloader::detail
