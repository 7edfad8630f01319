// What the two ways of packing sequences have in common. Users' seeds depend on both.
#pragma once

#include <tensorloader/core/index.hpp>

#include <cstddef>
#include <span>

namespace tensorloader::detail {

/// Some consecutive entries of one sample, which are not none.
struct SequencePiece {
    Index sample;
    Index first;
    Index length;
    bool ends_sample; ///< If it is true, the sample had no more entries when it was packed.
};

/// Says which pieces each row has. It knows only the samples' lengths.
class Packing {
public:
    virtual ~Packing() = default;

    virtual Index rows() const = 0;
    /// Writes a row's pieces to `pieces`, and returns how many there are. It has room for `most_pieces()`.
    virtual std::size_t pieces_of(Index row, std::span<SequencePiece> pieces) const = 0;
    virtual Index most_pieces() const = 0;
};

} // namespace tensorloader::detail
