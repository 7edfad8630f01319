// A queue of rows that never allocates after it is made.
#pragma once

#include <tensorloader/core/index.hpp>

#include <vector>

namespace tensorloader::detail {

/// A circular buffer. Its user sees to it that it never holds more than `capacity`, and takes nothing from an empty
/// one.
class RowQueue {
public:
    explicit RowQueue(Index capacity) : rows_(capacity) {}

    Index size() const { return size_; }
    Index back() const { return rows_[place(size_ - 1)]; }

    void push_back(Index row) {
        rows_[place(size_)] = row;
        ++size_;
    }

    Index pop_back() {
        const Index row = back();
        --size_;
        return row;
    }

    Index pop_front() {
        const Index row = rows_[front_];
        front_ = place(1);
        --size_;
        return row;
    }

private:
    Index place(Index after_front) const {
        const Index unwrapped = front_ + after_front;
        return unwrapped < std::ssize(rows_) ? unwrapped : unwrapped - std::ssize(rows_);
    }

    std::vector<Index> rows_;
    Index front_ = 0;
    Index size_ = 0;
};

} // namespace tensorloader::detail
