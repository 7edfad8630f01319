// Prefetches sequences of any lengths, a steady distance ahead of the code that reads them.
#pragma once

#include <tensorloader/arch/cpu/prefetch.hpp>
#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/dataset/sequence.hpp>

#include <cstddef>
#include <span>

namespace tensorloader::detail::cpu {

/// It goes through the rows as if they lay end to end. The reader moves it on by as much as it reads itself.
class ReadAhead {
public:
    /// It fetches nothing.
    ReadAhead() = default;

    ReadAhead(std::span<const Sequence> rows, Index entry_bytes) : rows_(rows), entry_bytes_(entry_bytes) {
        advance(distance);
    }

    TENSORLOADER_INLINE void advance_one_line() {
        while (offset_ >= row_bytes_) {
            if (rows_.empty()) return;
            row_ = rows_[0].data;
            row_bytes_ = rows_[0].length * entry_bytes_;
            offset_ = 0;
            rows_ = rows_.subspan(1);
            // A row that does not start on a cache line may end on one more than its size suggests.
            if (row_bytes_ > 0) __builtin_prefetch(row_ + row_bytes_ - 1);
        }
        __builtin_prefetch(row_ + offset_);
        offset_ += cache_line;
    }

    void advance(Index bytes) {
        for (Index done = 0; done < bytes; done += cache_line) advance_one_line();
    }

private:
    static constexpr Index distance = 2 * bytes_ahead;

    std::span<const Sequence> rows_; ///< Those that it has not begun.
    Index entry_bytes_ = 0;
    const std::byte* row_ = nullptr;
    Index row_bytes_ = 0;
    Index offset_ = 0;
};

} // namespace tensorloader::detail::cpu
