// How an order tells a dataset which of its samples to bring from the disk, and which to let go.
#pragma once

#include <tensorloader/core/index.hpp>

namespace tensorloader::detail {

enum class Advice {
    soon, ///< The samples will be read soon, so start to bring them from the disk.
    done  ///< The samples have been read, so their pages may go.
};

/// Data whose samples may lie in a mapped file.
class Paged {
public:
    /// A hint about `count` samples from `first` on: at least one, and all in range. It changes no byte that is read.
    virtual void advise(Index /*first*/, Index /*count*/, Advice /*advice*/) const {}

protected:
    ~Paged() = default;
};

/// How far the reading of an epoch has come: the positions of the global batch that is about to be read.
struct Progress {
    Index first;
    Index end;
    Index lag;       ///< Positions more than this before `first` are no longer being read.
    bool after_seek; ///< Whether the global batch before this one was skipped, as it is after a restore.
};

} // namespace tensorloader::detail
