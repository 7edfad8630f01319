// Applies a plan's arithmetic and conversion to runs of adjacent elements.
#pragma once

#include <tensorloader/arch/cpu/chain.hpp>
#include <tensorloader/arch/cpu/conversion_loops.hpp>
#include <tensorloader/arch/cpu/kernel.hpp>
#include <tensorloader/arch/cpu/prefetch.hpp>
#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/transform/plan.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <iterator>
#include <vector>

namespace tensorloader::detail::cpu {

/// Runs a chain of conversion loops for a kernel, and gives them each element's coefficients from a table.
///
/// The output goes through the channels in a cycle, and stays in each for the plan's `coefficient_stride` elements. If
/// that stride is long, the table has one vector a channel, and a run is cut wherever the channel changes. If it is
/// short, such pieces would be too small. The channels then count as interleaved, and each element has an entry.
class Converter {
public:
    Converter(const Plan& plan, const Chain& chain)
        : chain_(chain), from_size_(size_of(plan.source.dtype)), to_size_(size_of(plan.output.dtype)),
          entry_size_(plan.wide() ? sizeof(double) : sizeof(float)),
          channels_(chain.arithmetic_loop == Chain::no_loop ? 1 : std::ssize(plan.coefficients)),
          stride_(plan.coefficient_stride), interleaved_(channels_ > 1 && stride_ < shortest_long_stride),
          // An interleaved table goes on past one cycle, so that a piece can be long wherever it starts.
          entries_(interleaved_ ? channels_ * stride_ + tile_elements : channels_ * coefficient_copies) {
        make_table(plan);
    }

    /// Converts `count` elements. `first` is the index of the output element at `to`, counted from the start of any
    /// sample, and the run may go on into the next samples. `ahead` points to stored bytes that are needed later.
    void run(const std::byte* from, std::byte* to, Index count, Index first, const std::byte* ahead) const {
        while (count > 0) {
            // The next piece is as long as the table and the tiles allow.
            Index entry = 0;
            Index length = count;
            if (interleaved_) {
                entry = first == 0 ? 0 : first % (channels_ * stride_); // The usual case saves a division.
                length = std::min(length, entries_ - entry);
            } else if (channels_ > 1) {
                entry = first / stride_ % channels_ * coefficient_copies;
                length = std::min(length, stride_ - first % stride_);
            }
            if (chain_.length > 1) length = std::min(length, tile_elements);

            const std::byte* a = table_.data() + entry * entry_size_;
            const ElementRun piece{.from = from,
                                   .to = to,
                                   .count = length,
                                   .a = a,
                                   .b = a + table_.size() / 2,
                                   .mask = interleaved_ ? coefficients_per_element : same_coefficients,
                                   .ahead = ahead};
            if (chain_.length == 1)
                chain_.loops[0](piece);
            else
                run_chain(piece);

            from += length * from_size_;
            ahead += length * from_size_;
            to += length * to_size_;
            first += length;
            count -= length;
        }
    }

    /// Converts whole rows of `elements` each, and prefetches `distance` rows ahead.
    void run_rows(const StoredRows rows, std::byte* to, Index elements, Index distance) const {
        const Index output_bytes = elements * to_size_;
        if (chain_.length != 1 || channels_ != 1) {
            for (Index row = 0; row < rows.count; ++row)
                run(rows[row], to + row * output_bytes, elements, /*first=*/0, rows.ahead(row, distance));
            return;
        }

        // Each row is a single piece, and only its addresses change.
        const ConversionLoop loop = chain_.loops[0];
        ElementRun piece{.count = elements, .a = table_.data(), .b = table_.data() + table_.size() / 2};
        for (Index row = 0; row < rows.count; ++row) {
            piece.from = rows[row];
            piece.to = to + row * output_bytes;
            piece.ahead = rows.ahead(row, distance);
            loop(piece);
        }
    }

private:
    /// The loops of a chain hand their results on in tiles of this many elements, which stay in the first-level cache.
    static constexpr Index tile_elements = 512;
    /// Channels that change after fewer elements than this count as interleaved.
    static constexpr Index shortest_long_stride = 32;

    void make_table(const Plan& plan) {
        // A loop may load a whole vector that starts at the last entry.
        const Index padded = entries_ + coefficient_copies;
        const Index entries_per_channel = interleaved_ ? stride_ : coefficient_copies;
        table_ = std::vector<std::byte>(2 * padded * entry_size_);
        for (Index i = 0; i < padded; ++i) {
            const Coefficients coefficients = plan.effective_coefficients(i / entries_per_channel % channels_);
            if (plan.wide()) {
                store(table_.data(), i, coefficients.a);
                store(table_.data(), padded + i, coefficients.b);
            } else {
                store(table_.data(), i, static_cast<float>(coefficients.a));
                store(table_.data(), padded + i, static_cast<float>(coefficients.b));
            }
        }
    }

    /// Runs a chain of no loops or of several. It is not inlined, so that `run` has no tiles on its stack.
    __attribute__((noinline)) void run_chain(const ElementRun& piece) const {
        if (chain_.length == 0) {
            std::memcpy(piece.to, piece.from, piece.count * to_size_);
            return;
        }
        static constexpr float ones[coefficient_copies] = {1, 1, 1, 1, 1, 1, 1, 1};
        static constexpr float negative_zeros[coefficient_copies] = {-0.F, -0.F, -0.F, -0.F, -0.F, -0.F, -0.F, -0.F};
        alignas(cache_line) std::byte tiles[Chain::max_length - 1][tile_elements * max_element_size];
        prefetch(piece.ahead, piece.count * from_size_);
        for (int i = 0; i < chain_.length; ++i) {
            ElementRun run = piece;
            if (i > 0) run.from = tiles[i - 1];
            if (i < chain_.length - 1) run.to = tiles[i];
            if (i != chain_.arithmetic_loop) {
                run.a = reinterpret_cast<const std::byte*>(ones);
                run.b = reinterpret_cast<const std::byte*>(negative_zeros);
                run.mask = same_coefficients;
            }
            run.ahead = run.from; // The later bytes were prefetched above.
            chain_.loops[i](run);
        }
    }

    Chain chain_;
    Index from_size_;  ///< The bytes of a stored element.
    Index to_size_;    ///< The bytes of an output element.
    Index entry_size_; ///< The bytes of one coefficient in the table.
    Index channels_;
    Index stride_;
    bool interleaved_;
    Index entries_;                ///< The entries in each half of the table, without its padding.
    std::vector<std::byte> table_; ///< The first half holds every `a`, and the second every `b`.
};

} // namespace tensorloader::detail::cpu
