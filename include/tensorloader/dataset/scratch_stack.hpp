// Room for what a dataset or a kernel needs only while it works on one batch.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/dataset/sequence_arena.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace tensorloader::detail {

/// A stack of blocks of memory. It is kept between batches, so it allocates only when the stack gets deeper or a block
/// gets larger than it has been.
class ScratchStack {
public:
    explicit ScratchStack(Index batch_size) : batch_size_(static_cast<std::size_t>(batch_size)) {}

    std::size_t batch_size() const { return batch_size_; }

    /// Returns the next block, which is aligned for every type of element.
    std::byte* push(std::size_t bytes) {
        if (depth_ == blocks_.size() || blocks_[depth_].size() < bytes) grow(bytes);
        ++depth_;
        return blocks_[depth_ - 1].data();
    }

    void pop() { --depth_; }

    /// For what must last until the batch is made, and so cannot be on the stack.
    SequenceArena sequences;

private:
    TENSORLOADER_COLD void grow(std::size_t bytes) {
        if (depth_ == blocks_.size()) blocks_.emplace_back();
        // Even a block of no bytes has an address, because null stands for a field that is not wanted.
        blocks_[depth_] = std::vector<std::byte>(bytes + 1);
    }

    std::vector<std::vector<std::byte>> blocks_;
    std::size_t batch_size_;
    std::size_t depth_ = 0; ///< The blocks that are borrowed now.
};

/// A list of plain values on the stack, which is given back when this is destroyed. It starts with old contents.
template <class T> class Borrowed {
public:
    /// Room for a whole batch spares a later, longer list another allocation.
    Borrowed(ScratchStack& stack, std::size_t size)
        : values(reinterpret_cast<T*>(stack.push(std::max(size, stack.batch_size()) * sizeof(T))), size),
          stack_(stack) {}
    Borrowed(const Borrowed&) = delete;
    Borrowed& operator=(const Borrowed&) = delete;
    ~Borrowed() { stack_.pop(); }

    const std::span<T> values;

private:
    ScratchStack& stack_;
};

} // namespace tensorloader::detail
