// The shuffle of the tuned loops.
#pragma once

#include "tuning.hpp"

#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace yardstick {

/// A permutation of the indices below `size`, from a Feistel network on 16-bit halves. The network permutes all the
/// values below the next power of two, so a result that is too large goes through it again until it fits. It stands in
/// for the cost of a shuffle, and its statistical quality has not been tested.
class EpochOrder {
public:
    /// The network takes this many values at a time.
    static constexpr std::uint32_t group = 2 * lanes;
    static constexpr std::uint32_t most_rows = 1024;

    EpochOrder(std::uint32_t size, std::uint64_t epoch) : size_(size) {
        const auto bits = static_cast<int>(std::bit_width(size - 1));
        left_bits_ = bits / 2;
        right_bits_ = bits - left_bits_;
        for (int round = 0; round < rounds; ++round)
            keys_[round] = static_cast<std::uint16_t>(mix(epoch * keys_per_epoch + round));
    }

    /// Writes the indices at `rows` positions from `first` on. `rows` is a multiple of `group`, up to `most_rows`.
    YARDSTICK_LOOP void fill(std::uint32_t first, std::uint32_t rows, std::uint32_t* indices) const {
        for (std::uint32_t row = 0; row < rows; row += lanes)
            store(indices + row,
                  _mm256_add_epi32(_mm256_set1_epi32(first + row), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)));
        permute(indices, rows);

        // The results that are too large are collected without a branch: each result is written to the end of the
        // list, and the list grows over it only if it is too large.
        std::uint32_t pending_rows[most_rows + group];
        std::uint32_t pending_values[most_rows + group];
        std::uint32_t pending = 0;
        for (std::uint32_t row = 0; row < rows; ++row) {
            pending_rows[pending] = row;
            pending_values[pending] = indices[row];
            pending += indices[row] >= size_;
        }
        while (pending != 0) {
            std::fill(pending_values + pending, pending_values + pending + group, 0);
            permute(pending_values, pending);
            std::uint32_t still_pending = 0;
            for (std::uint32_t i = 0; i < pending; ++i) {
                const std::uint32_t row = pending_rows[i];
                const std::uint32_t value = pending_values[i];
                indices[row] = value;
                pending_rows[still_pending] = row;
                pending_values[still_pending] = value;
                still_pending += value >= size_;
            }
            pending = still_pending;
        }
    }

private:
    static constexpr int rounds = 6;
    static constexpr int keys_per_epoch = 8;
    static constexpr int half_bits = 16;

    // A round's hash is a multiplication, a shift with an exclusive or, and a second multiplication.
    static constexpr auto first_multiplier = static_cast<std::int16_t>(0x88b5);
    static constexpr int hash_shift = 7;
    static constexpr auto second_multiplier = static_cast<std::int16_t>(0xdb2d);

    __attribute__((target("avx2"), always_inline)) static __m256i load(const std::uint32_t* from) {
        return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
    }
    __attribute__((target("avx2"), always_inline)) static void store(std::uint32_t* to, __m256i values) {
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), values);
    }

    /// Sends `count` values, rounded up to whole groups, through the network in place.
    YARDSTICK_LOOP void permute(std::uint32_t* values, std::size_t count) const {
        const __m256i right_mask = _mm256_set1_epi32((1 << right_bits_) - 1);
        const __m256i zero = _mm256_setzero_si256();
        const __m256i first_factor = _mm256_set1_epi16(first_multiplier);
        const __m256i second_factor = _mm256_set1_epi16(second_multiplier);
        const __m128i right_width = _mm_cvtsi32_si128(right_bits_);
        // The halves may differ in width and change places in each round, so even and odd rounds keep different bits.
        const __m128i unused_bits[2] = {_mm_cvtsi32_si128(half_bits - left_bits_),
                                        _mm_cvtsi32_si128(half_bits - right_bits_)};
        for (std::size_t i = 0; i < count; i += group) {
            const __m256i low = load(values + i);
            const __m256i high = load(values + i + lanes);
            __m256i left = _mm256_packus_epi32(_mm256_srl_epi32(low, right_width), _mm256_srl_epi32(high, right_width));
            __m256i right = _mm256_packus_epi32(low & right_mask, high & right_mask);
#pragma GCC unroll 6
            for (int round = 0; round < rounds; ++round) {
                __m256i hash = _mm256_mullo_epi16(right ^ _mm256_set1_epi16(keys_[round]), first_factor);
                hash = _mm256_mullo_epi16(hash ^ _mm256_srli_epi16(hash, hash_shift), second_factor);
                const __m256i mixed = left ^ _mm256_srl_epi16(hash, unused_bits[round & 1]);
                left = right;
                right = mixed;
            }
            store(values + i, _mm256_sll_epi32(_mm256_unpacklo_epi16(left, zero), right_width) |
                                  _mm256_unpacklo_epi16(right, zero));
            store(values + i + lanes, _mm256_sll_epi32(_mm256_unpackhi_epi16(left, zero), right_width) |
                                          _mm256_unpackhi_epi16(right, zero));
        }
    }

    std::uint32_t size_;
    int left_bits_;
    int right_bits_;
    std::uint16_t keys_[rounds];
};

} // namespace yardstick
