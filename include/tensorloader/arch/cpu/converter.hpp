// Applies a plan's arithmetic and conversion to runs of adjacent elements.
#pragma once

#include <tensorloader/arch/cpu/chain.hpp>
#include <tensorloader/arch/cpu/kernel.hpp>

namespace tensorloader::detail::cpu {

class Converter {
public:
    /// Elements in a tile between two stages.
    static constexpr Index tile = 512;

    Converter(const Plan& plan, const Chain& chain)
        : chain_(chain), from_size_(size_of(plan.source.dtype)), to_size_(size_of(plan.output.dtype)),
          lane_size_(plan.wide() ? 8 : 4), channels_(chain_.affine < 0 ? 1 : std::ssize(plan.coefficients)),
          stride_(plan.coefficient_stride), interleaved_(channels_ > 1 && stride_ < 32) {
        // Interleaved channels get a table with an entry an element, long enough to be worth a call from any start.
        // Otherwise each channel gets one vector.
        entries_ = interleaved_ ? channels_ * stride_ + tile : channels_ * 8;
        const Index padded = entries_ + 8;
        table_ = std::vector<std::byte>(2 * padded * lane_size_);
        for (Index i = 0; i < padded; ++i) {
            const Coefficients c = effective_coefficients(plan, i / (interleaved_ ? stride_ : 8) % channels_);
            if (plan.wide())
                store(table_.data(), i, c.a), store(table_.data(), padded + i, c.b);
            else
                store(table_.data(), i, static_cast<float>(c.a)),
                    store(table_.data(), padded + i, static_cast<float>(c.b));
        }
    }

    /// `first` is the run's place in the output, counted from the start of any sample. A run may span samples.
    void run(const std::byte* from, std::byte* to, Index count, Index first, const std::byte* ahead) const {
        while (count > 0) {
            Index entry = 0, length = count;
            if (interleaved_) {
                entry = first == 0 ? 0 : first % (channels_ * stride_);
                length = std::min(length, entries_ - entry);
            } else if (channels_ > 1) {
                entry = first / stride_ % channels_ * 8;
                length = std::min(length, stride_ - first % stride_);
            }
            if (chain_.length > 1) length = std::min(length, tile);
            const std::byte* a = table_.data() + entry * lane_size_;
            const Run piece{from, to, length, a, a + table_.size() / 2, interleaved_ ? -1 : 0, ahead};
            if (chain_.length == 1)
                chain_.stages[0](piece);
            else
                run_chain(piece);
            from += length * from_size_, ahead += length * from_size_, to += length * to_size_;
            first += length, count -= length;
        }
    }

private:
    __attribute__((noinline)) void run_chain(const Run& piece) const {
        if (chain_.length == 0) return static_cast<void>(std::memcpy(piece.to, piece.from, piece.count * to_size_));
        static constexpr float identity[16] = {1, 1, 1, 1, 1, 1, 1, 1, -0.F, -0.F, -0.F, -0.F, -0.F, -0.F, -0.F, -0.F};
        const auto* ones = reinterpret_cast<const std::byte*>(identity);
        alignas(cache_line) std::byte tiles[2][tile * 8];
        prefetch(piece.ahead, piece.count * from_size_);
        for (int i = 0; i < chain_.length; ++i) {
            Run run = piece;
            if (i > 0) run.from = tiles[i - 1];
            if (i < chain_.length - 1) run.to = tiles[i];
            if (i != chain_.affine) run.a = ones, run.b = ones + 8 * sizeof(float), run.mask = 0;
            run.ahead = run.from;
            chain_.stages[i](run);
        }
    }

    Chain chain_;
    Index from_size_, to_size_, lane_size_, channels_, stride_;
    bool interleaved_;
    Index entries_;
    std::vector<std::byte> table_; ///< Every a, then every b.
};

} // namespace tensorloader::detail::cpu
