// What becomes of samples that a dataset rejects.
#include "support/architectures.hpp"
#include "support/rejecting.hpp"

namespace bad_samples_test {

TEST_CASE_TEMPLATE("by default a rejected sample is an error at its batch's turn", Arch, ARCHITECTURES) {
    Loader<Arch> loader(rejecting(12, 6, 8), {.batch_size = 4});
    CHECK(loader.next().rejected().empty());
    CHECK_ERROR("sample 6 (epoch 0, position 6) is rejected: it is torn", loader.next());
    CHECK(xs(loader.next()) == List{8, 9, 10, 11});
}

TEST_CASE_TEMPLATE("a replacement is a good sample from nearby in the same order, whole and reported", Arch,
                   ARCHITECTURES) {
    constexpr Index size = 600;
    List order; // It has only odd indices.
    for (Index position = 0; position < size / 2; ++position) order.push_back(size - 1 - 2 * position);
    const tl::AnyDataset data = tl::zip(counting(size, 0, "in memory"), spotty(size));
    Loader<Arch> loader(data, {.batch_size = 64,
                               .sampler = tl::Indices{order},
                               .transforms = {tl::on("x", tl::scale(1), tl::cast(DType::i64))},
                               .bad_samples = BadSamples::replace});
    const List drawn =
        one_epoch(Loader<Reference>(spotty(1), {.sampler = tl::Indices{List(order.size(), 0)}}), "drawn");
    Index position = 0;
    for (auto& batch : loader) {
        const List indices(batch.indices().begin(), batch.indices().end());
        CHECK(xs(batch) == indices);
        CHECK(values<Index>(batch, "in memory") == indices);
        CHECK(values<Index>(batch, "drawn") == List(drawn.begin() + position, drawn.begin() + position + batch.size()));
        std::vector<tl::Rejection> expected;
        for (Index row = 0; row < batch.size(); ++row) {
            const Index own = order[position + row];
            if (is_bad(own)) expected.push_back({row, own, "spot " + std::to_string(own)});
            REQUIRE((indices[row] != own) == is_bad(own));
            REQUIRE((!is_bad(indices[row]) && indices[row] % 2 == 1 && std::abs(indices[row] - own) <= 2 * 64));
        }
        CHECK((batch.rejected() == expected));
        CHECK((batch.clone().rejected() == expected));
        position += batch.size();
    }
    CHECK(position == size / 2);
    CHECK(loader.stats().rejected == size / 10);
    CHECK(loader.stats().verdict().ends_with("; 60 samples were rejected and replaced"));
}

TEST_CASE_TEMPLATE("replace gives the same rows for any worker count, world size and point of resuming", Arch,
                   ARCHITECTURES) {
    constexpr Index size = 331;
    tl::LoaderOptions options{
        .batch_size = size, .sampler = tl::Shuffle{}, .seed = 9, .bad_samples = BadSamples::replace};
    const List expected = one_epoch(Loader<Reference>(spotty(size), options));
    tl::Rng rng(1);
    for (int round = 0; round < 12; ++round) {
        options.shard = {};
        options.batch_size = 1 + rng.below(size - 1);
        Loader<Arch> before(spotty(size), options);
        List found = xs(before.next());

        options.batch_size = 1 + rng.below(40);
        options.workers = round % 4;
        options.shard.world = 1 + round % 3;
        std::vector<Loader<Arch>> ranks;
        for (options.shard.rank = 0; options.shard.rank < options.shard.world; ++options.shard.rank)
            ranks.emplace_back(spotty(size), options).restore(before.state());
        while (ranks[0].epoch() == 0)
            for (Loader<Arch>& rank : ranks) found = std::move(found) + xs(rank.next());
        REQUIRE(found == expected);
        CHECK(ranks.back().epoch() == 1);
    }
}

} // namespace bad_samples_test
