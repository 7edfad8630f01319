// Lays the parts of a slot out in one allocation.
#pragma once

#include <tensorloader/core/schema.hpp>

namespace tensorloader::detail {

/// Each part starts on a cache line, after the parts that were added before it.
class Carver {
public:
    /// Returns the part's offset.
    Index add(Index rows, Index row_bytes) {
        if (row_bytes != 0 && rows > (max_bytes - bytes_) / row_bytes)
            fail({"a batch of ", rows, " rows is over the limit of 64 GiB. Use a smaller batch_size."});
        const Index offset = bytes_;
        bytes_ += round_up(rows * row_bytes, cache_line);
        return offset;
    }

    Index bytes() const { return bytes_; }

private:
    Index bytes_ = 0;
};

} // namespace tensorloader::detail
