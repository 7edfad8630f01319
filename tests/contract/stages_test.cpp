// Lists of steps mean what they would if applied in order, whether or not they fold.
#include "support/architectures.hpp"
#include "support/step_oracle.hpp"
#include "support/warnings.hpp"

namespace stages_test {

TEST_CASE_TEMPLATE("random lists give what their steps give one after another", Arch, ARCHITECTURES) {
    const tl::detail::Key epoch_key = tl::detail::epoch_key(tl::detail::Purpose::transform, 5, 0);
    std::map<std::string, Index> used;
    Index unfolded = 0;
    const NoWarnings quiet;
    for (int round = 0; round < RANDOM_ROUNDS; ++round) {
        INFO("round " << round);
        tl::Rng rng(round);
        step_oracle::Samples samples(rng, step_oracle::sample_keys(epoch_key, 3));
        const tl::AnyDataset data = samples.dataset();
        for (Index tries = rng.below(12); tries >= 0; --tries) samples.add_step(rng);
        Loader<Arch> loader(data,
                            {.batch_size = 3, .seed = 5, .transforms = {samples.transform}, .workers = 0, .slots = 1});
        REQUIRE(loader.schema()[0] == samples.field);
        REQUIRE(step_oracle::as_doubles(loader.next()) == samples.values);
        used.merge(samples.used);
        if (tl::detail::fold(data.schema(), {samples.transform})[0].plans.size() > 1) ++unfolded;
    }
    CHECK(used.size() == 10);
    CHECK(unfolded > RANDOM_ROUNDS / 5);
}

TEST_CASE_TEMPLATE("arithmetic after a lossy cast sees the rounded values, in every row of a long batch", Arch,
                   ARCHITECTURES) {
    constexpr Index rows = 1500;
    std::vector<double> stored(rows);
    std::vector<float> expected(rows + 2); // The padding is zeros.
    for (Index i = 0; i < rows; ++i) {
        stored[i] = 16777216. + static_cast<double>(i);
        expected[i] = (static_cast<float>(stored[i]) - 16777216.F) / 2;
    }
    Loader<Arch> loader(tl::array(stored, {rows}, "x"),
                        {.batch_size = rows + 2,
                         .transforms = {tl::on("x", tl::cast(DType::f32), tl::normalize(16777216, 2))},
                         .tail = tl::Tail::pad});
    CHECK(expected[1] == 0); // In one pass it would be 0.5.
    CHECK(values<float>(loader.next()) == expected);
}

TEST_CASE_TEMPLATE("flips in later stages go on drawing where the earlier ones stopped", Arch, ARCHITECTURES) {
    const tl::detail::Key epoch_key = tl::detail::epoch_key(tl::detail::Purpose::transform, 0, 0);
    constexpr Index rows = 700;
    constexpr Index flips = 20;
    List expected;
    for (const tl::detail::Key key : step_oracle::sample_keys(epoch_key, rows)) {
        Index first = 0;
        for (Index flip = 0; flip < flips; ++flip)
            first ^= static_cast<Index>(tl::detail::derive(key, (2 << 16) + flip) >> 63);
        expected = std::move(expected) + List{first, 1 - first};
    }
    const tl::AnyDataset data = tl::subset(tl::array(iota(2), {1, 1, 2}, "x"), List(rows, 0));
    const tl::Transform transform{"x", std::vector<tl::Step>(flips, tl::random_flip())};
    CHECK(xs(Loader<Arch>(data, {.batch_size = rows, .transforms = {transform}}).next()) == expected);
}

TEST_CASE_TEMPLATE("a computed label that one_hot has no class for is an error that names its sample", Arch,
                   ARCHITECTURES) {
    List labels(700, 2);
    labels[600] = 9;
    const tl::Transform from_one = tl::on("x", tl::normalize(1, 1), tl::one_hot(3), tl::scale(2), tl::cast(DType::i64));
    Loader<Arch> loader(tl::array(labels, {700}, "x"), {.batch_size = 700, .transforms = {from_one}});
    CHECK_ERROR("sample 600 (epoch 0, position 600): \"x\" holds the label 8, but one_hot(3)", loader.next());

    // Sample 0 fails in the second stage, and sample 1 in the first.
    const tl::Transform twice = tl::on("x", tl::one_hot(2), tl::one_hot(1));
    CHECK_ERROR("sample 0 (",
                Loader<Arch>(tl::array(List{0, 5}, {2}, "x"), {.batch_size = 2, .transforms = {twice}}).next());
}

TEST_CASE_TEMPLATE("pushed samples go through every stage", Arch, ARCHITECTURES) {
    tl::PushLoader<Arch> loader({{"x", DType::f64, {2}}},
                                {.transforms = {tl::on("x", tl::cast(DType::i8), tl::scale(2), tl::cast(DType::i64))}});
    const std::vector<double> sample{1.75, 300};
    REQUIRE(loader.push({sample}));
    CHECK(xs(loader.next().value()) == List{2, 254});
}

} // namespace stages_test
