// A random division of a dataset in two.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/dataset/subset.hpp>

#include <cmath>
#include <utility>

namespace tensorloader {
namespace detail {

/// The most indices that a function which divides or filters a dataset lists.
inline constexpr Index most_listed = Index{1} << 31;

inline void check_fraction(double fraction) {
    if (is_nan(fraction) || fraction < 0 || fraction > 1)
        fail({"split: the fraction is ", fraction, ". It must be from 0 to 1: 0.9 for 90%."});
}

inline void check_listed(Index samples, const char* caller) {
    if (samples > most_listed) fail({caller, ": ", samples, " samples are over the limit of 2^31."});
}

/// For a division that puts neighbouring samples in different parts.
inline void warn_of_overlap(const DatasetBody& data, const char* caller) {
    if (!data.origin.samples_overlap) return;
    warn({caller, ": these samples are windows that overlap, so both parts will hold nearly every token or row. Set "
                  "ordered, or give a stride of the windows' length."});
}

inline std::pair<AnyDataset, AnyDataset> make_parts(const Body& source, IndexList first, IndexList second,
                                                    ChosenBy by) {
    return {make_subset(source, std::move(first), by), make_subset(source, std::move(second), by)};
}

} // namespace detail

/// Two disjoint parts that cover `data`, each in the source's order. The first has `fraction` of the samples, rounded
/// to the nearest. The division depends only on the size, the fraction and `seed`. It takes 8 bytes a sample.
template <Dataset Data>
std::pair<AnyDataset, AnyDataset> split(Data data, double fraction, std::uint64_t seed = 0) try {
    const AnyDataset whole(std::move(data));
    const Index size = whole.size();
    detail::check_fraction(fraction);
    detail::check_listed(size, "split");
    detail::warn_of_overlap(*detail_body(whole), "split");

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
    return detail::make_parts(detail_body(whole), std::move(first), std::move(second), detail::ChosenBy::library);
} catch (...) {
    detail::rethrow_as_error("split");
}

} // namespace tensorloader
