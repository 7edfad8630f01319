// How an order tells a dataset which of its samples to bring from the disk, and which to let go.
#pragma once

#include <tensorloader/core/index.hpp>

#include <cstddef>

namespace tensorloader::detail {

enum class Advice {
    soon, ///< The samples will be read soon, so start to bring them from the disk.
    done  ///< The samples have been read, so their pages may go.
};

/// Advice about `count` samples from `first` on: at least one, and all in range.
struct PagingHint {
    Index first;
    Index count;
    Advice advice;
    const char* wanted = nullptr; ///< For each field, whether the advice is about it. Null means all of them.

    bool wants(std::size_t field) const { return wanted == nullptr || wanted[field] != 0; }

    /// The same advice about the same fields of other samples.
    PagingHint about(Index other_first, Index other_count) const { return {other_first, other_count, advice, wanted}; }
};

/// Data whose samples may lie in a mapped file.
class Paged {
public:
    /// It changes no byte that is read.
    virtual void advise(const PagingHint& /*hint*/) const {}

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
