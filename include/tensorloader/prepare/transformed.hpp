// Steps as a dataset, so that what they make can be mapped, packed or saved.
#pragma once

#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/transform/step.hpp>

#include <utility>
#include <vector>

namespace tensorloader {
namespace detail {
AnyDataset make_transformed(const Body& source, const std::vector<Transform>& transforms);
} // namespace detail

/// The samples of `data` after the steps, which run on the host. Random ones draw anew in each epoch, independently of
/// a loader's own steps and of those in any other `transformed` around this one.
template <Dataset Data> AnyDataset transformed(Data data, const std::vector<Transform>& transforms) {
    return detail::make_transformed(detail::body_of(std::move(data)), transforms);
}

/// The same, for one field's steps.
template <Dataset Data, std::same_as<Transform> One> AnyDataset transformed(Data data, const One& transform) {
    return detail::make_transformed(detail::body_of(std::move(data)), std::vector<Transform>(1, transform));
}

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/prepare/transformed.ipp>
#endif
