#include "support/loading.hpp"

#include <cfloat>
#include <cmath>
#include <set>

namespace mixture_test {

Index sum(const List& values) { return std::accumulate(values.begin(), values.end(), Index{0}); }

List stretch(const tl::Mixture& mixture, Index epoch, Index first, Index count, std::uint64_t seed = 42) {
    List indices(count);
    mixture.order({sum(mixture.sizes.values()), seed, epoch}).fill(first, indices);
    return indices;
}

std::size_t part_of(Index index, const List& sizes) {
    std::size_t part = 0;
    while (index >= sizes.at(part)) {
        index -= sizes[part];
        ++part;
    }
    return part;
}

/// The furthest that a part's count in any stretch of the order is from its share of that stretch.
double worst_error(const List& order, const List& sizes, const List& weights) {
    double worst = 0;
    for (std::size_t part = 0; part < sizes.size(); ++part) {
        // These count in units of one over the sum of the weights, so they are exact.
        Index ahead = 0;
        Index most_ahead = 0;
        Index least_ahead = 0;
        const Index whole = sum(weights);
        for (const Index index : order) {
            ahead += (part_of(index, sizes) == part ? whole : 0) - weights[part];
            most_ahead = std::max(most_ahead, ahead);
            least_ahead = std::min(least_ahead, ahead);
        }
        worst = std::max(worst, static_cast<double>(most_ahead - least_ahead) / static_cast<double>(whole));
    }
    return worst;
}

/// Whether some sample comes again before all of its part have come. The order starts at the beginning.
bool repeats_early(const List& order, const List& sizes) {
    std::vector<std::set<Index>> seen(sizes.size());
    for (const Index index : order) {
        const std::size_t part = part_of(index, sizes);
        if (!seen[part].insert(index).second) return true;
        if (std::ssize(seen[part]) == sizes[part]) seen[part].clear();
    }
    return false;
}

TEST_CASE("every stretch of a mixture has the parts' shares, and no part repeats before it is used up") {
    tl::Rng rng(1);
    for (int round = 0; round < 60; ++round) {
        INFO("round " << round);
        List sizes{1 + rng.below(300)};
        List weights{1 + rng.below(1000)};
        for (Index more = rng.below(12); more > 0; --more) {
            sizes.push_back(rng.below(5) == 0 ? 0 : rng.below(100));
            weights.push_back(sizes.back() == 0 || rng.below(5) == 0 ? 0 : rng.below(1000));
        }
        const Index samples = 1 + rng.below(700);
        const tl::Mixture mixture{sizes, weights, samples};
        List order;
        for (Index epoch = 0; epoch < 4; ++epoch) order = order + stretch(mixture, epoch, 0, samples);
        const double halvings = std::ceil(std::log2(sizes.size()));
        CHECK(worst_error(order, sizes, weights) <= halvings);
        CHECK(!repeats_early(order, sizes));
        CHECK(std::ranges::none_of(order, [&](Index index) { return weights[part_of(index, sizes)] == 0; }));

        const Index first = rng.below(samples);
        CHECK(stretch(mixture, 3, first, samples - first) == List(order.end() - (samples - first), order.end()));
        const tl::Mixture longer{sizes, weights, Index{1} << 62};
        CHECK(worst_error(stretch(longer, Index{1} << 62, 1000000000000, 500), sizes, weights) <= halvings);
    }
}

TEST_CASE("without weights, each epoch of a mixture has every sample once, in a new order") {
    const tl::Mixture mixture{.sizes = {301, 0, 7, 1, 50}};
    std::set<List> orders;
    for (const Index epoch : {Index{0}, Index{1}, Index{1000000000000}, Index{1} << 62}) {
        CHECK(sorted(stretch(mixture, epoch, 0, 359)) == iota(359));
        orders.insert(stretch(mixture, epoch, 0, 359));
        orders.insert(stretch(mixture, epoch, 0, 359, /*seed=*/43));
    }
    CHECK(orders.size() == 8);
    CHECK(mixture.order({359, 0, 0}).size() == 359);
    CHECK(tl::Mixture{.sizes = {0, 0}}.order({0, 0, 0}).size() == 0);
}

TEST_CASE("only the ratios of a mixture's weights matter") {
    const List expected = stretch({.sizes = {20, 60}}, 1, 0, 80);
    for (const double unit : {1., 0.25, 7., 0x1p1022, DBL_TRUE_MIN})
        CHECK(stretch({.sizes = {20, 60}, .weights = {unit, 3 * unit}}, 1, 0, 80) == expected);
    for (const double nothing : {0., -0., DBL_MIN})
        CHECK(sorted(stretch({.sizes = {20, 60}, .weights = {nothing, DBL_MAX}}, 0, 0, 60)) == iota(60, 20));
}

TEST_CASE("a loader resumes a mixture at position 10^12 on another world size") {
    constexpr Index far = 1000000000000;
    const tl::Mixture mixture{.sizes = {1000, 30}, .weights = {0.7, 0.3}, .samples = 2 * far};
    List seen;
    const auto run = [&](int world, const std::string& line) {
        std::vector<DataLoader<tl::AnyDataset>> ranks;
        for (int rank = 0; rank < world; ++rank) {
            const tl::LoaderOptions options{
                .batch_size = 4, .sampler = mixture, .seed = 42, .shard = {rank, world}, .workers = 0};
            ranks.emplace_back(tl::concat(counting(1000), counting(30, 1000)), options);
            if (line.empty())
                ranks.back().seek(far);
            else
                ranks.back().restore(tl::LoaderState::parse(line));
        }
        for (int step = 0; step < 10; ++step)
            for (auto& loader : ranks) seen = seen + xs(loader.next());
        return ranks[0].state().to_string();
    };
    const std::string line = run(5, run(3, ""));
    CHECK(seen == stretch(mixture, 0, far, 320));
    CHECK(worst_error(seen, {1000, 30}, {7, 3}) <= 1);

    tl::Mixture other = mixture;
    other.weights = {0.6, 0.4};
    DataLoader refusing(counting(1030), {.sampler = other, .seed = 42});
    CHECK_ERROR("sampler", refusing.restore(tl::LoaderState::parse(line)));
}

TEST_CASE("a mixture's fingerprint changes with each member") {
    const std::set<std::string> all{
        tl::Mixture{{1, 2}}.fingerprint(),         tl::Mixture{{2, 1}}.fingerprint(),
        tl::Mixture{{1, 2, 0}}.fingerprint(),      tl::Mixture{{1, 2}, {1, 3}}.fingerprint(),
        tl::Mixture{{1, 2}, {3, 1}}.fingerprint(), tl::Mixture{{1, 2}, {3, 1}, 9}.fingerprint()};
    CHECK(all.size() == 6);
}

TEST_CASE("a mixture that cannot be meant is refused") {
    const auto load = [](const tl::Mixture& mixture) { DataLoader(counting(5), {.sampler = mixture}).next(); };
    CHECK_ERROR("no sizes", load({}));
    CHECK_ERROR("add up to 6, but the dataset has 5", load({{2, 4}}));
    CHECK_ERROR("size 1 is -1", load({{6, -1}}));
    CHECK_ERROR("more than 2^62", load({{5, INT64_MAX}}));
    CHECK_ERROR("2 sizes, but 3 weights", load({{2, 3}, {1, 1, 1}}));
    CHECK_ERROR("weight 1 is -2", load({{2, 3}, {1, -2}}));
    CHECK_ERROR("weight 0 is nan", load({{2, 3}, {NAN, 1}}));
    CHECK_ERROR("weight 0 is inf", load({{2, 3}, {INFINITY, 1}}));
    CHECK_ERROR("no weight is above zero", load({{2, 3}, {0, 0}}));
    CHECK_ERROR("part 1 has no samples", load({{5, 0}, {1, 1}}));
    CHECK_ERROR("samples is -1", load({.sizes = {5}, .samples = -1}));
    CHECK_ERROR("every part is empty", stretch({.sizes = {0}, .samples = 1}, 0, 0, 1));
    CHECK_ERROR("the epoch is -1", stretch({{5}}, -1, 0, 1));
    CHECK_ERROR("do not fit", stretch({{5}}, 0, 3, 3));
}

} // namespace mixture_test
