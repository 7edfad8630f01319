// One pass over a file of tokens that finds each place of one id.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/io/byte_order.hpp>
#include <tensorloader/io/token_file.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

namespace tensorloader::detail {

/// The tokens that are compared at once. Compilers vectorise a loop of a fixed length even at -O2.
inline constexpr Index token_group = 32;

template <std::integral T> bool group_has(const T* tokens, T wanted) {
    T matches = 0;
    for (Index i = 0; i < token_group; ++i) matches += tokens[i] == wanted ? 1 : 0;
    return matches != 0;
}

/// It reads block by block, and not through a mapping, so that a large file does not fill this process's memory.
template <std::integral T, std::invocable<Index> Found>
void find_token_of_type(const OpenFile& file, const TokenFile& tokens, T wanted, Found& found) {
    constexpr Index token_bytes = sizeof(T);
    constexpr Index block_bytes = 131072; // It stays in the cache between being read and being searched.
    if (needs_swap(tokens.order, tokens.dtype))
        swap_bytes(reinterpret_cast<std::byte*>(&wanted), token_bytes, token_bytes);
    const Index total = (file.size() - tokens.start) / token_bytes;
    std::vector<T> block(round_up(std::min(total, block_bytes / token_bytes), token_group));
    for (Index done = 0; done < total; done += std::ssize(block)) {
        const Index count = std::min<Index>(std::ssize(block), total - done);
        file.read_exactly(block.data(), tokens.start + done * token_bytes, count * token_bytes);
        for (Index first = 0; first < count; first += token_group) {
            if (!group_has(&block[first], wanted)) continue;
            const Index end = std::min(first + token_group, count);
            for (Index i = first; i < end; ++i)
                if (block[i] == wanted) found(done + i);
        }
    }
    file.require_unchanged();
}

/// Calls `found` with the place of each token that is `id`, in order. If the tokens' type cannot hold the id, the error
/// names `option`.
template <std::invocable<Index> Found>
void find_token(const OpenFile& file, const TokenFile& tokens, Index id, const char* option, Found found) {
    visit_dtype(tokens.dtype, [&]<class T>(T) {
        if constexpr (std::integral<T>) {
            if (!std::in_range<T>(id))
                fail({option, " is ", id, ", but its tokens are ", to_string(tokens.dtype), ", from ",
                      std::numeric_limits<T>::min(), " to ", std::numeric_limits<T>::max(),
                      ". Check the id, and dtype."});
            find_token_of_type(file, tokens, static_cast<T>(id), found);
        }
    });
}

} // namespace tensorloader::detail
