// Some of the fields of a dataset.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

#include <string>
#include <utility>
#include <vector>

namespace tensorloader {
namespace detail {
AnyDataset make_selection(const Body& source, const std::vector<std::string>& names);
} // namespace detail

/// The same samples with only these fields, in this order. The others are not read, unless one `read` or function of
/// yours fills them together with one of these.
template <Dataset Data> AnyDataset select(Data data, const std::vector<std::string>& fields) {
    return detail::make_selection(detail::body_of(std::move(data)), fields);
}

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/dataset/select.ipp>
#endif
