// A queue of slots that never allocates once it has room.
#pragma once

#include <tensorloader/loader/slot.hpp>

#include <bit>
#include <cstddef>
#include <vector>

namespace tensorloader::detail {

/// It keeps the slots' addresses in a circle. Moving a slot between queues does not touch the slot, whose memory may be
/// in another core's cache.
class SlotQueue {
public:
    /// Makes room for this many slots in all. No more may ever be pushed.
    void reserve(std::size_t slots) {
        if (slots <= circle_.size()) return;
        std::vector<Slot*> larger(std::bit_ceil(slots));
        for (std::size_t i = 0; i < size_; ++i) larger[i] = circle_[place_of(i)];
        circle_.swap(larger);
        first_ = 0;
    }

    bool empty() const { return size_ == 0; }
    std::size_t size() const { return size_; }
    Slot& operator[](std::size_t i) const { return *circle_[place_of(i)]; }
    Slot& front() const { return *circle_[first_]; }

    void push_front(Slot& slot) {
        first_ = place_of(circle_.size() - 1);
        circle_[first_] = &slot;
        ++size_;
    }

    void push_back(Slot& slot) {
        circle_[place_of(size_)] = &slot;
        ++size_;
    }

    Slot& pop_front() {
        Slot& slot = front();
        first_ = place_of(1);
        --size_;
        return slot;
    }

    Slot& pop_back() {
        --size_;
        return *circle_[place_of(size_)];
    }

private:
    /// The circle's size is a power of two.
    std::size_t place_of(std::size_t i) const { return (first_ + i) & (circle_.size() - 1); }

    std::vector<Slot*> circle_;
    std::size_t first_ = 0;
    std::size_t size_ = 0;
};

} // namespace tensorloader::detail
