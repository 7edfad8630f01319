// The option that puts samples of like length in a batch.
#pragma once

#include <tensorloader/core/index.hpp>

#include <string>

namespace tensorloader {

/// Sorts each window of the sampler's order by length, cuts it into batches and shuffles those. The order of the
/// members is part of the interface: new ones go last.
struct ByLength {
    std::string field{}; ///< A variable field. Its lengths count after `truncate`.
    /// The most entries in a batch, counted as its rows times its longest after `pad`'s rounding. 0 sets no limit.
    Index budget = 0;
    Index window = 65536; ///< The positions that are sorted together.

    bool operator==(const ByLength&) const = default;
};

} // namespace tensorloader
