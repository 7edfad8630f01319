// The samples that a dataset does not reject.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

#include <utility>

namespace tensorloader {
namespace detail {
AnyDataset make_without_bad_samples(const Body& source);
} // namespace detail

/// A subset in the source's order, from one pass on the default number of workers. A dataset that draws random numbers
/// is judged by its samples of seed 0 and epoch 0.
template <Dataset Data> AnyDataset without_bad_samples(Data data) {
    return detail::make_without_bad_samples(detail::body_of(std::move(data)));
}

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/prepare/without_bad_samples.ipp>
#endif
