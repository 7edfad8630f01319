// Defines the entry point of kfold.hpp.
#pragma once

#include <tensorloader/dataset/split.hpp>
#include <tensorloader/prepare/kfold.hpp>
#include <tensorloader/prepare/sample_sets.hpp>

#include <bit>
#include <cstdint>
#include <map>

namespace tensorloader::detail {

// Each of these returns the fold in which each sample is validated.

inline std::vector<Index> folds_in_order(Index size, Index folds) {
    std::vector<Index> fold_of(size);
    for (Index index = 0; index < size; ++index) fold_of[index] = index * folds / size;
    return fold_of;
}

inline std::vector<Index> folds_at_random(Index size, Index folds, Rng& rng) {
    std::vector<Index> fold_of = folds_in_order(size, folds);
    shuffle_list(fold_of, rng);
    return fold_of;
}

/// The samples are dealt to the folds like cards, one stratum after another. So the folds differ by at most one sample,
/// in each stratum and in all.
inline std::vector<Index> folds_by_strata(const SampleSets& strata, Index folds, Rng& rng) {
    std::vector<Index> next_card(strata.count());
    Index dealt = 0;
    for (const Index stratum : shuffled_numbers(strata.count(), rng)) {
        if (strata.sizes[stratum] < folds)
            fail({"kfold: the stratum with ", strata.name_of(stratum), " has ", strata.sizes[stratum],
                  " samples, which is too small for ", folds,
                  " folds. Use fewer folds, merge rare values, or leave them out with filter_rows."});
        next_card[stratum] = dealt;
        dealt += strata.sizes[stratum];
    }
    std::vector<Index> fold_of(dealt);
    for (const Index index : shuffled_numbers(dealt, rng)) {
        Index& card = next_card[strata.set_of_sample[index]];
        fold_of[index] = card % folds;
        ++card;
    }
    return fold_of;
}

/// Each group goes to the fold that has the fewest samples so far. Large groups come first, so that small ones can even
/// the folds out, and those within a factor of two come in a random order.
inline std::vector<Index> folds_by_groups(const SampleSets& groups, Index folds, Rng& rng) {
    if (groups.count() < folds)
        fail(
            {"kfold: there are ", groups.count(), " groups, which is too few for ", folds, " folds. Use fewer folds."});
    std::multimap<Index, Index> largest_first;
    for (const Index group : shuffled_numbers(groups.count(), rng)) {
        const auto digits = static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(groups.sizes[group])));
        largest_first.emplace(-digits, group);
    }
    std::multimap<Index, Index> folds_by_size;
    for (Index fold = 0; fold < folds; ++fold) folds_by_size.emplace(0, fold);
    std::vector<Index> fold_of_group(groups.count());
    for (const auto& entry : largest_first) {
        const auto [samples, fold] = *folds_by_size.begin();
        folds_by_size.erase(folds_by_size.begin());
        folds_by_size.emplace(samples + groups.sizes[entry.second], fold);
        fold_of_group[entry.second] = fold;
    }
    std::vector<Index> fold_of = groups.set_of_sample;
    for (Index& entry : fold_of) entry = fold_of_group[entry];
    return fold_of;
}

inline std::vector<Index> choose_folds(const Body& source, Index folds, const SplitOptions& options) {
    Rng rng(epoch_key(Purpose::split, options.seed, 0));
    if (options.ordered) return folds_in_order(source->size, folds);
    if (!options.group.empty())
        return folds_by_groups(SampleSets(AnyDataset(source), options.group, "kfold"), folds, rng);
    warn_of_overlap(*source, "kfold");
    if (options.stratify.empty()) return folds_at_random(source->size, folds, rng);
    return folds_by_strata(SampleSets(AnyDataset(source), options.stratify, "kfold"), folds, rng);
}

TENSORLOADER_ENTRY std::vector<std::pair<AnyDataset, AnyDataset>> make_folds(const Body& source, Index folds,
                                                                             const SplitOptions& options) try {
    check_split_options(options, "kfold");
    if (folds < 2 || folds > source->size)
        fail({"kfold: there are ", folds, " folds of ", source->size, " samples. Give from 2 folds to one a sample."});
    if (source->size > most_listed / folds)
        fail({"kfold: ", folds, " folds of ", source->size,
              " samples are over the limit of 2^31 in all. Use fewer folds."});
    const std::vector<Index> fold_of = choose_folds(source, folds, options);
    const ChosenBy by = options.group.empty() ? ChosenBy::library : ChosenBy::user;
    std::vector<std::pair<AnyDataset, AnyDataset>> pairs;
    for (Index fold = 0; fold < folds; ++fold) {
        const Index validated = std::count(fold_of.begin(), fold_of.end(), fold);
        std::vector<Index> training;
        std::vector<Index> validation;
        training.reserve(source->size - validated);
        validation.reserve(validated);
        for (Index index = 0; index < source->size; ++index)
            (fold_of[index] == fold ? validation : training).push_back(index);
        pairs.push_back(make_parts(source, std::move(training), std::move(validation), by));
    }
    return pairs;
} catch (...) {
    rethrow_as_error("kfold");
}

} // namespace tensorloader::detail
