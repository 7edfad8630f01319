// Where in the order a batch lies.
#pragma once

#include <tensorloader/core/index.hpp>

namespace tensorloader::detail {

/// A place in the endless sequence of epochs, counted in samples over all ranks.
struct Position {
    Index epoch = 0;
    Index offset = 0; ///< From the start of the epoch's order.

    bool operator==(const Position&) const = default;
};

/// One rank's batch. The batches of all ranks, joined, are a global batch.
struct BatchInfo {
    Index epoch = 0;
    Index first = 0;     ///< The offset of its first sample in the epoch's order.
    Index valid = 0;     ///< Its samples.
    Index size = 0;      ///< Its rows, with padding.
    Position next{};     ///< Where the next global batch starts.
    Index first_row = 0; ///< The row of the global batch at which it starts.
};

} // namespace tensorloader::detail
