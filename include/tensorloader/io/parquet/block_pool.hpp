// Lets Arrow work in memory that a cache has lent.
#pragma once

#include <tensorloader/core/index.hpp>

#include <arrow/memory_pool.h>
#include <arrow/status.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <span>
#include <string>

namespace tensorloader::detail::table {

/// Arrow's own pool keeps tens of megabytes for each thread, beyond any cache's limit, and the system's has the pages
/// of each row group cleared anew. This one cuts up one block, and asks the system only for what does not fit. One
/// thread uses it, and it must outlive all that was allocated from it.
class BlockPool final : public arrow::MemoryPool {
public:
    explicit BlockPool(std::span<std::byte> block) {
        void* first = block.data();
        std::size_t size = block.size();
        if (std::align(cache_line, 0, first, size) == nullptr) return;
        start_ = static_cast<std::uint8_t*>(first);
        size_ = static_cast<Index>(size);
    }

    arrow::Status Allocate(std::int64_t size, std::int64_t alignment, std::uint8_t** result) override {
        if (size <= 0 || size > size_ || alignment > cache_line) return system().Allocate(size, alignment, result);
        const Index rounded = round_up(size, cache_line);
        // It takes the first gap that is large enough. There are only a few buffers for each column.
        Index gap = 0;
        for (const auto& [start, end] : used_) {
            if (start - gap >= rounded) break;
            gap = end;
        }
        if (size_ - gap < rounded) return system().Allocate(size, alignment, result);
        used_[gap] = gap + rounded;
        *result = start_ + gap;
        return arrow::Status::OK();
    }

    arrow::Status Reallocate(std::int64_t old_size, std::int64_t size, std::int64_t alignment,
                             std::uint8_t** buffer) override {
        if (owns(*buffer) && size > 0 && size <= size_) {
            const auto own = used_.find(*buffer - start_);
            const Index limit = std::next(own) == used_.end() ? size_ : std::next(own)->first;
            const Index end = own->first + round_up(size, cache_line);
            if (end <= limit) {
                own->second = end;
                return arrow::Status::OK();
            }
        }
        std::uint8_t* moved = nullptr;
        arrow::Status status = Allocate(size, alignment, &moved);
        if (!status.ok()) return status;
        std::copy_n(*buffer, std::min(old_size, size), moved);
        Free(*buffer, old_size, alignment);
        *buffer = moved;
        return status;
    }

    void Free(std::uint8_t* buffer, std::int64_t size, std::int64_t alignment) override {
        if (owns(buffer))
            used_.erase(buffer - start_);
        else
            system().Free(buffer, size, alignment);
    }

    // Nothing asks this pool for its statistics, so it keeps none.
    std::int64_t bytes_allocated() const override { return 0; }
    std::int64_t total_bytes_allocated() const override { return 0; }
    std::int64_t num_allocations() const override { return 0; }
    std::string backend_name() const override { return "tensorloader"; }

private:
    static arrow::MemoryPool& system() { return *arrow::system_memory_pool(); }

    bool owns(const std::uint8_t* buffer) const {
        return reinterpret_cast<std::uintptr_t>(buffer) - reinterpret_cast<std::uintptr_t>(start_) <
               static_cast<std::uintptr_t>(size_);
    }

    std::uint8_t* start_ = nullptr;
    Index size_ = 0;
    std::map<Index, Index> used_; ///< Where each buffer in the block starts, and where it ends.
};

} // namespace tensorloader::detail::table
