// Writes the values and the mask of a variable field on the host.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/batch_memory.hpp>
#include <tensorloader/arch/cpu/entry_kernels.hpp>
#include <tensorloader/arch/cpu/read_ahead.hpp>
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
        ReadAhead ahead(rows, stored_bytes_);
        for (Index row = 0; row < job.size; ++row) {
            const Sequence sequence = row < std::ssize(rows) ? rows[row] : Sequence{};
            const Index entries = width == SequenceOutput::not_padded ? sequence.length : width;
            write_row(job, row, sequence, entries, output, scratch, ahead);
            output += entries * output_bytes_;
            if (mask != nullptr) write_mask(sequence.length, entries, mask + row * entries);
        }
    }

    /// Writes one sample as `entries` entries, of which those that it lacks are padding.
    void write_row(const BatchJob& job, Index row, const Sequence& sequence, Index entries, std::byte* output,
                   ScratchStack& scratch, ReadAhead& ahead) const {
        const Index data_bytes = sequence.length * output_bytes_;
        const Index padding_bytes = entries * output_bytes_ - data_bytes;
        if (padding_bytes > 0) write_padding(pads_left_ ? output : output + data_bytes, padding_bytes);
        std::byte* to = pads_left_ ? output + padding_bytes : output;
        if (is_copy_)
            copy(sequence.data, data_bytes, to, ahead);
        else
            convert(job, row, sequence, to, scratch, ahead);
    }

    void write_mask(Index length, Index entries, std::byte* mask) const {
        const Index padding = entries - length;
        std::memset(pads_left_ ? mask : mask + length, 0, padding);
        std::memset(pads_left_ ? mask + padding : mask, 1, length);
    }

private:
    /// Values are converted in pieces of about this many stored bytes, between which the prefetching goes on.
    static constexpr Index converted_piece_bytes = 1024;
    /// Padding is copied from a piece of at least this size.
    static constexpr Index padding_piece_bytes = 4096;

    /// Each cache line that is copied has a later one fetched, so memory is kept busy all the time.
    static void copy(const std::byte* from, Index bytes, std::byte* to, ReadAhead& shared_ahead) {
        ReadAhead ahead = shared_ahead; // A local one stays in registers, as no store can alias it.
        for (Index at = 0; at + cache_line < bytes; at += cache_line) {
            ahead.advance_one_line();
            std::memcpy(to + at, from + at, cache_line);
        }
        if (bytes > 0) ahead.advance_one_line();
        // The last piece may overlap the one before it.
        if (bytes >= cache_line)
            std::memcpy(to + bytes - cache_line, from + bytes - cache_line, cache_line);
        else
            std::copy_n(from, bytes, to);
        shared_ahead = ahead;
    }

    void convert(const BatchJob& job, Index row, const Sequence& sequence, std::byte* to, ScratchStack& scratch,
                 ReadAhead& ahead) const {
        for (Index first = 0; first < sequence.length; first += entries_in_a_piece_) {
            const Index count = std::min(entries_in_a_piece_, sequence.length - first);
            const std::byte* from = sequence.data + first * stored_bytes_;
            ahead.advance(count * stored_bytes_);
            kernels_.run(job, row, {from, to + first * output_bytes_, count}, scratch);
        }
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
    Index entries_in_a_piece_ = divide_up(converted_piece_bytes, stored_bytes_);
    bool pads_left_ = false;
    bool pads_with_zeros_ = false;
    std::vector<std::byte> padding_; ///< Whole entries.
};

} // namespace tensorloader::detail::cpu
