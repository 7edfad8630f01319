// A division of a dataset in two, by strata, by groups or in order.
#pragma once

#include <tensorloader/dataset/split.hpp>
#include <tensorloader/prepare/split_options.hpp>

#include <utility>

namespace tensorloader {
namespace detail {
std::pair<AnyDataset, AnyDataset> make_split(const Body& source, double fraction, const SplitOptions& options);
} // namespace detail

/// Two disjoint parts that cover `data`, each in the source's order. The first has about `fraction` of the samples.
/// With only a seed among the options, it is the `split` that takes a seed.
template <Dataset Data>
std::pair<AnyDataset, AnyDataset> split(Data data, double fraction, const SplitOptions& options) {
    return detail::make_split(detail::body_of(std::move(data)), fraction, options);
}

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/prepare/split_by.ipp>
#endif
