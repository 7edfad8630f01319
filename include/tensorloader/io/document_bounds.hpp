// Where the documents of one file start and end, in four bytes a document.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/dataset/sequence.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tensorloader::detail {

/// The documents lie end to end from token 0 on. Only the low 32 bits of each one's start are kept, with a list of the
/// few documents at which those bits wrap around.
class DocumentBounds {
public:
    Index size() const { return std::ssize(low_bits_) - 1; }

    /// `document` may be `size()`, which gives the end of the last.
    Index start(Index document) const {
        const Index wraps = std::upper_bound(wraps_.begin(), wraps_.end(), document) - wraps_.begin();
        return wraps * period + low_bits_[document];
    }

    Index length(Index document) const { return low_bits_[document + 1] - low_bits_[document]; }

    /// Adds a document that goes from the end of the last one up to the token `end`, unless it would be empty.
    void end_document(Index end) {
        if (end == end_) return;
        if (end - end_ > max_entries)
            fail({"sample ", size(), " has ", end - end_, " tokens, over the limit of 2^31 - 1. Check the token that ",
                  "marks the documents, and dtype."});
        low_bits_.push_back(static_cast<std::uint32_t>(end));
        if (end / period != end_ / period) wraps_.push_back(size());
        end_ = end;
    }

    void shrink_to_fit() { low_bits_.shrink_to_fit(); }

private:
    static constexpr Index period = Index{1} << 32;

    std::vector<std::uint32_t> low_bits_{0};
    std::vector<Index> wraps_;
    Index end_ = 0;
};

} // namespace tensorloader::detail
