// One pass that finds the length of each sample of a variable field.
#pragma once

#include <tensorloader/dataset/dataset_body.hpp>
#include <tensorloader/dataset/rejections.hpp>

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace tensorloader::detail {

/// The index of the variable field of that name. If there is none, the error names `caller`.
inline std::size_t variable_field_named(const DatasetBody& data, std::string_view name, const char* caller) {
    const std::size_t field = data.field_named(name, caller);
    if (!data.schema[field].shape.is_variable())
        fail({caller, ": ", describe(data.schema[field]),
              " has a fixed shape. Name a field whose first axis is tl::variable."});
    return field;
}

/// It reads no other field, and none of this one's values where the dataset can point to those. Under
/// `BadSamples::fail` a rejected sample is an error, and otherwise it has `mark_rejected` of its length.
std::vector<Index> read_lengths(const Body& data, std::size_t field, BadSamples bad_samples,
                                std::optional<int> workers);

} // namespace tensorloader::detail

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/loader/length_pass.ipp>
#endif
