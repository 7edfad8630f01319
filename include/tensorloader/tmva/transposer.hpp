// Converts scattered rows into one column-major matrix.
#pragma once

#include <tensorloader/tmva/avx2_transpose.hpp>

#include <algorithm>
#include <tuple>

namespace tensorloader::tmva::detail {

class Transposer {
public:
    /// How many rows ahead of the one being read it pays to prefetch.
    static constexpr std::size_t lookahead = 16;

    explicit Transposer(Isa isa = best_isa()) : isa_(isa) {}

    /// Room for the addresses of `count` rows. It is kept between batches.
    template <Scalar S> const S** addresses(std::size_t count) {
        auto& list = std::get<std::vector<const S*>>(addresses_);
        if (list.size() < count) list.resize(count);
        return list.data();
    }

    /// to[j * count + i] = rows[i][j], while each next[i] is prefetched.
    template <Scalar S, Scalar T>
    void operator()(const S* const* rows, const S* const* next, std::size_t count, std::size_t width, T* to) const {
        run(rows, next, count, width, to, count);
    }

    /// to[j * count + i] = row_at(i)[j]. Finding one block's rows overlaps with converting the block before.
    template <Scalar T, std::invocable<std::size_t> RowAt>
    void gather(std::size_t count, std::size_t width, T* to, RowAt row_at) const {
        decltype(row_at(0)) blocks[2][lookahead];
        const auto find = [&](std::size_t first, auto* block) {
            for (std::size_t i = 0; i < lookahead; ++i) block[i] = first + i < count ? row_at(first + i) : block[0];
        };
        find(0, blocks[0]);
        for (std::size_t first = 0, now = 0; first < count; first += lookahead, now = 1 - now) {
            const bool last = first + lookahead >= count;
            if (!last) find(first + lookahead, blocks[1 - now]);
            run(blocks[now], blocks[last ? now : 1 - now], last ? count - first : lookahead, width, to + first, count);
        }
    }

private:
    template <Scalar S, Scalar T>
    void run(const S* const* rows, const S* const* next, std::size_t count, std::size_t width, T* to,
             std::size_t stride) const {
        std::size_t done = 0;
#ifdef TENSORLOADER_AVX2
        if (isa_ == Isa::avx2) done = avx2::transpose(rows, next, count, width, to, stride);
#endif
        // Blocks of a cache line each way.
        constexpr std::size_t down = 64 / sizeof(T), across = 64 / sizeof(S);
        for (std::size_t top = 0; top < count; top += down)
            for (std::size_t left = done; left < width; left += across)
                for (std::size_t i = top; i < std::min(top + down, count); ++i) {
                    __builtin_prefetch(next[i] + left);
                    for (std::size_t j = left; j < std::min(left + across, width); ++j)
                        to[j * stride + i] = static_cast<T>(rows[i][j]);
                }
    }

    [[maybe_unused]] Isa isa_;
    std::tuple<std::vector<const float*>, std::vector<const double*>> addresses_;
};

/// Asks for every cache line of an object. Inlined, because g++ may take a call that only prefetches for one with no
/// effect.
TENSORLOADER_INLINE void prefetch_bytes(const void* object, std::size_t bytes) {
    const auto first = reinterpret_cast<std::uintptr_t>(object);
    for (std::uintptr_t line = first & ~std::uintptr_t{63}; line < first + bytes; line += 64)
        __builtin_prefetch(reinterpret_cast<const void*>(line)); // NOLINT(performance-no-int-to-ptr)
}

} // namespace tensorloader::tmva::detail
