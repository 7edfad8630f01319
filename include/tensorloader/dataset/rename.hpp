// A dataset with another name for one field.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

#include <string>
#include <utility>

namespace tensorloader {
namespace detail {
AnyDataset make_renamed(const Body& source, const std::string& old_name, const std::string& new_name);
} // namespace detail

/// The same samples and fields, with a new name for one.
template <Dataset Data> AnyDataset rename(Data data, const std::string& old_name, const std::string& new_name) {
    return detail::make_renamed(detail::body_of(std::move(data)), old_name, new_name);
}

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/dataset/rename.ipp>
#endif
