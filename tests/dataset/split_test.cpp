// Splits by strata, by groups and in order, and the folds of a cross-validation.
#include "support/loading.hpp"
#include "support/warnings.hpp"

#include <cmath>
#include <map>
#include <set>

namespace split_test {

/// "x" is the index.
tl::AnyDataset labelled(const List& labels) {
    return tl::zip(counting(std::ssize(labels)), tl::array(List(labels), {labels.size()}, "label"));
}

/// Each of some labels comes at least `fewest` times, in a random order.
List random_labels(tl::Rng& rng, Index fewest) {
    List labels;
    const Index count = 5 + rng.below(6);
    for (Index label = 0; label < count; ++label) {
        const Index more = rng.below(2) == 0 ? rng.below(4) : rng.below(100);
        labels.insert(labels.end(), fewest + more, INT64_MAX - label); // A double would confuse these.
    }
    for (std::size_t i = 1; i < labels.size(); ++i) std::swap(labels[i], labels[rng.below(static_cast<Index>(i) + 1)]);
    return labels;
}

List indices(const tl::AnyDataset& part) { return one_epoch(DataLoader(part, {.batch_size = 1000, .workers = 0})); }

std::map<Index, Index> tally(const List& labels, const List& chosen) {
    std::map<Index, Index> counts;
    for (const Index index : chosen) ++counts[labels[index]];
    return counts;
}

void require_cover(const List& first, const List& second, Index size) {
    REQUIRE(first == sorted(first));
    REQUIRE(second == sorted(second));
    REQUIRE(sorted(first + second) == iota(size));
}

TEST_CASE("with only a seed, the options give the split that takes a seed") {
    const List expected = indices(tl::split(counting(100), 0.3, 5).first);
    CHECK(indices(tl::split(counting(100), 0.3, {.seed = 5}).first) == expected);
    // Clang warns of a seed in braces, but released programs may write one, and it must not become ambiguous.
    DOCTEST_CLANG_SUPPRESS_WARNING_WITH_PUSH("-Wbraced-scalar-init")
    CHECK(indices(tl::split(counting(100), 0.3, {5}).first) == expected);
    DOCTEST_CLANG_SUPPRESS_WARNING_POP
    CHECK(indices(tl::split(counting(100), 0.3, {}).first) == indices(tl::split(counting(100), 0.3).first));
}

TEST_CASE("an ordered split cuts the data once, at any size") {
    const auto [past, future] = tl::split(counting(10), 0.75, {.ordered = true});
    CHECK(indices(past) == iota(8));
    CHECK(indices(future) == List{8, 9});
    const tl::AnyDataset half = tl::split(generated(Index{1} << 60), 0.5, {.ordered = true}).second;
    CHECK(xs(DataLoader(half).next()) == List{Index{1} << 59});
}

TEST_CASE("a stratified split gives each stratum its share to within a sample, and a sample in each part") {
    for (int round = 0; round < 200; ++round) {
        INFO("round " << round);
        tl::Rng rng(round);
        const List labels = random_labels(rng, round % 2 == 0 ? 4 : 10);
        const Index size = std::ssize(labels);
        const double fraction = 0.25 + 0.5 * rng.uniform();
        const auto [first, second] = tl::split(labelled(labels), fraction, {.seed = rng(), .stratify = "label"});
        require_cover(indices(first), indices(second), size);
        const auto wanted = static_cast<double>(std::llround(fraction * static_cast<double>(size)));
        if (round % 2 == 1) REQUIRE(static_cast<double>(first.size()) == wanted);
        std::map<Index, Index> in_first = tally(labels, indices(first));
        for (const auto& [label, count] : tally(labels, iota(size))) {
            const double exact = static_cast<double>(count) * wanted / static_cast<double>(size);
            REQUIRE(std::fabs(static_cast<double>(in_first[label]) - exact) < 1);
        }
    }
    const List rare = List(96, 0) + List{1, 1, 2, 2};
    const tl::AnyDataset tenth = tl::split(labelled(rare), 0.9, {.stratify = "label"}).second;
    CHECK(tally(rare, indices(tenth)).size() == 3);
}

TEST_CASE("a grouped split keeps each group whole, and comes as near to the fraction as half of a group") {
    for (int round = 0; round < 200; ++round) {
        INFO("round " << round);
        tl::Rng rng(round);
        const List groups = random_labels(rng, 1);
        const double fraction = 0.01 + 0.98 * rng.uniform();
        const auto [first, second] = tl::split(labelled(groups), fraction, {.seed = rng(), .group = "label"});
        require_cover(indices(first), indices(second), std::ssize(groups));
        REQUIRE((first.size() > 0 && second.size() > 0));
        const std::map<Index, Index> in_second = tally(groups, indices(second));
        for (const auto& entry : tally(groups, indices(first))) REQUIRE_FALSE(in_second.contains(entry.first));
        Index largest = 0;
        for (const auto& entry : tally(groups, iota(std::ssize(groups)))) largest = std::max(largest, entry.second);
        const Index wanted = std::llround(fraction * static_cast<double>(groups.size()));
        if (std::min(first.size(), second.size()) > largest) REQUIRE(2 * std::abs(first.size() - wanted) <= largest);
    }
}

TEST_CASE("every sample is equally likely to be held out, however the data is divided") {
    List labels;
    for (Index i = 0; i < 24; ++i) labels.push_back(i % 8);
    const tl::AnyDataset data = labelled(labels);
    constexpr int seeds = 300;
    for (tl::SplitOptions options : {tl::SplitOptions{}, {.stratify = "label"}, {.group = "label"}}) {
        List by_split(24);
        List by_fold(24);
        for (options.seed = 0; options.seed < seeds; ++options.seed) {
            for (const Index index : indices(tl::split(data, 0.5, options).second)) ++by_split[index];
            for (const Index index : indices(tl::kfold(data, 2, options)[0].second)) ++by_fold[index];
        }
        // The deviation is 8.7.
        for (const Index count : by_split) CHECK(std::abs(count - seeds / 2) < 40);
        for (const Index count : by_fold) CHECK(std::abs(count - seeds / 2) < 40);
    }
}

TEST_CASE("kfold validates each sample once, in folds that are even") {
    for (int round = 0; round < 200; ++round) {
        INFO("round " << round);
        tl::Rng rng(round);
        const Index folds = 2 + rng.below(4);
        const List labels = random_labels(rng, folds);
        const Index size = std::ssize(labels);
        const tl::SplitOptions options{.seed = rng(),
                                       .stratify = round % 4 == 1 ? "label" : "",
                                       .group = round % 4 == 2 ? "label" : "",
                                       .ordered = round % 4 == 3};
        const std::map<Index, Index> totals = tally(labels, iota(size));
        Index largest = 1;
        for (const auto& entry : totals) largest = options.group.empty() ? 1 : std::max(largest, entry.second);
        List validated;
        List sizes;
        for (const auto& [training, validation] : tl::kfold(labelled(labels), folds, options)) {
            const List held_out = indices(validation);
            require_cover(indices(training), held_out, size);
            validated = validated + held_out;
            sizes.push_back(validation.size());
            std::map<Index, Index> counts = tally(labels, held_out);
            for (const auto& [label, total] : totals) {
                if (!options.stratify.empty()) REQUIRE(std::abs(counts[label] * folds - total) < folds);
                if (!options.group.empty()) REQUIRE((counts[label] == 0 || counts[label] == total));
            }
        }
        REQUIRE(std::ssize(sizes) == folds);
        REQUIRE(sorted(sizes).front() > 0);
        REQUIRE(sorted(sizes).back() - sorted(sizes).front() <= largest);
        REQUIRE(sorted(validated) == iota(size));
        REQUIRE((validated == iota(size)) == options.ordered);
    }
}

TEST_CASE("a seed keeps giving the same division") {
    const tl::AnyDataset data = labelled({0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 0});
    // The tests above check that such divisions are right. These only freeze the draws.
    CHECK(indices(tl::split(data, 0.6, {.seed = 1, .stratify = "label"}).second) == List{3, 4, 5, 6, 8, 10});
    CHECK(indices(tl::split(data, 0.6, {.seed = 1, .group = "label"}).second) == List{1, 3, 5, 7, 9, 11});
    CHECK(indices(tl::kfold(data, 3, {.seed = 1})[0].second) == List{4, 8, 9, 10, 13});
    CHECK(indices(tl::kfold(data, 3, {.seed = 1, .stratify = "label"})[0].second) == List{0, 2, 5, 11, 12});
    CHECK(indices(tl::kfold(data, 3, {.seed = 1, .group = "label"})[1].second) == List{1, 2, 5, 6, 9, 10});
}

TEST_CASE("dividing windows that overlap gives a warning, unless it is done in order") {
    const tl::AnyDataset windows = tl::windows(counting(20), {.length = 4});
    CHECK_WARNING("split: these samples are windows that overlap", tl::split(windows, 0.5, {.seed = 1}));
    CHECK_WARNING("kfold: these samples are windows that overlap", tl::kfold(tl::select(windows, {"x"}), 2));
    CHECK_NO_WARNING(tl::split(windows, 0.5, {.ordered = true}));
    CHECK_NO_WARNING(tl::kfold(tl::windows(counting(20), {.length = 4, .stride = 4}), 2));
}

TEST_CASE("windows across gaps that the user did not choose give a warning") {
    const tl::AnyDataset data = labelled({7, 7, 7, 7, 8, 8, 8, 8, 7, 7, 7, 7});
    const auto windows = [](const tl::AnyDataset& part) { return tl::windows(part, {.length = 2}); };
    const auto spotty = tl::generate(9, {{"x"}}, [](Index index, tl::Row row) {
        if (index == 4) row.reject("it is torn");
    });
    for (const tl::AnyDataset& part :
         {tl::split(data, 0.5).first, tl::split(data, 0.5, {.stratify = "label"}).first,
          tl::pack(tl::select(tl::kfold(data, 3, {.ordered = true})[1].first, {"x"})), tl::without_bad_samples(spotty)})
        CHECK_WARNING("has left gaps in these samples", windows(tl::concat(part, part)));
    for (const tl::AnyDataset& part :
         {tl::split(data, 0.5, {.ordered = true}).second, tl::split(data, 0.7, {.group = "label"}).first,
          tl::kfold(data, 3, {.ordered = true})[2].first, tl::subset(data, {0, 2, 4}), tl::without_bad_samples(data)})
        CHECK_NO_WARNING(windows(part));
}

TEST_CASE("a division that cannot be made is refused") {
    const tl::AnyDataset data = labelled({7, 7, 7, 7, 8, 8, 8, 9, 9});
    CHECK_ERROR("split: there is no field \"y\"", tl::split(data, 0.5, {.stratify = "y"}));
    CHECK_ERROR("kfold: there is no field \"y\"", tl::kfold(data, 2, {.group = "y"}));
    CHECK_ERROR("Set only one", tl::split(data, 0.5, {.stratify = "label", .ordered = true}));
    CHECK_ERROR("Set only one", tl::kfold(data, 2, {.stratify = "label", .group = "x"}));
    CHECK_ERROR("the fraction is 90", tl::split(data, 90, {.ordered = true}));
    CHECK_ERROR("the value 8 of \"label\" has only 1 sample",
                tl::split(labelled({7, 7, 7, 8}), 0.5, {.stratify = "label"}));
    CHECK_ERROR("would have 1 samples, which is too small to hold each of the 3 strata",
                tl::split(data, 0.9, {.stratify = "label"}));
    CHECK_ERROR("one group is too few", tl::split(labelled({7, 7}), 0.5, {.group = "label"}));
    CHECK_ERROR("the value 9 of \"label\" has 2 samples, which is too small for 3 folds",
                tl::kfold(data, 3, {.stratify = "label"}));
    CHECK_ERROR("3 groups, which is too few for 4 folds", tl::kfold(data, 4, {.group = "label"}));
    CHECK_ERROR("1 folds of 9 samples", tl::kfold(data, 1));
    CHECK_ERROR("10 folds of 9 samples", tl::kfold(data, 10));
    CHECK_ERROR("over the limit", tl::kfold(generated(100000), 100000));
    CHECK_ERROR("over the limit", tl::split(generated(Index{1} << 40), 0.5, {.group = "x"}));
    CHECK_ERROR("has 2 values a sample", tl::split(tl::array(iota(8), {4, 2}, "x"), 0.5, {.stratify = "x"}));
    const std::vector<float> floats{0.F, -0.F, 1, NAN};
    CHECK_ERROR("\"x\" is NaN in sample 3", tl::kfold(tl::array(floats, {4}, "x"), 2, {.group = "x"}));
    CHECK_ERROR("one group", tl::split(tl::array(std::span(floats).first(2), {2}, "x"), 0.5, {.group = "x"}));
}

} // namespace split_test
