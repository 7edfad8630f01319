// A dataset of one variable field that lies in memory.
#pragma once

#include <tensorloader/core/warning.hpp>
#include <tensorloader/dataset/array.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/sequence.hpp>

#include <concepts>
#include <memory>
#include <ranges>
#include <string>
#include <utility>

namespace tensorloader {
namespace detail {

template <std::integral Offset> class RaggedDataset final : public DatasetBody {
public:
    /// The offsets have passed `check_offsets`. `owner` keeps `values` alive.
    RaggedDataset(const void* values, std::shared_ptr<const void> owner, HeldElements<Offset> offsets,
                  const Field& field)
        : DatasetBody(std::ssize(offsets.elements) - 1, Schema(1, field), origin_of(offsets.elements, field)),
          values_(static_cast<const std::byte*>(values)), entry_bytes_(entry_bytes(field)), owner_(std::move(owner)),
          offsets_(std::move(offsets)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        if (!rows.wants(0)) return;
        const Offset* offsets = offsets_.elements.data();
        for (std::size_t k = 0; k < indices.size(); ++k) {
            const auto first = static_cast<Index>(offsets[indices[k]]);
            const auto end = static_cast<Index>(offsets[indices[k] + 1]);
            rows.sequence(0, k) = {.data = values_ + first * entry_bytes_, .length = end - first};
        }
    }

private:
    static Origin origin_of(std::span<const Offset> offsets, const Field& field) {
        const auto entries = static_cast<double>(offsets.back() - offsets.front());
        const double mean_length = entries / static_cast<double>(std::max<std::size_t>(offsets.size() - 1, 1));
        return {.stored_row_bytes = mean_length * static_cast<double>(entry_bytes(field)) + sizeof(Offset)};
    }

    const std::byte* values_;
    Index entry_bytes_;
    std::shared_ptr<const void> owner_;
    HeldElements<Offset> offsets_;
};

/// Throws unless the offsets rise, and stay within `entries`.
template <std::integral Offset> void check_offsets(std::span<const Offset> offsets, Index entries) {
    if (offsets.empty()) fail({"there are no offsets. Give one more than there are samples, starting with 0."});
    if (std::cmp_less(offsets[0], 0) || std::cmp_greater(offsets[0], entries))
        fail({"sample 0 starts at the offset ", offsets[0], ", outside the ", entries, " entries of the values."});
    for (std::size_t sample = 0; sample + 1 < offsets.size(); ++sample) {
        const Offset first = offsets[sample];
        const Offset end = offsets[sample + 1];
        if (end < first)
            fail({"the offsets go backwards at sample ", sample, ", from ", first, " to ", end,
                  ". Give where each sample starts and then where the last ends, not their lengths."});
        if (std::cmp_greater(end, entries))
            fail({"sample ", sample, " ends at the offset ", end, ", but the values have ", entries,
                  " entries. Offsets count entries of the first axis, not elements or bytes."});
    }
    if (offsets[0] == 0 && std::cmp_less(offsets.back(), entries))
        warn({"ragged: the last offset is ", offsets.back(), ", so the last ",
              entries - static_cast<Index>(offsets.back()), " entries are in no sample. End the offsets with ", entries,
              ", or give only the values that are used."});
    if (offsets[0] != 0 && std::cmp_equal(offsets.back(), entries))
        warn({"ragged: the first offset is ", offsets[0], ", so the entries before it are in no sample. Start the ",
              "offsets with 0, and leave samples out with subset."});
}

} // namespace detail

/// Sample i is the entries of `values` from `offsets[i]` up to `offsets[i + 1]`, so there is one more offset than there
/// are samples. An entry has the shape `other_axes`. Each of the two ranges is borrowed or owned as by `array`.
/// `layout` names the axes of one sample, the variable one first.
template <detail::ElementRange Values, detail::ElementRange Offsets>
AnyDataset ragged(Values&& values, Offsets&& offsets, const std::string& name, const Shape& other_axes = {},
                  std::string layout = "") requires std::integral<std::ranges::range_value_t<Offsets>>
try {
    using Offset = std::ranges::range_value_t<Offsets>;
    const Field field{name, dtype_of<std::ranges::range_value_t<Values>>, detail::with_variable_axis(other_axes),
                      std::move(layout)};
    detail::check_field(field);
    const auto count = static_cast<Index>(std::ranges::size(values));
    if (count % other_axes.elements() != 0)
        detail::fail(
            {"there are ", count, " values, which is no whole number of entries of ", to_string(other_axes), "."});
    detail::check_offsets<Offset>({std::ranges::data(offsets), std::ranges::size(offsets)},
                                  count / other_axes.elements());
    const auto held = detail::borrow_or_own(std::forward<Values>(values));
    return detail::make_dataset<detail::RaggedDataset<Offset>>(
        held.elements.data(), held.owner, detail::borrow_or_own(std::forward<Offsets>(offsets)), field);
} catch (const Error&) {
    detail::fail_nested({"ragged \"", name, "\""});
} catch (...) {
    detail::rethrow_as_error("ragged");
}

} // namespace tensorloader
