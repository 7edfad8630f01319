// Datasets end to end: the same fields with more samples.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

namespace tensorloader {
namespace detail {

AnyDataset make_concat(const std::vector<Body>& parts);

} // namespace detail

/// The samples of the first part, then those of the next. The schemas must be equal.
template <Dataset First, Dataset... Rest> AnyDataset concat(First first, Rest... rest) {
    return detail::make_concat({detail::body_of(std::move(first)), detail::body_of(std::move(rest))...});
}

/// The same, for parts that are counted at run time.
template <Dataset Data> AnyDataset concat(const std::vector<Data>& parts) try {
    std::vector<detail::Body> bodies;
    bodies.reserve(parts.size());
    for (const Data& part : parts) bodies.push_back(detail::body_of(part));
    return detail::make_concat(bodies);
} catch (...) {
    detail::rethrow_as_error("concat");
}

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/dataset/concat.ipp>
#endif
