// Where the fields of one batch lie.
#pragma once

#include <tensorloader/core/schema.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tensorloader::detail {

/// What a field that was stored with variable lengths has in a batch, beside its values.
struct SequenceOutput {
    static constexpr Index not_padded = -1;

    std::int32_t* offsets = nullptr; ///< One more than there are rows. It is null for any other field.
    std::int32_t* lengths = nullptr;
    Index total = 0;          ///< The entries of all rows, without padding.
    Index width = not_padded; ///< The entries of each row, with padding.

    /// The entries that the values of a batch of `rows` have room for.
    Index entries(Index rows) const { return width == not_padded ? total : rows * width; }
};

/// The addresses are in the architecture's memory. Those of sequences change from one batch to the next.
struct BatchMemory {
    std::vector<std::byte*> outputs;       ///< One a field, where the caller's views point.
    std::vector<SequenceOutput> sequences; ///< One a field, or none at all if no field has sequences.

    /// Null unless the field has sequences.
    const SequenceOutput* sequences_of(std::size_t field) const {
        return sequences.empty() || sequences[field].offsets == nullptr ? nullptr : &sequences[field];
    }

    /// What the values of the variable fields take in a batch of `rows`.
    Index variable_bytes(const Schema& schema, Index rows) const {
        Index bytes = 0;
        for (std::size_t field = 0; field < sequences.size(); ++field)
            if (sequences_of(field) != nullptr && schema[field].shape.is_variable())
                bytes += sequences[field].entries(rows) * entry_bytes(schema[field]);
        return bytes;
    }

    /// The shape of a field's values in a batch of `rows`.
    Shape shape_of(const Schema& schema, std::size_t field, Index rows) const {
        const Shape& sample = schema[field].shape;
        if (!sample.is_variable()) return with_first_axis(rows, sample);
        const SequenceOutput& sizes = sequences[field];
        const Shape entry = without_first_axis(sample);
        if (sizes.width == SequenceOutput::not_padded) return with_first_axis(sizes.total, entry);
        return with_first_axis(rows, with_first_axis(sizes.width, entry));
    }
};

} // namespace tensorloader::detail
