// Converts scattered rows into one column-major matrix.
#pragma once

#include <tensorloader/core/isa.hpp>
#include <tensorloader/tmva/avx2_transpose.hpp>
#include <tensorloader/tmva/cache_lines.hpp>
#include <tensorloader/tmva/common.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <tuple>
#include <vector>

namespace tensorloader::tmva::detail {

/// Reads rows of `Stored` and writes columns of `T`, with AVX2 where the processor has it. Shuffled rows are seldom in
/// the cache, so each function prefetches the rows that will be read next while it converts the current ones.
class Transposer {
public:
    /// How many rows ahead of the one being read it pays to prefetch.
    static constexpr std::size_t lookahead = 16;

    explicit Transposer(Isa isa = best_isa()) : isa_(isa) {}

    /// Room for the addresses of `count` rows. It is kept between batches, so that they do not allocate.
    template <Scalar Stored> const Stored** address_scratch(std::size_t count) {
        auto& list = std::get<std::vector<const Stored*>>(address_scratch_);
        if (list.size() < count) list.resize(count);
        return list.data();
    }

    /// Sets to[j * count + i] to rows[i][j], and prefetches each next[i].
    template <Scalar Stored, Scalar T>
    void transpose(const Stored* const* rows, const Stored* const* next, std::size_t count, std::size_t width,
                   T* to) const {
        transpose_strided(rows, next, count, width, to, count);
    }

    /// Sets to[j] to row[j], and prefetches the row `next`.
    template <Scalar Stored, Scalar T>
    void convert_row(const Stored* row, const Stored* next, std::size_t width, T* to) const {
        transpose(&row, &next, 1, width, to);
    }

    /// Sets to[j * count + i] to row_at(i)[j], and calls `row_at` once for each row, in order. It works in blocks of
    /// `lookahead` rows, and looks up a block's addresses one block early, so that those rows can be prefetched.
    template <Scalar T, std::invocable<std::size_t> RowAt>
    void gather(std::size_t count, std::size_t width, T* to, RowAt row_at) const {
        using RowAddress = decltype(row_at(0));
        // A short last block is padded with its first row, because all of it is prefetched.
        const auto look_up_block = [&](std::size_t first, RowAddress* block) {
            for (std::size_t i = 0; i < lookahead; ++i) block[i] = first + i < count ? row_at(first + i) : block[0];
        };

        RowAddress blocks[2][lookahead];
        std::size_t current = 0;
        look_up_block(0, blocks[current]);
        for (std::size_t first = 0; first < count; first += lookahead) {
            const bool is_last = first + lookahead >= count;
            const std::size_t next = is_last ? current : 1 - current;
            const std::size_t rows = is_last ? count - first : lookahead;
            if (!is_last) look_up_block(first + lookahead, blocks[next]);
            transpose_strided(blocks[current], blocks[next], rows, width, to + first, count);
            current = next;
        }
    }

private:
    /// Sets to[j * stride + i] to rows[i][j], and prefetches each next[i].
    template <Scalar Stored, Scalar T>
    void transpose_strided(const Stored* const* rows, const Stored* const* next, std::size_t count, std::size_t width,
                           T* to, std::size_t stride) const {
        std::size_t columns_done = 0;
#ifdef TENSORLOADER_AVX2
        if (isa_ == Isa::avx2) columns_done = avx2::transpose(rows, next, count, width, to, stride);
#endif
        // The other columns go in blocks that read a cache line of each row, and write a cache line of each column.
        constexpr std::size_t block_rows = elements_per_line<T>;
        constexpr std::size_t block_columns = elements_per_line<Stored>;
        for (std::size_t top = 0; top < count; top += block_rows) {
            for (std::size_t left = columns_done; left < width; left += block_columns) {
                for (std::size_t i = top; i < std::min(top + block_rows, count); ++i) {
                    __builtin_prefetch(next[i] + left);
                    for (std::size_t j = left; j < std::min(left + block_columns, width); ++j)
                        to[j * stride + i] = static_cast<T>(rows[i][j]);
                }
            }
        }
    }

    [[maybe_unused]] Isa isa_;
    std::tuple<std::vector<const float*>, std::vector<const double*>> address_scratch_;
};

} // namespace tensorloader::tmva::detail
