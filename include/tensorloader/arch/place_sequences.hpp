// How every backend measures a batch's sequences, and finds them a place.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/batch_memory.hpp>
#include <tensorloader/arch/carver.hpp>
#include <tensorloader/arch/growing_memory.hpp>
#include <tensorloader/dataset/row_set.hpp>
#include <tensorloader/dataset/sequence.hpp>
#include <tensorloader/transform/stages.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tensorloader::detail {

/// The valid rows of a variable field's column.
inline std::span<Sequence> sequences_in(const Column& column, const BatchJob& job) {
    return {reinterpret_cast<Sequence*>(column.data), job.indices.size()};
}

/// `sample` names the one that has `length` entries.
[[noreturn]] TENSORLOADER_COLD inline void fail_too_long_to_pad(const SequenceSteps& steps, const std::string& sample,
                                                                Index length) {
    fail({sample, ": \"", steps.stored.name, "\" has ", length, " entries, but pad's length is ", steps.padding->length,
          ". Put truncate(", steps.padding->length, ") before pad, or leave long samples out with filter_rows."});
}

[[noreturn]] TENSORLOADER_COLD inline void fail_too_many_entries(const SequenceSteps& steps, const BatchJob& job,
                                                                 Index row, Index length) {
    fail({job.describe(row), ": with its ", length, " entries, the batch's \"", steps.stored.name,
          "\" is over the limit of 2^31 - 1. Use truncate, or a smaller batch_size."});
}

/// Truncates the rows, and returns their total and their width. It throws for a row that is too long.
inline SequenceOutput measure_sequences(const SequenceSteps& steps, const BatchJob& job, std::span<Sequence> rows) {
    SequenceOutput sizes;
    const Index longest_allowed = steps.padding && steps.padding->length > 0 ? steps.padding->length : max_size;
    Index longest = 0;
    Index longest_row = 0;
    for (Index row = 0; row < std::ssize(rows); ++row) {
        Index& length = rows[row].length;
        length = std::min(length, steps.longest);
        if (length > longest_allowed) fail_too_long_to_pad(steps, job.describe(row), length);
        if (length > max_entries - sizes.total) fail_too_many_entries(steps, job, row, length);
        sizes.total += length;
        longest_row = length > longest ? row : longest_row;
        longest = std::max(longest, length);
    }

    const Index width = steps.width(longest);
    if (steps.padding) sizes.width = width;
    if (rows.empty()) return sizes;
    if (steps.padding && width > max_entries / job.size) fail_too_many_entries(steps, job, longest_row, longest);
    if (steps.budget > 0 && width > steps.budget / job.size)
        fail({job.describe(longest_row), ": \"", steps.stored.name, "\" has ", longest,
              " entries now, which is more than when the loader was made, and breaks the budget. Under ByLength a ",
              "sample's length must not depend on the epoch or on random numbers."});
    return sizes;
}

/// Writes the offsets and lengths of a batch of `size` rows. Those past `rows` pad the batch, and are empty.
inline void write_offsets(std::span<const Sequence> rows, Index size, const SequenceOutput& output) {
    std::int32_t end = 0;
    output.offsets[0] = 0;
    for (Index row = 0; row < size; ++row) {
        const auto length = static_cast<std::int32_t>(row < std::ssize(rows) ? rows[row].length : 0);
        end += length;
        output.lengths[row] = length;
        output.offsets[row + 1] = end;
    }
}

/// Points the batch's sequences and masks into `block`, and returns how much of it they take. If it is null, only that
/// size means anything. The sequences must have been measured.
inline Index carve_sequences(const std::vector<Stages>& fields, Index rows, std::byte* block, BatchMemory& batch) {
    Carver carver;
    const auto carve = [&](Index count, Index bytes) {
        const Index offset = carver.add(count, bytes);
        return block != nullptr ? block + offset : nullptr;
    };
    for (std::size_t field = 0; field < fields.size(); ++field) {
        if (!fields[field].sequence) continue;
        SequenceOutput& output = batch.sequences[field];
        output.offsets = reinterpret_cast<std::int32_t*>(carve(rows + 1, sizeof(std::int32_t)));
        output.lengths = reinterpret_cast<std::int32_t*>(carve(rows, sizeof(std::int32_t)));
        batch.outputs[field] = carve(output.entries(rows), bytes_of(fields[field].output()));
        if (!fields[field].sequence->has_mask()) continue;
        batch.outputs[fields[field].mask_field] = carve(output.entries(rows), 1);
        batch.sequences[fields[field].mask_field] = output;
    }
    return carver.bytes();
}

/// For a batch whose rows have been read into `columns`. It truncates the sequences there, gives each variable field
/// and mask its place in `memory`, and writes the offsets and lengths. The values are left to the backend.
inline void place_sequences(const std::vector<Stages>& fields, const BatchJob& job, const Column* columns,
                            GrowingMemory& memory, BatchMemory& batch) {
    batch.sequences.resize(batch.outputs.size());
    for (std::size_t field = 0; field < fields.size(); ++field)
        if (fields[field].sequence)
            batch.sequences[field] = measure_sequences(*fields[field].sequence, job, sequences_in(columns[field], job));
    memory.resize(carve_sequences(fields, job.size, nullptr, batch));
    carve_sequences(fields, job.size, memory.data(), batch);
    for (std::size_t field = 0; field < fields.size(); ++field)
        if (fields[field].sequence) write_offsets(sequences_in(columns[field], job), job.size, batch.sequences[field]);
}

} // namespace tensorloader::detail
