// Batches are leases, and errors reach the caller in turn.
#include "support/architectures.hpp"

#include <optional>

namespace {

template <class Batch>
concept HasViews = requires(Batch batch) {
    std::forward<Batch>(batch).template get<float>("x");
};
static_assert(HasViews<const tl::Batch<>&> && !HasViews<tl::Batch<>> && !std::copyable<tl::Batch<>>);
static_assert(std::ranges::input_range<Loader<Reference>> && !std::copyable<Loader<Reference>>);

template <class Iterator>
concept HasArrow = requires(Iterator iterator) {
    std::forward<Iterator>(iterator)->size();
};
static_assert(HasArrow<Loader<Reference>::iterator&> && !HasArrow<Loader<Reference>::iterator>);
static_assert(std::same_as<decltype(*std::declval<Loader<Reference>&>().begin()), tl::Batch<Reference>>);

tl::AnyDataset failing_at(Index size, Index bad) {
    return tl::generate(size, {{"x", DType::i64, {}}}, [bad](Index i, tl::Row row) {
        if (i == bad) throw std::out_of_range("disk on fire");
        row.get<Index>(0)[0] = i;
    });
}

/// Fails in epoch 1, or hands out a wrong index there.
struct Faulty {
    struct Order {
        Index index;
        Index size() const { return 2; }
        void fill(Index, std::span<Index> indices) const { std::fill(indices.begin(), indices.end(), index); }
    };
    bool throws;

    std::string fingerprint() const { return "faulty"; }
    Order order(tl::EpochInfo info) const {
        if (throws && info.epoch == 1) throw std::runtime_error("no plan");
        return {info.epoch == 1 ? info.size : 0};
    }
};

} // namespace

TEST_CASE_TEMPLATE("a held batch is never overwritten, and four can be held by default", Arch, ARCHITECTURES) {
    for (const int workers : {0, 3}) {
        Loader<Arch> loader(counting(100), {.batch_size = 2, .workers = workers});
        const tl::Batch<Arch> held[] = {loader.next(), loader.next(), loader.next(), loader.next()};
        CHECK(one_epoch(loader) == iota(92, 8));
        for (Index i = 0; i < 4; ++i) CHECK(xs(held[i]) == iota(2, 2 * i));
    }
}

TEST_CASE_TEMPLATE("holding every slot is an error that leaves the position alone", Arch, ARCHITECTURES) {
    for (const int workers : {0, 3}) {
        Loader<Arch> loader(counting(10), {.workers = workers, .slots = 2});
        tl::Batch<Arch> first = loader.next();
        tl::Batch<Arch> second = loader.next();
        CHECK_ERROR("all 2 slots are held", loader.next());
        CHECK_ERROR("all 2 slots are held", loader.begin());
        second = second.clone();
        CHECK(one_epoch(loader) == iota(8, 2));
        CHECK(xs(first) + xs(second) == List{0, 1});
        CHECK(second.indices()[0] == 1);
    }
}

TEST_CASE_TEMPLATE("a batch outlives its loader and its dataset", Arch, ARCHITECTURES) {
    std::vector<tl::Batch<Arch>> kept;
    for (auto& batch : Loader<Arch>(counting(6), {.batch_size = 2, .workers = 2})) kept.push_back(std::move(batch));
    CHECK(xs(kept[0]) + xs(kept[1].clone()) + xs(kept[2]) == iota(6));
}

TEST_CASE_TEMPLATE("views are aligned, have the rows first and never alias the dataset", Arch, ARCHITECTURES) {
    const std::vector<std::uint8_t> stored(30, 7);
    Loader<Arch> loader(tl::zip(tl::array(stored, {5, 2, 3}, "x"), counting(5, 0, "y")), {.batch_size = 5});
    const auto batch = loader.next();
    const auto x = batch.template get<std::uint8_t>("x");
    CHECK(x.shape() == tl::Shape{5, 2, 3});
    CHECK(x.data() != stored.data());
    CHECK(reinterpret_cast<std::uintptr_t>(x.data()) % 64 == 0);
    CHECK(reinterpret_cast<std::uintptr_t>(batch.template get<Index>("y").data()) % 64 == 0);
}

TEST_CASE_TEMPLATE("a wrong name or type, and a moved-from batch or loader, are errors", Arch, ARCHITECTURES) {
    Loader<Arch> loaders[] = {Loader<Arch>(counting(4)), Loader<Arch>(counting(1))};
    tl::Batch<Arch> batches[] = {loaders[0].next(), {}};
    CHECK_ERROR("the field is i64. Ask for std::int64_t, or add on(\"x\", cast(DType::f32))",
                batches[0].template get<float>("x"));
    CHECK_ERROR("no such field. The batch has \"x\"", batches[0].template get<Index>("y"));
    std::move(batches, batches + 1, batches + 1);
    CHECK_ERROR("moved from", batches[0].size());
    auto running = loaders[1].begin();
    std::move(loaders, loaders + 1, loaders + 1);
    CHECK_ERROR("moved from", loaders[0].next());
    CHECK_ERROR("destroyed or replaced", ++running);
    CHECK(one_epoch(loaders[1]) == List{1, 2, 3});
}

TEST_CASE_TEMPLATE("options that cannot be right are refused", Arch, ARCHITECTURES) {
    CHECK_ERROR("batch_size is 0", Loader<Arch>(counting(4), {.batch_size = 0}));
    CHECK_ERROR(".rank = 2, .world = 2", Loader<Arch>(counting(4), {.shard = {2, 2}}));
    CHECK_ERROR("workers is -1", Loader<Arch>(counting(4), {.workers = -1}));
    CHECK_ERROR("slots is 0", Loader<Arch>(counting(4), {.slots = 0}));
    CHECK_ERROR("64 GiB", Loader<Arch>(counting(4), {.batch_size = INT64_MAX, .tail = tl::Tail::pad}));
    CHECK_ERROR("the index 4", Loader<Arch>(counting(4), {.sampler = tl::Indices{{4}}}));
}

TEST_CASE_TEMPLATE("a dataset's exception comes at its batch's turn, nested, and the loader goes on", Arch,
                   ARCHITECTURES) {
    for (const int workers : {0, 3}) {
        Loader<Arch> loader(failing_at(8, 5), {.batch_size = 2, .workers = workers, .slots = 1 + workers});
        CHECK(xs(loader.next()) == List{0, 1});
        CHECK(xs(loader.next()) == List{2, 3});
        try {
            loader.next();
            FAIL("nothing was thrown");
        } catch (const tl::Error& error) {
            CHECK(std::string(error.what()) == "reading sample 5 (epoch 0, position 5) failed: disk on fire");
            CHECK_THROWS_AS(std::rethrow_if_nested(error), std::out_of_range);
        }
        CHECK(one_epoch(loader) == List{6, 7});
        CHECK_ERROR("epoch 1", one_epoch(loader));
    }
    CHECK_ERROR("sample 8 (epoch 0, position 8), which is 5 in its own part",
                one_epoch(Loader<Arch>(tl::concat(counting(3), failing_at(8, 5)), {.batch_size = 20})));
    CHECK_ERROR("not a std::exception", Loader<Arch>(tl::generate(1, {{"x"}}, [](Index, tl::Row) { throw 1; })).next());
}

TEST_CASE_TEMPLATE("a move discards a prefetched error", Arch, ARCHITECTURES) {
    const auto data = tl::generate(4, {{"x", DType::i64, {}}}, [](Index i, tl::Row row) {
        if (row.epoch() == 0 && i > 0) throw std::runtime_error("early");
    });
    Loader<Arch> loader(data, {.workers = 2});
    loader.next();
    loader.set_epoch(1);
    CHECK(one_epoch(loader) == List(4, 0));
}

TEST_CASE_TEMPLATE("a sampler's exception or wrong index comes at its turn", Arch, ARCHITECTURES) {
    Loader<Arch> throwing(counting(3), {.sampler = Faulty{true}, .workers = 2});
    Loader<Arch> wrong(counting(3), {.sampler = Faulty{false}, .workers = 2});
    CHECK(one_epoch(throwing) + one_epoch(wrong) == List(4, 0));
    CHECK_ERROR("could not order epoch 1: no plan", throwing.next());
    CHECK_ERROR("could not order epoch 1: no plan", throwing.size());
    CHECK_ERROR("sample 3 (epoch 1, position 0), but the dataset has 3", wrong.next());
    throwing.set_epoch(2);
    CHECK(one_epoch(throwing) == List(2, 0));
}

TEST_CASE_TEMPLATE("a label outside one_hot's classes is an error that names the sample", Arch, ARCHITECTURES) {
    Loader<Arch> loader(tl::array(std::vector<float>{2, 3, -1, 0.5, 0}, {5}, "x"),
                        {.transforms = {tl::on("x", tl::one_hot(3))}});
    CHECK(values<float>(loader.next()) == std::vector<float>{0, 0, 1});
    CHECK_ERROR("sample 1 (epoch 0, position 1): \"x\" holds the label 3", loader.next());
    CHECK_ERROR("the label -1", loader.next());
    CHECK_ERROR("the label 0.5", loader.next());
    CHECK(values<float>(loader.next()) == std::vector<float>{1, 0, 0});
}

TEST_CASE_TEMPLATE("stats count what was delivered, not what was prefetched", Arch, ARCHITECTURES) {
    Loader<Arch> loader(counting(10), {.batch_size = 4, .tail = tl::Tail::pad, .workers = 2});
    CHECK(loader.stats().verdict() == "no batch has been taken yet");
    one_epoch(loader);
    const tl::LoaderStats stats = loader.stats();
    CHECK(List{stats.batches, stats.samples} == List{3, 10});
    CHECK(stats.wait_seconds > 0);
    CHECK(stats.caller_seconds > 0);
}
