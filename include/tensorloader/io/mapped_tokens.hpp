// Runs of tokens in a mapped file, as the samples of a variable field.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/paged.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/system/mapped_file.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/dataset/row_set.hpp>
#include <tensorloader/dataset/sequence.hpp>
#include <tensorloader/io/byte_order.hpp>

#include <bit>
#include <cstddef>
#include <cstring>

namespace tensorloader::detail {

inline Field tokens_field(DType dtype) { return {"tokens", dtype, {variable}}; }

class MappedTokens {
public:
    /// The first token is `start` bytes into the file. Nothing touches the mapping until a sample is read.
    MappedTokens(const OpenFile& file, Index start, DType dtype, std::endian order)
        : file_(file), start_(start), token_bytes_(size_of(dtype)), needs_swap_(needs_swap(order, dtype)),
          is_aligned_(start % token_bytes_ == 0) {}

    /// The `length` tokens from the token `first` on, which lie within the file. They are copied only if they cannot be
    /// used as they are stored.
    Sequence sequence(Index first, Index length, ReadContext& context) const {
        if (length == 0) return {};
        const auto* stored = reinterpret_cast<const std::byte*>(file_.bytes().data()) + start_ + first * token_bytes_;
        if (is_aligned_ && !needs_swap_) return {.data = stored, .length = length};
        const Index bytes = length * token_bytes_;
        std::byte* copy = context.allocate_sequence(bytes);
        std::memcpy(copy, stored, bytes);
        if (needs_swap_) swap_bytes(copy, bytes, token_bytes_);
        return {.data = copy, .length = length, .is_writable = true};
    }

    /// The advice is about the tokens from `first` up to `end`.
    void advise(Index first, Index end, Advice advice) const {
        if (end > first) file_.advise(start_ + first * token_bytes_, (end - first) * token_bytes_, advice);
    }

private:
    MappedFile file_;
    Index start_;
    Index token_bytes_;
    bool needs_swap_;
    bool is_aligned_;
};

} // namespace tensorloader::detail
