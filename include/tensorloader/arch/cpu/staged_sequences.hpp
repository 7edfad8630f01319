// What a StagedDataset does to a variable field.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/cpu/sequence_writer.hpp>
#include <tensorloader/arch/place_sequences.hpp>
#include <tensorloader/dataset/row_set.hpp>
#include <tensorloader/transform/stages.hpp>

#include <algorithm>
#include <cstddef>

namespace tensorloader::detail::cpu {

/// A sample is made by itself, so it can be padded only to a given length. The field and its mask are then fixed ones.
class StagedSequences {
public:
    StagedSequences(const Stages& stages, std::size_t field, Isa isa)
        : steps_(*stages.sequence), field_(field), mask_field_(stages.mask_field), writer_(stages, isa),
          output_bytes_(bytes_of(stages.output())) {
        if (steps_.padding && steps_.padding->length == 0)
            fail({"transformed: pad has no length for \"", steps_.stored.name,
                  "\", and a dataset has no batch to take the longest from. Give a length, or give the step to the "
                  "loader."});
    }

    bool is_wanted(const RowSet& rows) const { return rows.wants(field_) || wants_mask(rows); }

    /// Makes row `k` of `rows` from `sequence`, which is the job's row `row`.
    void make(const BatchJob& job, Index row, Sequence sequence, const RowSet& rows, std::size_t k) const {
        sequence.length = std::min(sequence.length, steps_.longest);
        if (steps_.padding)
            make_padded(job, row, sequence, rows, k);
        else
            rows.sequence(field_, k) = writer_.keeps_values() ? sequence : converted(job, row, sequence, *rows.context);
    }

private:
    bool wants_mask(const RowSet& rows) const { return steps_.has_mask() && rows.wants(mask_field_); }

    void make_padded(const BatchJob& job, Index row, const Sequence& sequence, const RowSet& rows,
                     std::size_t k) const {
        if (sequence.length > steps_.padding->length) fail_too_long_to_pad(steps_, job.describe(row), sequence.length);
        const Index width = steps_.width(sequence.length);
        ReadAhead none;
        if (rows.wants(field_))
            writer_.write_row(job, row, sequence, width, rows.at(field_, k), rows.context->scratch, none);
        if (wants_mask(rows)) writer_.write_mask(sequence.length, width, rows.at(mask_field_, k));
    }

    Sequence converted(const BatchJob& job, Index row, const Sequence& sequence, ReadContext& context) const {
        if (sequence.length > max_bytes / output_bytes_)
            fail({job.describe(row), ": \"", steps_.stored.name, "\" comes to over 64 GiB. Put truncate first."});
        std::byte* values = context.allocate_sequence(sequence.length * output_bytes_);
        ReadAhead none;
        writer_.write_row(job, row, sequence, sequence.length, values, context.scratch, none);
        return {.data = values, .length = sequence.length, .is_writable = true};
    }

    SequenceSteps steps_;
    std::size_t field_;
    std::size_t mask_field_;
    SequenceWriter writer_;
    Index output_bytes_; ///< Of one entry.
};

} // namespace tensorloader::detail::cpu
