// A keyed bijection of [0, size): a Feistel network over the next power of two, walked until it lands below `size`.
#pragma once

#include <tensorloader/core/isa.hpp>
#include <tensorloader/core/random.hpp>

#include <bit>
#include <span>

namespace tensorloader::detail {

/// A value is split into a high and a low half. Each round adds a keyed scramble of one half to the other, which can be
/// undone, so the rounds together permute the numbers below a power of two. A result that is not below `size` goes
/// through the rounds again until it is, which is called walking.
///
/// This is plain data, so that a CUDA kernel can take it as an argument.
class Permutation {
public:
    Permutation(Index size, Key key) : size_(size) {
        const int bits = size <= 16 ? 4 : static_cast<int>(std::bit_width(static_cast<std::uint64_t>(size - 1)));
        high_bits_ = bits / 2;
        low_bits_ = bits - high_bits_;
        rounds_ = rounds_for(bits);
        for (int round = 0; round < rounds_; ++round) keys_[round] = static_cast<std::uint32_t>(derive(key, round));
    }

    TENSORLOADER_HOST_DEVICE Index size() const { return size_; }

    TENSORLOADER_HOST_DEVICE Index operator()(Index value) const {
        do {
            std::uint32_t high = high_of(value);
            std::uint32_t low = low_of(value);
            for (int round = 0; round < rounds_; round += 2) {
                high = mixed(high, high_bits_, low, keys_[round]);
                low = mixed(low, low_bits_, high, keys_[round + 1]);
            }
            value = joined(high, low);
        } while (value >= size_);
        return value;
    }

    /// Maps each of `values` in place, several times as fast as one at a time.
    void apply(std::span<Index> values, Isa isa = best_isa()) const;

private:
    static constexpr int max_rounds = 24;
    static constexpr int lanes = 16;   ///< Values that go through a round side by side.
    static constexpr int chunk = 1024; ///< Values that are on the stack at once.

    /// Two values keep their difference through a round once in 2^(bits / 2), so narrow halves need more rounds.
    static int rounds_for(int bits) {
        if (bits <= 8) return max_rounds;
        return bits <= 15 ? 12 : 8;
    }

    TENSORLOADER_HOST_DEVICE static std::uint32_t scramble(std::uint32_t half, std::uint32_t key) {
        const std::uint32_t product = (half ^ key) * 0x85ebca6bU;
        return (product ^ product >> 15) * 0xc2b2ae35U;
    }

    // The halves are added to, not xored: a network of xors makes only even permutations.
    TENSORLOADER_HOST_DEVICE static std::uint32_t mixed(std::uint32_t half, int bits, std::uint32_t other,
                                                        std::uint32_t key) {
        return (half + (scramble(other, key) >> (32 - bits))) & ((1U << bits) - 1);
    }

    TENSORLOADER_HOST_DEVICE std::uint32_t high_of(Index value) const {
        return static_cast<std::uint32_t>(static_cast<std::uint64_t>(value) >> low_bits_);
    }
    TENSORLOADER_HOST_DEVICE std::uint32_t low_of(Index value) const {
        return static_cast<std::uint32_t>(value) & ((1U << low_bits_) - 1);
    }
    TENSORLOADER_HOST_DEVICE Index joined(std::uint32_t high, std::uint32_t low) const {
        return Index{high} << low_bits_ | low;
    }

    /// Takes each value through all the rounds once, with no walking. `count` is rounded up to whole groups of `lanes`,
    /// because compilers vectorise a loop of a fixed length even at -O2. A round goes through every group before the
    /// next starts, so that no multiplication waits for another.
    TENSORLOADER_INLINE void run_rounds_inline(Index* values, int count) const {
        const Permutation self = *this; // A copy cannot alias `values`.
        const Index groups = divide_up(count, lanes);
        alignas(32) std::uint32_t high[chunk / lanes][lanes];
        alignas(32) std::uint32_t low[chunk / lanes][lanes];
        for (Index g = 0; g < groups; ++g) {
            for (Index i = 0; i < lanes; ++i) {
                high[g][i] = self.high_of(values[g * lanes + i]);
                low[g][i] = self.low_of(values[g * lanes + i]);
            }
        }
        for (int round = 0; round < self.rounds_; round += 2) {
            const std::uint32_t first = self.keys_[round];
            const std::uint32_t second = self.keys_[round + 1];
            for (Index g = 0; g < groups; ++g)
#pragma GCC unroll 2
                for (int i = 0; i < lanes; ++i) high[g][i] = mixed(high[g][i], self.high_bits_, low[g][i], first);
            for (Index g = 0; g < groups; ++g)
#pragma GCC unroll 2
                for (int i = 0; i < lanes; ++i) low[g][i] = mixed(low[g][i], self.low_bits_, high[g][i], second);
        }
        for (Index g = 0; g < groups; ++g)
            for (Index i = 0; i < lanes; ++i) values[g * lanes + i] = self.joined(high[g][i], low[g][i]);
    }

#ifdef TENSORLOADER_AVX2
    TENSORLOADER_AVX2 void run_rounds_avx2(Index* values, int count) const { run_rounds_inline(values, count); }
#endif

    __attribute__((noinline)) void run_rounds(Index* values, int count, [[maybe_unused]] Isa isa) const {
#ifdef TENSORLOADER_AVX2
        if (isa == Isa::avx2) {
            run_rounds_avx2(values, count);
            return;
        }
#endif
        run_rounds_inline(values, count);
    }

    /// The values that must walk on are packed together in `walkers`, so that their rounds fill whole vectors too.
    /// `homes` has the place in `values` that each came from. The packing always writes and only sometimes advances,
    /// because a branch on a random value would often be mispredicted.
    void apply_chunk(Index* values, int count, Isa isa) const {
        const Index size = size_;
        const int in_whole_groups = count / lanes * lanes;
        Index walkers[chunk];
        std::uint16_t homes[chunk];
        run_rounds(values, in_whole_groups, isa);
        int walking = 0;
#pragma GCC unroll 4
        for (int i = 0; i < in_whole_groups; ++i) {
            homes[walking] = static_cast<std::uint16_t>(i);
            walking += values[i] >= size ? 1 : 0;
        }
        // The values after the last whole group have had no rounds yet, so they join the walkers.
        for (int i = in_whole_groups; i < count; ++i) {
            homes[walking] = static_cast<std::uint16_t>(i);
            ++walking;
        }
        for (int i = 0; i < walking; ++i) walkers[i] = values[homes[i]];

        while (walking > 0) {
            for (int i = walking; i % lanes != 0; ++i) walkers[i] = 0;
            run_rounds(walkers, walking, isa);
            int still_outside = 0;
            for (int i = 0; i < walking; ++i) {
                const Index value = walkers[i];
                const std::uint16_t home = homes[i];
                values[home] = value;
                walkers[still_outside] = value;
                homes[still_outside] = home;
                still_outside += value >= size ? 1 : 0;
            }
            walking = still_outside;
        }
    }

    Index size_;
    int high_bits_;
    int low_bits_;
    int rounds_;
    std::uint32_t keys_[max_rounds] = {};
};

} // namespace tensorloader::detail

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/sampler/permutation.ipp>
#endif
