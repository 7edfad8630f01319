#include "support/architectures.hpp"

#include <array>

namespace {

/// A dataset, and the indices into `counting` that it should give.
struct Tree {
    tl::AnyDataset data;
    List expected;
};

/// The fields are "x" and "y" = x + 1000, each resident or not.
Tree random_tree(tl::Rng& rng, int depth, bool resident) {
    const Index kind = depth == 0 ? 0 : rng.below(4);
    if (kind == 0) {
        const Index size = rng.below(20);
        const Index first = rng.below(900);
        const auto leaf = [&](Index from, const char* name) {
            return resident || rng.below(3) != 0 ? counting(size, from, name) : generated(size, from, name);
        };
        const tl::AnyDataset x = leaf(first, "x");
        return {tl::zip(x, leaf(first + 1000, "y")), iota(size, first)};
    }
    const Tree left = random_tree(rng, depth - 1, resident);
    if (kind > 1 || left.expected.empty()) {
        const Tree right = random_tree(rng, depth - 1, resident);
        return {tl::concat(left.data, right.data), left.expected + right.expected};
    }
    List chosen(rng.below(30));
    List expected;
    for (Index& index : chosen) expected.push_back(left.expected[index = rng.below(std::ssize(left.expected))]);
    return {tl::subset(left.data, chosen), expected};
}

/// Wraps another dataset and adds a field.
struct WithSquare {
    tl::AnyDataset inner;

    Index size() const { return inner.size(); }
    tl::Schema schema() const { return {inner.schema()[0], {"square", DType::i64, {}}}; }
    void read(std::span<const Index> indices, tl::Rows rows) const {
        inner.read(indices, rows);
        for (std::size_t k = 0; k < rows.size(); ++k) rows[k].get<Index>("square")[0] = indices[k] * indices[k];
    }
};

} // namespace

TEST_CASE_TEMPLATE("any tree of zip, concat and subset gives the right rows", Arch, ARCHITECTURES) {
    tl::Rng rng(3);
    for (int round = 0; round < 150; ++round) {
        const Tree tree = random_tree(rng, 4, round % 2 == 0);
        Loader<Arch> loader(tree.data,
                            {.batch_size = 1 + rng.below(16), .sampler = tl::Shuffle{}, .workers = round % 3});
        Index seen = 0;
        for (auto& batch : loader) {
            List x;
            List y;
            for (const Index index : batch.indices()) {
                x.push_back(tree.expected[index]);
                y.push_back(x.back() + 1000);
            }
            REQUIRE(xs(batch) == x);
            REQUIRE(values<Index>(batch, "y") == y);
            seen += batch.valid();
        }
        REQUIRE(seen == std::ssize(tree.expected));
    }
}

TEST_CASE_TEMPLATE("a user's dataset may wrap the library's, and be wrapped in turn", Arch, ARCHITECTURES) {
    const WithSquare squares{tl::concat(std::vector{counting(2), generated(2, 2)})};
    const tl::AnyDataset data = tl::subset(tl::zip(counting(8, 0, "id"), tl::concat(squares, squares)), {7, 0, 6, 1});
    CHECK(one_epoch(Loader<Arch>(data, {.batch_size = 3}), "square") == List{9, 0, 4, 1});
    CHECK(one_epoch(DataLoader(squares, {.batch_size = 3}, Arch{})) == iota(4));
}

TEST_CASE_TEMPLATE("a split is disjoint and in source order, and no reshuffle makes it leak", Arch, ARCHITECTURES) {
    const auto parts = tl::split(counting(1001), 0.9, 1);
    const List first = one_epoch(Loader<Arch>(parts.first, {.batch_size = 64}));
    const List second = one_epoch(Loader<Arch>(parts.second, {.batch_size = 64}));
    CHECK(first.size() == 901);
    CHECK(first == sorted(first));
    CHECK(second == sorted(second));
    CHECK(sorted(first + second) == iota(1001));
    CHECK(second != one_epoch(Loader<Arch>(tl::split(counting(1001), 0.9, 2).second, {.batch_size = 64})));
    Loader<Arch> loader(parts.first, {.batch_size = 64, .sampler = tl::Shuffle{}});
    for (int epoch = 0; epoch < 3; ++epoch) CHECK(sorted(one_epoch(loader)) == first);
    CHECK(one_epoch(Loader<Arch>(tl::split(counting(10), 0.7, 1).first)) == List{0, 2, 3, 4, 5, 8, 9}); // Golden.
}

TEST_CASE_TEMPLATE("an array borrows an lvalue and owns an rvalue", Arch, ARCHITECTURES) {
    List borrowed{1, 2, 3};
    const tl::AnyDataset data =
        tl::concat(tl::array(borrowed, {3}, "x"), tl::array(std::span(borrowed).last(1), {1}, "x"),
                   tl::array(std::array<Index, 2>{7, 8}, {2}, "x"));
    borrowed[2] = 5;
    CHECK(one_epoch(Loader<Arch>(data)) == List{1, 2, 5, 5, 7, 8});
}

TEST_CASE_TEMPLATE("generated rows start as zeros, even in a slot that was used", Arch, ARCHITECTURES) {
    const auto data =
        tl::generate(6, {{"x", DType::i64, {2}}}, [](Index i, tl::Row row) { row.get<Index>("x")[i % 2] = 9; });
    CHECK(one_epoch(Loader<Arch>(data, {.slots = 1})) == List{9, 0, 0, 9, 9, 0, 0, 9, 9, 0, 0, 9});
}

TEST_CASE_TEMPLATE("a row's draws depend on seed, epoch, position and stream, and zipped parts share them", Arch,
                   ARCHITECTURES) {
    const auto draws = [](const char* name) {
        return tl::generate(9, {{name, DType::u64, {4}}}, [](Index, tl::Row row) {
            const std::span<std::uint64_t> out = row.get<std::uint64_t>(0);
            out[0] = row.rng()();
            out[1] = row.rng(1)();
            out[2] = row.epoch();
            out[3] = row.position();
        });
    };
    Loader<Arch> loader(tl::zip(draws("x"), draws("y")), {.sampler = tl::Shuffle{}, .seed = 42, .shard = {1, 3}});
    loader.set_epoch(3);
    const auto first = values<std::uint64_t>(loader.next());
    loader.next();
    const auto batch = loader.next();
    const auto x = values<std::uint64_t>(batch);
    CHECK(x == values<std::uint64_t>(batch, "y"));
    // The two draws are golden. They are from a Python program that runs SplitMix64 over the same keys.
    CHECK(x == std::vector<std::uint64_t>{8535725505314899130U, 8098925394824512606U, 3, 7});
    CHECK(x[0] != first[0]);
}
