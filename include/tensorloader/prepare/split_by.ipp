// Defines the entry point of split_by.hpp.
#pragma once

#include <tensorloader/dataset/slice.hpp>
#include <tensorloader/prepare/sample_sets.hpp>
#include <tensorloader/prepare/split_by.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace tensorloader::detail {

/// Returns how many samples of each stratum go to the first part, which should have `wanted` in all. Each stratum gets
/// its exact share rounded down or up, and has a sample in each part.
inline std::vector<Index> stratum_shares(const SampleSets& strata, Index wanted, Rng& rng) {
    const Index size = std::ssize(strata.set_of_sample);
    for (Index stratum = 0; stratum < strata.count(); ++stratum)
        if (strata.sizes[stratum] == 1)
            fail({"split: the stratum with ", strata.name_of(stratum),
                  " has only 1 sample, which is too small to be in ",
                  "both parts. Merge rare values, or leave them out with filter_rows."});
    if (const Index smaller = std::min(wanted, size - wanted); smaller < strata.count())
        fail({"split: one part would have ", smaller, " samples, which is too small to hold each of the ",
              strata.count(), " strata. Give a fraction nearer to 0.5, or do not stratify."});

    // The exact share is `exact` / `size`. The limit on the size keeps these products within an Index.
    std::vector<Index> shares(strata.count());
    std::multimap<Index, Index> by_shortfall; // The largest is first, and ties are in a random order.
    Index left = wanted;
    for (const Index stratum : shuffled_numbers(strata.count(), rng)) {
        const Index exact = strata.sizes[stratum] * wanted;
        shares[stratum] = std::max<Index>(exact / size, 1);
        left -= shares[stratum];
        const Index shortfall = exact - shares[stratum] * size;
        if (shortfall > 0 && shares[stratum] + 1 < strata.sizes[stratum]) by_shortfall.emplace(-shortfall, stratum);
    }
    for (const auto& entry : by_shortfall) {
        if (left <= 0) break;
        ++shares[entry.second];
        --left;
    }
    return shares;
}

/// Returns whether each sample is in the first part.
inline std::vector<bool> choose_by_strata(const SampleSets& strata, Index wanted, Rng& rng) {
    std::vector<Index> still_wanted = stratum_shares(strata, wanted, rng);
    std::vector<Index> still_left = strata.sizes;
    std::vector<bool> is_first;
    for (const Index stratum : strata.set_of_sample) {
        is_first.push_back(rng.below(still_left[stratum]) < still_wanted[stratum]);
        if (is_first.back()) --still_wanted[stratum];
        --still_left[stratum];
    }
    return is_first;
}

/// The groups come in a random order, and the smaller part takes each one that brings it nearer to its size.
inline std::vector<bool> choose_by_groups(const SampleSets& groups, Index wanted, Rng& rng) {
    if (groups.count() < 2)
        fail({"split: every sample has ", groups.name_of(0), ", and one group is too few to be divided. Group by ",
              "another field."});
    const Index size = std::ssize(groups.set_of_sample);
    const bool first_is_smaller = wanted <= size - wanted;
    const Index target = std::min(wanted, size - wanted);
    const std::vector<Index> order = shuffled_numbers(groups.count(), rng);
    std::vector<bool> is_in_smaller(groups.count());
    Index taken = 0;
    Index smallest = order[0];
    for (const Index group : order) {
        if (groups.sizes[group] < groups.sizes[smallest]) smallest = group;
        if (groups.sizes[group] >= 2 * (target - taken)) continue;
        is_in_smaller[group] = true;
        taken += groups.sizes[group];
    }
    if (taken == 0) is_in_smaller[smallest] = true;

    std::vector<bool> is_first;
    for (const Index group : groups.set_of_sample) is_first.push_back(is_in_smaller[group] == first_is_smaller);
    return is_first;
}

inline std::pair<AnyDataset, AnyDataset> split_in_order(const Body& source, Index wanted) {
    return {make_dataset<SliceDataset>(source, 0, wanted),
            make_dataset<SliceDataset>(source, wanted, source->size - wanted)};
}

TENSORLOADER_ENTRY std::pair<AnyDataset, AnyDataset> make_split(const Body& source, double fraction,
                                                                const SplitOptions& options) try {
    check_split_options(options, "split");
    check_fraction(fraction);
    const Index wanted = std::min<Index>(std::llround(fraction * static_cast<double>(source->size)), source->size);
    if (options.ordered) return split_in_order(source, wanted);
    const bool by_strata = !options.stratify.empty();
    if (!by_strata && options.group.empty()) return split(AnyDataset(source), fraction, options.seed);

    check_listed(source->size, "split");
    const SampleSets sets(AnyDataset(source), by_strata ? options.stratify : options.group, "split");
    if (fraction == 0 || fraction == 1 || source->size == 0) return split_in_order(source, wanted);
    if (by_strata) warn_of_overlap(*source, "split");
    Rng rng(epoch_key(Purpose::split, options.seed, 0));
    const std::vector<bool> is_first =
        by_strata ? choose_by_strata(sets, wanted, rng) : choose_by_groups(sets, wanted, rng);
    std::vector<Index> first;
    std::vector<Index> second;
    for (Index index = 0; index < source->size; ++index) (is_first[index] ? first : second).push_back(index);
    // The gaps between groups lie where the user has said that samples do not belong together.
    return make_parts(source, std::move(first), std::move(second), by_strata ? ChosenBy::library : ChosenBy::user);
} catch (...) {
    rethrow_as_error("split");
}

} // namespace tensorloader::detail
