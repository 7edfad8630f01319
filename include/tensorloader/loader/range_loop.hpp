// What a loader needs to know of a range-for, to tell when that is over.
#pragma once

#include <tensorloader/core/index.hpp>

namespace tensorloader::detail {

/// The loader's state when a range-for began. The loop ends when either of these has changed.
struct RangeLoop {
    Index epoch = 0;
    Index seeks = 0; ///< How often the position has been set, as by `set_epoch`, `rewind` or `restore`.
};

} // namespace tensorloader::detail
