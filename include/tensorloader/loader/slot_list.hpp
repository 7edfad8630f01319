// A list of slots that never allocates.
#pragma once

#include <tensorloader/loader/slot.hpp>

namespace tensorloader::detail {

/// It links its slots through their `next` members and does not own them, so a slot can be in only one list at a time.
class SlotList {
public:
    bool empty() const { return first_ == nullptr; }
    Slot& front() const { return *first_; }

    void push_front(Slot& slot) {
        if (empty()) last_ = &slot;
        slot.next = first_;
        first_ = &slot;
    }

    void push_back(Slot& slot) {
        slot.next = nullptr;
        if (empty())
            first_ = &slot;
        else
            last_->next = &slot;
        last_ = &slot;
    }

    Slot& pop_front() {
        Slot& slot = *first_;
        first_ = slot.next;
        return slot;
    }

private:
    Slot* first_ = nullptr;
    Slot* last_ = nullptr; ///< It means nothing while the list is empty.
};

} // namespace tensorloader::detail
