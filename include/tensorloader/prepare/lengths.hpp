// The length of every sample of a variable field.
#pragma once

#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/loader/length_pass.hpp>

#include <string>
#include <utility>
#include <vector>

namespace tensorloader {

/// Each counts the entries of the first axis. Data in memory, and a format with an index, answer from their offsets.
/// Any other dataset is read once, on workers.
template <Dataset Data> std::vector<Index> lengths(Data data, const std::string& field) try {
    const detail::Body body = detail::body_of(std::move(data));
    return detail::read_lengths(body, detail::variable_field_named(*body, field, "lengths"), BadSamples::fail, {});
} catch (...) {
    detail::rethrow_as_error("lengths");
}

} // namespace tensorloader
