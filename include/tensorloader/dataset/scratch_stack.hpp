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
        if (depth_ == blocks_.size() || blocks_[depth_].size() < bytes) grow(depth_, bytes);
        ++depth_;
        return blocks_[depth_ - 1].data();
    }

    void pop() { --depth_; }

    /// The blocks that are borrowed now.
    std::size_t depth() const { return depth_; }

    /// Returns the block that was pushed at that depth, with room for `bytes`. What it held may be lost.
    std::byte* enlarge(std::size_t depth, std::size_t bytes) {
        if (blocks_[depth].size() < bytes) grow(depth, bytes);
        return blocks_[depth].data();
    }

    /// For what must last until the batch is made, and so cannot be on the stack.
    SequenceArena sequences;

private:
    TENSORLOADER_COLD void grow(std::size_t depth, std::size_t bytes) {
        if (depth == blocks_.size()) blocks_.emplace_back();
        // Even a block of no bytes has an address, because null stands for a field that is not wanted.
        blocks_[depth] = std::vector<std::byte>(bytes + 1);
    }

    std::vector<std::vector<std::byte>> blocks_;
    std::size_t batch_size_;
    std::size_t depth_ = 0;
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

/// A block on the stack whose size is not known when it is borrowed.
class BorrowedBlock {
public:
    explicit BorrowedBlock(ScratchStack& stack) : stack_(stack), depth_(stack.depth()) { stack.push(0); }
    BorrowedBlock(const BorrowedBlock&) = delete;
    BorrowedBlock& operator=(const BorrowedBlock&) = delete;
    ~BorrowedBlock() { stack_.pop(); }

    /// What it held may be lost.
    std::byte* reserve(Index bytes) const { return stack_.enlarge(depth_, static_cast<std::size_t>(bytes)); }

private:
    ScratchStack& stack_;
    std::size_t depth_;
};

} // namespace tensorloader::detail
