// Datasets side by side: the same samples with more fields.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

namespace tensorloader {
namespace detail {

AnyDataset make_zip(std::vector<Body> parts);

} // namespace detail

/// Sample i has the fields of sample i of every part. The parts must be equally long, and their names must differ.
template <Dataset First, Dataset... Rest> AnyDataset zip(First first, Rest... rest) {
    return detail::make_zip({detail::body_of(std::move(first)), detail::body_of(std::move(rest))...});
}

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/dataset/zip.ipp>
#endif
