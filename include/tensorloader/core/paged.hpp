// How a loader tells a dataset which of its samples to bring from the disk and which to let go, or asks where they lie.
#pragma once

#include <tensorloader/core/index.hpp>

#include <cstddef>

namespace tensorloader::detail {

enum class Advice {
    soon,  ///< The samples will be read soon, so start to bring them from the disk.
    done,  ///< The samples have been read, so their pages may go.
    locate ///< Nothing is to be done, but a compressed source tells the hint's listener which chunks hold the samples.
};

class Paged;

class ChunkListener {
public:
    /// `source` is a ChunkSource. `wanted` is as in a hint, for the fields of that source.
    virtual void add(const Paged& source, Index chunk, const char* wanted) = 0;

protected:
    ~ChunkListener() = default;
};

/// Advice about `count` samples from `first` on: at least one, and all in range.
struct PagingHint {
    Index first;
    Index count;
    Advice advice;
    const char* wanted = nullptr;      ///< For each field, whether the advice is about it. Null means all of them.
    ChunkListener* listener = nullptr; ///< `Advice::locate` has one.

    bool wants(std::size_t field) const { return wanted == nullptr || wanted[field] != 0; }

    /// The same advice about the same fields of other samples.
    PagingHint about(Index other_first, Index other_count) const {
        return {other_first, other_count, advice, wanted, listener};
    }

    /// The same advice about other fields of the same samples.
    PagingHint about_fields(const char* other_wanted) const { return {first, count, advice, other_wanted, listener}; }
};

/// Data whose samples may lie in a mapped or a compressed file.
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
    Index lag;           ///< Positions more than this before `first` are no longer being read.
    bool after_seek;     ///< Whether the global batch before this one was skipped, as it is after a restore.
    Index own_first = 0; ///< These two are this rank's part of the positions.
    Index own_end = 0;
};

} // namespace tensorloader::detail
