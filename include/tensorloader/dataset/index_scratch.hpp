// Room for the lists of indices that a dataset makes when it reads from the datasets that it wraps.
#pragma once

#include <tensorloader/core/index.hpp>

#include <cstddef>
#include <span>
#include <vector>

namespace tensorloader::detail {

/// A stack of lists. It is kept between batches, so it allocates only when the stack gets deeper than it has been.
class IndexScratch {
public:
    /// Borrows the next list of the stack until it is destroyed.
    class List {
    public:
        List(IndexScratch& owner, std::size_t size) : owner_(owner) {
            if (owner.depth_ == owner.lists_.size()) owner.lists_.emplace_back();
            std::vector<Index>& list = owner.lists_[owner.depth_];
            // Room for a whole batch spares a later, longer list another allocation.
            if (list.size() < size) list = std::vector<Index>(size > owner.batch_size_ ? size : owner.batch_size_);
            values = {list.data(), size};
            ++owner.depth_;
        }
        List(const List&) = delete;
        List& operator=(const List&) = delete;
        ~List() { --owner_.depth_; }

        std::span<Index> values;

    private:
        IndexScratch& owner_;
    };

    explicit IndexScratch(Index batch_size) : batch_size_(static_cast<std::size_t>(batch_size)) {}

private:
    std::vector<std::vector<Index>> lists_;
    std::size_t batch_size_;
    std::size_t depth_ = 0; ///< The lists that are borrowed now.
};

} // namespace tensorloader::detail
