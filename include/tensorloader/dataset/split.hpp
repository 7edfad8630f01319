// A random division of a dataset in two.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/dataset/subset.hpp>

#include <cmath>
#include <utility>

namespace tensorloader {

/// Two disjoint parts that cover `data`, each in the source's order. The first has `fraction` of the samples, rounded
/// to the nearest. The division depends only on the size, the fraction and `seed`. It takes 8 bytes a sample.
template <Dataset Data>
std::pair<AnyDataset, AnyDataset> split(Data data, double fraction, std::uint64_t seed = 0) try {
    const AnyDataset whole(std::move(data));
    const Index size = whole.size();
    if (detail::is_nan(fraction) || fraction < 0 || fraction > 1)
        detail::fail({"split: the fraction is ", fraction, ". It must be from 0 to 1: 0.9 for 90%."});
    if (size > Index{1} << 31) detail::fail({"split: ", size, " samples are over the limit of 2^31."});
    if (detail_body(whole)->origin.samples_overlap)
        detail::warn({"split: these samples are windows that overlap, so both parts will hold nearly every token. Open "
                      "other files for validation, or give a stride of the windows' length."});

    Index wanted = std::llround(fraction * static_cast<double>(size));
    std::vector<Index> first;
    std::vector<Index> second;
    first.reserve(wanted);
    second.reserve(size - wanted);
    Rng rng(detail::epoch_key(detail::Purpose::split, seed, 0));
    // Each sample is chosen with the chance (still wanted / still left), which makes every set of that size equally
    // likely.
    for (Index index = 0; index < size; ++index) {
        if (rng.below(size - index) < wanted) {
            first.push_back(index);
            --wanted;
        } else {
            second.push_back(index);
        }
    }
    return {subset(whole, std::move(first)), subset(whole, std::move(second))};
} catch (...) {
    detail::rethrow_as_error("split");
}

} // namespace tensorloader
