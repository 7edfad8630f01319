// What BlockShuffle and ChunkShuffle tell a dataset that is too large to stay in memory.
#include "support/loading.hpp"

#include <set>

namespace paging_test {

using tl::detail::Advice;

struct Pages {
    std::set<Index> held;
    Index most = 0;
    Index faults = 0;
};

/// Large enough to be guided, in samples of 16 KiB. It writes only their first elements.
class Watched final : public tl::detail::DatasetBody {
public:
    Watched(Index count, Pages& pages) : DatasetBody(count, {{"x", DType::i64, {2048}}}), pages_(pages) {}

    void read(std::span<const Index> indices, const tl::detail::RowSet& /*rows*/) const override {
        for (const Index index : indices) pages_.faults += pages_.held.insert(index).second ? 1 : 0;
    }

    void advise(const tl::detail::PagingHint& hint) const override {
        const auto [first, count, advice, wanted, listener] = hint;
        REQUIRE((hint.first >= 0 && hint.count > 0 && hint.first + hint.count <= size));
        if (advice == Advice::done)
            pages_.held.erase(pages_.held.lower_bound(first), pages_.held.lower_bound(first + count));
        for (Index index = first; advice == Advice::soon && index < first + count; ++index) pages_.held.insert(index);
        pages_.most = std::max(pages_.most, std::ssize(pages_.held));
    }

private:
    Pages& pages_;
};

TEST_CASE("blocks are asked for before they are read, and released after") {
    Pages first;
    Pages second;
    const tl::AnyDataset data =
        tl::concat(tl::detail::make_dataset<Watched>(17000, first), tl::detail::make_dataset<Watched>(1007, second));
    DataLoader loader(tl::zip(data, counting(18007, 0, "y")),
                      {.batch_size = 20, .sampler = tl::BlockShuffle{.block = 50, .window = 8}, .workers = 0});
    CHECK(sorted(one_epoch(loader, "y")) == iota(18007));
    loader.next();
    loader.set_epoch(5);
    for (int step = 0; step < 100; ++step) loader.next();
    CHECK(first.faults + second.faults == 0);
    CHECK(first.most >= 400);
    CHECK(first.most <= 3 * 400);
}

TEST_CASE("read-ahead passes through every dataset from a dataset, and only to the fields that are wanted") {
    constexpr Index size = 18000;
    const auto first_value = [](tl::ConstRow in, tl::Row out) { out.get<Index>(0)[0] = in.get<Index>("x")[0]; };
    for (int kind = 0; kind < 6; ++kind) {
        INFO("kind " << kind);
        Pages wanted;
        Pages unwanted;
        const tl::AnyDataset other = tl::rename(tl::detail::make_dataset<Watched>(size, unwanted), "x", "other");
        const tl::AnyDataset both = tl::zip(other, tl::detail::make_dataset<Watched>(size, wanted));
        const tl::AnyDataset x = tl::select(both, {"x"});
        const tl::AnyDataset data[] = {x,
                                       tl::select(tl::rename(both, "x", "y"), {"y"}),
                                       tl::map_rows(x, {{"small", DType::i64, {}}}, first_value),
                                       tl::transformed(x, tl::on("x", tl::cast(DType::u8))),
                                       tl::windows(x, {.length = 2, .stride = 2}),
                                       tl::split(x, 0.01, {.ordered = true}).second};
        DataLoader loader(data[kind],
                          {.batch_size = 20, .sampler = tl::BlockShuffle{.block = 50, .window = 8}, .workers = 0});
        for (int step = 0; step < 100; ++step) loader.next();
        CHECK(wanted.faults == 0);
        CHECK(wanted.most >= 400);
        CHECK(wanted.most <= 2 * 3 * 400);
        CHECK(unwanted.most + unwanted.faults == 0);
    }
}

TEST_CASE("small data, and other samplers, get no advice") {
    Pages pages;
    DataLoader(tl::detail::make_dataset<Watched>(1000, pages), {.sampler = tl::BlockShuffle{}, .workers = 0}).next();
    DataLoader(tl::detail::make_dataset<Watched>(20000, pages), {.sampler = tl::Shuffle{}, .workers = 0}).next();
    CHECK(pages.faults > 0);
    CHECK(pages.most == 0);
}

TEST_CASE("under ChunkShuffle, a rank asks for its own windows before it reads them, and releases them after") {
    for (const int world : {1, 3}) {
        Pages pages;
        const tl::AnyDataset data = tl::detail::make_dataset<Watched>(18000, pages);
        const tl::ChunkShuffle sampler{.chunks = tl::chunks(data), .window = 2, .lanes = world, .run = 20};
        REQUIRE(sampler.chunks.data()[0] == 256); // That is 4 MiB.
        DataLoader loader(data, {.batch_size = 20, .sampler = sampler, .shard = {world - 1, world}, .workers = 0});
        for (Index step = 0; step < loader.size() - 1; ++step) loader.next();
        CHECK(pages.faults == 0);
        CHECK(pages.most > 2 * 256);
        CHECK(pages.most <= 4 * 256);
    }
}

} // namespace paging_test
