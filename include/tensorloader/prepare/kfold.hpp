// The folds of a cross-validation.
#pragma once

#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/prepare/split_options.hpp>

#include <utility>
#include <vector>

namespace tensorloader {
namespace detail {
std::vector<std::pair<AnyDataset, AnyDataset>> make_folds(const Body& source, Index folds, const SplitOptions& options);
} // namespace detail

/// A pair of (training, validation) for each fold. Each sample is in exactly one validation part, and in all the other
/// training parts. It takes 8 bytes for each sample and fold.
template <Dataset Data>
std::vector<std::pair<AnyDataset, AnyDataset>> kfold(Data data, Index folds, const SplitOptions& options = {}) {
    return detail::make_folds(detail::body_of(std::move(data)), folds, options);
}

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/prepare/kfold.ipp>
#endif
