// What a variable field's steps do to its length.
#pragma once

#include <tensorloader/core/schema.hpp>
#include <tensorloader/transform/plan.hpp>

#include <optional>
#include <string>
#include <vector>

namespace tensorloader::detail {

/// The options of `pad`, and what the steps after it do to the padding.
struct Padding {
    Index length = 0;
    double value = 0;
    Index multiple = 1;
    bool left = false;
    std::string mask{};
    std::vector<Plan> plans{}; ///< They turn one entry that is filled with `value` into the padding of the output.

    /// The length that rows get in a batch whose longest has `longest` entries.
    Index width(Index longest) const { return round_up(length > 0 ? length : longest, multiple); }
};

struct SequenceSteps {
    Field stored{};
    Index longest = max_size; ///< Entries past these are dropped.
    std::optional<Padding> padding{};
    Index budget = 0; ///< If it is not 0, ByLength has cut the batches so that none has more entries.

    /// The entries that each row of a batch counts for, if its longest has `length`.
    Index width(Index length) const { return padding ? padding->width(length) : length; }
    bool has_mask() const { return padding && !padding->mask.empty(); }

    /// The field of a batch, if the steps turn each entry into `entry`.
    Field output(const Field& entry) const {
        Field field = entry;
        const bool is_fixed = padding && padding->length > 0;
        field.shape = is_fixed ? with_first_axis(padding->width(0), entry.shape) : with_variable_axis(entry.shape);
        const bool names_every_axis = !stored.layout.empty() && std::ssize(entry.layout) == entry.shape.rank();
        const bool can_name = names_every_axis && entry.layout.find(stored.layout[0]) == std::string::npos;
        field.layout = can_name ? stored.layout[0] + entry.layout : "";
        return field;
    }

    /// There must be one.
    Field mask() const {
        return {padding->mask, DType::u8, padding->length > 0 ? Shape{padding->width(0)} : Shape{variable}};
    }
};

} // namespace tensorloader::detail
