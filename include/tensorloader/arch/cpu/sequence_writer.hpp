// Writes the values and the mask of a variable field on the host.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/batch_memory.hpp>
#include <tensorloader/arch/cpu/entry_kernels.hpp>
#include <tensorloader/arch/cpu/prefetch.hpp>
#include <tensorloader/arch/padding_entry.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/dataset/sequence.hpp>
#include <tensorloader/transform/stages.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

namespace tensorloader::detail::cpu {

class SequenceWriter {
public:
    TENSORLOADER_COLD SequenceWriter(const Stages& stages, Isa isa)
        : kernels_(stages.plans, isa), is_copy_(stages.plans.size() == 1 && stages.plans[0].is_copy()),
          stored_bytes_(bytes_of(stages.source())), output_bytes_(bytes_of(stages.output())) {
        if (!stages.sequence->padding) return;
        pads_left_ = stages.sequence->padding->left;
        const std::vector<std::byte> entry = padding_entry(*stages.sequence->padding);
        pads_with_zeros_ = std::count(entry.begin(), entry.end(), std::byte{0}) == std::ssize(entry);
        while (std::ssize(padding_) < padding_piece_bytes) padding_.insert(padding_.end(), entry.begin(), entry.end());
    }

    bool keeps_values() const { return is_copy_; }

    /// Writes all the rows of a batch. `rows` are the valid ones, and `mask` is null if there is none.
    void write(const BatchJob& job, std::span<const Sequence> rows, Index width, std::byte* output, std::byte* mask,
               ScratchStack& scratch) const {
        for (Index row = 0; row < std::min(rows_ahead, std::ssize(rows)); ++row) prefetch_start(rows[row]);
        for (Index row = 0; row < job.size; ++row) {
            if (row + rows_ahead < std::ssize(rows)) prefetch_start(rows[row + rows_ahead]);
            const Sequence sequence = row < std::ssize(rows) ? rows[row] : Sequence{};
            const Index entries = width == SequenceOutput::not_padded ? sequence.length : width;
            write_row(job, row, sequence, entries, output, scratch);
            output += entries * output_bytes_;
            if (mask != nullptr) write_mask(sequence.length, entries, mask + row * entries);
        }
    }

    /// Writes one sample as `entries` entries, of which those that it lacks are padding.
    void write_row(const BatchJob& job, Index row, const Sequence& sequence, Index entries, std::byte* output,
                   ScratchStack& scratch) const {
        const Index data_bytes = sequence.length * output_bytes_;
        const Index padding_bytes = entries * output_bytes_ - data_bytes;
        if (padding_bytes > 0) write_padding(pads_left_ ? output : output + data_bytes, padding_bytes);
        if (sequence.length == 0) return;
        std::byte* to = pads_left_ ? output + padding_bytes : output;
        if (is_copy_)
            std::memcpy(to, sequence.data, data_bytes);
        else
            kernels_.run(job, row, {sequence.data, to, sequence.length, sequence.data}, scratch);
    }

    void write_mask(Index length, Index entries, std::byte* mask) const {
        const Index padding = entries - length;
        std::memset(pads_left_ ? mask : mask + length, 0, padding);
        std::memset(pads_left_ ? mask + padding : mask, 1, length);
    }

private:
    static constexpr Index rows_ahead = 2;
    /// Past these, the processor has seen that a row is being read, and fetches the rest itself.
    static constexpr Index most_prefetched_bytes = 2048;
    /// Padding is copied from a piece of at least this size.
    static constexpr Index padding_piece_bytes = 4096;

    void prefetch_start(const Sequence& sequence) const {
        if (sequence.length > 0)
            prefetch(sequence.data, std::min(sequence.length * stored_bytes_, most_prefetched_bytes));
    }

    void write_padding(std::byte* to, Index bytes) const {
        if (pads_with_zeros_) {
            std::memset(to, 0, bytes);
            return;
        }
        for (Index done = 0; done < bytes; done += std::ssize(padding_))
            std::memcpy(to + done, padding_.data(), std::min(std::ssize(padding_), bytes - done));
    }

    EntryKernels kernels_;
    bool is_copy_;
    Index stored_bytes_; ///< Of one entry.
    Index output_bytes_;
    bool pads_left_ = false;
    bool pads_with_zeros_ = false;
    std::vector<std::byte> padding_; ///< Whole entries.
};

} // namespace tensorloader::detail::cpu
