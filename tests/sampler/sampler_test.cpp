#include "support/check.hpp"

#include <tensorloader/sampler/any_sampler.hpp>
#include <tensorloader/sampler/block_shuffle.hpp>
#include <tensorloader/sampler/indices.hpp>
#include <tensorloader/sampler/mixture.hpp>
#include <tensorloader/sampler/shuffle.hpp>
#include <tensorloader/sampler/weighted.hpp>

#include <cmath>
#include <map>
#include <set>

namespace {

template <tl::Sampler S> List order_of(const S& sampler, tl::EpochInfo info, Index count = -1) {
    const auto order = sampler.order(info);
    List indices(count < 0 ? order.size() : count);
    order.fill(0, indices);
    return indices;
}

/// How many standard deviations Pearson's statistic lies from what equally likely cells give.
template <class Key> double surprise(const std::map<Key, Index>& counts, double cells) {
    double total = 0;
    double squares = 0;
    for (const auto& cell : counts) {
        total += cell.second;
        squares += std::pow(cell.second, 2);
    }
    return std::fabs(squares * cells / total - total - (cells - 1)) / std::sqrt(2 * (cells - 1));
}

} // namespace

// From a separate program in Python, written from the algorithms' descriptions. Users' seeds depend on these values.
TEST_CASE("orders keep their golden values") {
    CHECK(order_of(tl::Shuffle{}, {10, 42, 0}) == List{2, 3, 4, 6, 7, 0, 8, 9, 1, 5});
    CHECK(order_of(tl::Shuffle{}, {10, 42, 1}) == List{7, 5, 0, 8, 1, 3, 6, 9, 4, 2});
    CHECK(order_of(tl::Shuffle{}, {1000, 42, 0}, 4) == List{635, 545, 88, 829});
    CHECK(order_of(tl::Shuffle{}, {60000, 42, 3}, 4) == List{57977, 4236, 56304, 55696});
    CHECK(order_of(tl::Shuffle{}, {Index{1} << 62, 42, 0}, 4) ==
          List{3120027774993700366, 2518798354780344749, 2512236407703361340, 2939510430595794255});
    CHECK(order_of(tl::BlockShuffle{.block = 4, .window = 2}, {22, 42, 0}) ==
          List{12, 4, 6, 7, 15, 5, 13, 14, 16, 21, 20, 19, 17, 18, 11, 2, 9, 3, 10, 1, 0, 8});
    CHECK(order_of(tl::Weighted{{1, 0, 3, 4}, 12}, {4, 42, 0}) == List{2, 0, 0, 3, 3, 2, 0, 2, 2, 0, 2, 3});
}

// From the same kind of program, which works in exact fractions and takes one position at a time.
TEST_CASE("a mixture keeps its golden order") {
    CHECK(order_of(tl::Mixture{.sizes = {3, 5, 2}}, {10, 42, 1}) == List{5, 0, 8, 3, 1, 4, 6, 9, 2, 7});
    const tl::Mixture mixture{.sizes = {3, 4, 1000, 50}, .weights = {0.5, 0, 0.3, 0.2}, .samples = Index{1} << 62};
    CHECK(order_of(mixture, {1057, 42, 0}, 12) == List{2, 178, 1, 1035, 0, 353, 0, 1027, 1, 635, 2, 928});
    List far(8);
    mixture.order({1057, 42, Index{1} << 62}).fill(1000000000000, far);
    CHECK(far == List{1, 644, 2, 1052, 2, 685, 1, 1009});
}

TEST_CASE("a shuffle is a permutation at sizes around each power of two") {
    for (int k = 0; k <= 17; ++k)
        for (const Index size : {(Index{1} << k) - 1, Index{1} << k, (Index{1} << k) + 1})
            CHECK(sorted(order_of(tl::Shuffle{}, {size, 7, k})) == iota(size));
}

TEST_CASE("a batch of indices is what one at a time gives, on each instruction set") {
    for (const Index size : {Index{5}, Index{4097}, (Index{1} << 33) + 1, Index{1} << 62})
        for (const auto isa : {tl::detail::Isa::portable, tl::detail::best_isa()})
            for (const Index count : {1, 5, 32, 33, 2100}) {
                const tl::detail::Permutation permutation(size, count);
                List together = iota(std::min(size, count), size - std::min(size, count));
                List alone = together;
                permutation.apply(together, isa);
                for (Index& value : alone) value = permutation(value);
                CHECK(together == alone);
            }
}

TEST_CASE("seed and epoch are mixed, not added") {
    std::set<List> orders;
    for (std::uint64_t seed = 0; seed < 20; ++seed)
        for (Index epoch = 0; epoch < 20; ++epoch) orders.insert(order_of(tl::Shuffle{}, {50, seed, epoch}));
    CHECK(orders.size() == 400);
}

TEST_CASE("every order of a few samples is equally likely") {
    for (const Index size : {3, 5, 6}) {
        std::map<List, Index> counts;
        for (Index epoch = 0; epoch < 30000; ++epoch) ++counts[order_of(tl::Shuffle{}, {size, 1, epoch})];
        CHECK(surprise(counts, std::tgamma(size + 1)) < 4.5);
    }
}

TEST_CASE("every pair is equally likely at the front, and odd permutations as likely as even ones") {
    for (const Index size : {16, 17, 64, 300}) {
        std::map<std::pair<Index, Index>, Index> pairs;
        std::map<Index, Index> parities;
        for (Index epoch = 0; epoch < 60000; ++epoch) {
            List order = order_of(tl::Shuffle{}, {size, 2, epoch}, epoch < 1000 ? size : 2);
            ++pairs[{order[0], order[1]}];
            Index swaps = 0;
            for (Index i = 0; epoch < 1000 && i < size; ++i)
                for (; order[i] != i; ++swaps) std::swap(order[i], order[order[i]]);
            if (epoch < 1000) ++parities[swaps % 2];
        }
        CHECK(surprise(pairs, static_cast<double>(size * (size - 1))) < 4.5);
        CHECK(surprise(parities, 2) < 10);
    }
}

TEST_CASE("in a large shuffle, neither the position nor the neighbour tells the index") {
    for (const Index size : {60000, 1 << 18})
        for (const Index lag : {1, 256, 512}) {
            const List order = order_of(tl::Shuffle{}, {size, 3, lag});
            std::map<Index, Index> by_position;
            std::map<Index, Index> by_neighbour;
            std::map<Index, Index> by_low_bits;
            std::map<Index, Index> by_step;
            for (Index i = lag; i < size; ++i) {
                ++by_position[(i - lag) * 32 / (size - lag) * 32 + order[i] * 32 / size];
                ++by_neighbour[order[i - lag] * 32 / size * 32 + order[i] * 32 / size];
                ++by_low_bits[i % 32 * 32 + order[i] % 32];
                ++by_step[(order[i] - order[i - lag] + size) % size * 1024 / size];
            }
            for (const auto* counts : {&by_position, &by_neighbour, &by_low_bits, &by_step})
                CHECK(surprise(*counts, 1024) < 5);
        }
}

TEST_CASE("a block shuffle is a permutation, from any starting position") {
    tl::Rng rng(1);
    for (Index round = 0; round < 300; ++round) {
        const tl::BlockShuffle sampler{.block = 1 + rng.below(80), .window = 1 + rng.below(12)};
        const tl::EpochInfo info{rng.below(900), 5, round};
        const List whole = order_of(sampler, info);
        REQUIRE(sorted(whole) == iota(info.size));
        const Index first = rng.below(info.size + 1);
        List rest(info.size - first);
        sampler.order(info).fill(first, rest);
        REQUIRE(rest == List(whole.begin() + first, whole.end()));
    }
    CHECK(sorted(order_of(tl::BlockShuffle{INT64_MAX, INT64_MAX}, {100, 0, 0})) == iota(100));
    CHECK_ERROR("at least 1", tl::BlockShuffle{.block = 0}.order({10, 0, 0}));
}

TEST_CASE("a block shuffle touches one window of blocks at a time") {
    const List order = order_of(tl::BlockShuffle{.block = 100, .window = 4}, {8000, 1, 0});
    for (Index start = 0; start < 8000; start += 400) {
        std::set<Index> blocks;
        for (Index i = start; i < start + 400; ++i) blocks.insert(order[i] / 100);
        CHECK(blocks.size() == 4);
    }
    CHECK(order != order_of(tl::BlockShuffle{.block = 100, .window = 4}, {8000, 1, 1}));
}

TEST_CASE("weighted draws follow the weights, and a weight of zero is never drawn") {
    const std::vector<double> weights{1e300, 0, 2e300, 0.5e300, 0, 6.5e300};
    List counts(6);
    for (const Index index : order_of(tl::Weighted{weights, 200000}, {6, 9, 0})) ++counts[index];
    for (std::size_t i = 0; i < 6; ++i) {
        const double expected = weights[i] / 1e301 * 200000;
        CHECK(std::fabs(counts[i] - expected) <= 4.5 * std::sqrt(expected));
    }
}

TEST_CASE("weights work on more than 2^24 samples") {
    const Index size = (1 << 24) + 1000;
    std::vector<float> weights(size, 1);
    for (Index i = 1 << 24; i < size; ++i) weights[i] = i % 2 == 0 ? 0 : (1 << 24) / 500.f;
    Index high = 0;
    Index unweighted = 0;
    for (const Index index : order_of(tl::Weighted{weights}, {size, 1, 0}, 100000)) {
        high += index >= 1 << 24;
        unweighted += weights[index] == 0;
    }
    CHECK(std::abs(high - 50000) < 750);
    CHECK(unweighted == 0);
}

TEST_CASE("bad weights and indices are refused") {
    CHECK_ERROR("weight 1 is -2", tl::Weighted{{1, -2}});
    CHECK_ERROR("weight 0 is nan", tl::Weighted{{NAN, 1}});
    CHECK_ERROR("weight 0 is inf", tl::Weighted{{INFINITY}});
    CHECK_ERROR("no weight is above zero", tl::Weighted{{0, 0}});
    CHECK_ERROR("2 weights, but the dataset has 3", tl::Weighted{{1, 2}}.order({3, 0, 0}));
    CHECK_ERROR("entry 1 is the index 3", tl::Indices{{0, 3}}.order({3, 0, 0}));
    CHECK_ERROR("the index -1", tl::Indices{{-1}}.order({3, 0, 0}));
    CHECK_ERROR("do not fit", order_of(tl::Shuffle{}, {3, 0, 0}, 4));
}

TEST_CASE("a fingerprint changes with the settings") {
    const std::set<std::string> all{tl::Weighted{{1, 2}}.fingerprint(),    tl::Weighted{{2, 1}}.fingerprint(),
                                    tl::Weighted{{1, 2}, 5}.fingerprint(), tl::Indices{{1, 2}}.fingerprint(),
                                    tl::Indices{{2, 1}}.fingerprint(),     tl::BlockShuffle{1, 2}.fingerprint(),
                                    tl::BlockShuffle{2, 1}.fingerprint()};
    CHECK(all.size() == 7);
    CHECK(tl::Indices{std::vector<unsigned>{1, 2}}.fingerprint() == tl::Indices{{1, 2}}.fingerprint());
}

TEST_CASE("an AnySampler is a sampler with the orders of the one it holds, which its orders keep alive") {
    static_assert(tl::Sampler<tl::AnySampler>);
    /// Its orders refer to it, as a user's may.
    struct Backwards {
        List all = iota(5);

        struct Order {
            const List* all;
            Index size() const { return std::ssize(*all); }
            void fill(Index first, std::span<Index> indices) const {
                std::copy_n(all->rbegin() + first, indices.size(), indices.begin());
            }
        };
        std::string fingerprint() const { return "backwards"; }
        Order order(const tl::EpochInfo& /*info*/) const { return {&all}; }
    };
    tl::AnySampler sampler = Backwards{};
    CHECK(sampler.fingerprint() == "backwards");
    const auto order = sampler.order({.size = 5});
    sampler = tl::Shuffle{};
    CHECK(sampler.fingerprint() == "shuffle");
    List indices(3);
    order.fill(1, indices);
    CHECK(order.size() == 5);
    CHECK(indices == List{3, 2, 1});
}
