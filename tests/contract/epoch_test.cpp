// The loader's one position: epochs, tails, shards and saved state.
#include "support/architectures.hpp"

#include <set>

namespace {

/// Epoch e has the first 3 * e samples.
struct Growing {
    std::string fingerprint() const { return "growing"; }
    auto order(tl::EpochInfo info) const { return tl::Sequential{}.order({3 * info.epoch}); }
};

} // namespace

TEST_CASE_TEMPLATE("an epoch delivers each sample once, and each epoch has a new order", Arch, ARCHITECTURES) {
    Loader<Arch> loader(counting(4097), {.batch_size = 64, .sampler = tl::Shuffle{}});
    std::set<List> orders;
    for (Index epoch = 0; epoch < 3; ++epoch) {
        CHECK(loader.epoch() == epoch);
        const List order = one_epoch(loader);
        CHECK(sorted(order) == iota(4097));
        orders.insert(order);
    }
    CHECK(orders.size() == 3);
}

TEST_CASE_TEMPLATE("the order does not depend on workers, slots or batch size", Arch, ARCHITECTURES) {
    for (const auto& sampler :
         {tl::LoaderOptions{.sampler = tl::Shuffle{}}, tl::LoaderOptions{.sampler = tl::BlockShuffle{8, 3}},
          tl::LoaderOptions{.sampler = tl::Weighted{iota(200)}},
          tl::LoaderOptions{.sampler = tl::Indices{{5, 5, 199, 0}}}}) {
        const List expected = one_epoch(Loader<Reference>(counting(200), sampler));
        for (const int workers : {0, 1, 7})
            for (const Index batch_size : {Index{1}, Index{7}, Index{1} << 50})
                CHECK(one_epoch(Loader<Arch>(counting(200), {.batch_size = batch_size,
                                                             .sampler = sampler.sampler,
                                                             .workers = workers,
                                                             .slots = 1 + workers / 2})) == expected);
    }
}

TEST_CASE_TEMPLATE("a short last batch is kept, dropped or padded with zeros", Arch, ARCHITECTURES) {
    CHECK(one_epoch(Loader<Arch>(counting(5, 1), {.batch_size = 2})) == List{1, 2, 3, 4, 5});
    Loader<Arch> dropping(counting(5, 1), {.batch_size = 2, .tail = tl::Tail::drop});
    CHECK(dropping.size() == 2);
    CHECK(one_epoch(dropping) == List{1, 2, 3, 4});

    Loader<Arch> padding(
        counting(5),
        {.batch_size = 3, .transforms = {tl::on("x", tl::normalize(-1, 1))}, .tail = tl::Tail::pad, .slots = 1});
    CHECK(padding.size() == 2);
    padding.next();
    const auto last = padding.next();
    CHECK(values<float>(last) == std::vector<float>{4, 5, 0});
    CHECK(List{last.size(), last.valid(), last.epoch(), padding.epoch()} == List{3, 2, 0, 1});
    CHECK(List(last.indices().begin(), last.indices().end()) == List{3, 4});
    CHECK(one_epoch(Loader<Arch>(counting(2, 1), {.batch_size = 4, .tail = tl::Tail::pad})) == List{1, 2, 0, 0});
}

TEST_CASE_TEMPLATE("an epoch without batches is an empty loop, and an error for next()", Arch, ARCHITECTURES) {
    Loader<Arch> empty(counting(0), {.sampler = tl::Shuffle{}});
    Loader<Arch> dropped(counting(3), {.batch_size = 4, .tail = tl::Tail::drop});
    CHECK(empty.size() == 0);
    CHECK_ERROR("no samples", empty.next());
    CHECK_ERROR("Tail::drop drops all of its 3", dropped.next());
    CHECK(dropped.epoch() == 0);
    CHECK(one_epoch(dropped).empty());
    CHECK(dropped.epoch() == 1);
}

TEST_CASE_TEMPLATE("a sampler's epochs may differ in size", Arch, ARCHITECTURES) {
    Loader<Arch> loader(counting(100), {.batch_size = 8, .sampler = Growing{}, .workers = 2});
    for (Index epoch = 0; epoch < 8; ++epoch) {
        CHECK(loader.size() == (3 * epoch + 7) / 8);
        CHECK(one_epoch(loader) == iota(3 * epoch));
    }
}

TEST_CASE_TEMPLATE("after break, the next loop goes on, and next() crosses epochs", Arch, ARCHITECTURES) {
    Loader<Arch> loader(counting(6), {.batch_size = 2, .workers = 2, .slots = 1});
    for (auto& batch : loader) {
        CHECK(xs(batch) == List{0, 1});
        break;
    }
    CHECK(one_epoch(loader) == List{2, 3, 4, 5});
    for (Index step = 0; step < 7; ++step) CHECK(loader.next().epoch() == 1 + step / 3);
}

TEST_CASE_TEMPLATE("set_epoch and rewind move the position and end a running loop", Arch, ARCHITECTURES) {
    Loader<Arch> loader(counting(20), {.batch_size = 5, .sampler = tl::Shuffle{}, .workers = 2});
    const List first = one_epoch(loader);
    const List second = one_epoch(loader);
    loader.set_epoch(1);
    const auto held = loader.next();
    loader.set_epoch(1);
    CHECK(xs(held) + one_epoch(loader) == second);

    loader.set_epoch(0);
    int turns = 0;
    for ([[maybe_unused]] auto& batch : loader)
        if (++turns == 2) loader.rewind();
    CHECK(turns == 2);
    CHECK(one_epoch(loader) == first);
    CHECK(xs(held) == List(second.begin(), second.begin() + 5));
    CHECK_ERROR("set_epoch(-1)", loader.set_epoch(-1));
}

TEST_CASE_TEMPLATE("ranks take equal steps, and their batches joined are one process's batch", Arch, ARCHITECTURES) {
    for (const Index size : {1, 12, 13, 23, 26})
        for (const tl::Tail tail : {tl::Tail::keep, tl::Tail::drop, tl::Tail::pad}) {
            const auto make = [&](Index batch_size, tl::Shard shard) {
                return Loader<Arch>(counting(size),
                                    {.batch_size = batch_size, .sampler = tl::Shuffle{}, .tail = tail, .shard = shard});
            };
            Loader<Arch> whole = make(12, {});
            Loader<Arch> ranks[] = {make(4, {0, 3}), make(4, {1, 3}), make(4, {2, 3})};
            for (Index step = 0; step < 2 * whole.size(); ++step) {
                const auto expected = whole.next();
                List joined;
                for (Loader<Arch>& rank : ranks) {
                    const auto batch = rank.next();
                    const List rows = xs(batch);
                    joined.insert(joined.end(), rows.begin(), rows.begin() + batch.valid());
                    CHECK(std::abs(3 * batch.valid() - expected.valid()) < 3);
                    CHECK(batch.size() == (tail == tl::Tail::pad ? 4 : batch.valid()));
                    CHECK(rank.size() == whole.size());
                    CHECK(rank.state() == whole.state());
                }
                CHECK(joined == List(expected.indices().begin(), expected.indices().end()));
            }
        }
}

TEST_CASE_TEMPLATE("a state resumes at every step, an epoch's very end too, under other settings", Arch,
                   ARCHITECTURES) {
    Loader<Reference> oracle(counting(20), {.sampler = tl::Shuffle{}, .seed = 3});
    List expected;
    for (int epoch = 0; epoch < 3; ++epoch) expected = expected + one_epoch(oracle);

    Loader<Arch> saver(counting(20), {.batch_size = 6, .sampler = tl::Shuffle{}, .seed = 3, .workers = 3});
    for (List seen; seen.size() <= 40; seen = seen + xs(saver.next())) {
        Loader<Arch> resumed(generated(20), {.batch_size = 7, .sampler = tl::Shuffle{}, .seed = 3, .workers = 1});
        resumed.restore(tl::LoaderState::parse(saver.state().to_string()));
        List all = seen;
        for (Index epoch = saver.epoch(); epoch < 3; ++epoch) {
            resumed.set_epoch(epoch);
            all = all + one_epoch(resumed);
        }
        CHECK(all == expected);
    }
}

TEST_CASE_TEMPLATE("a state inside another batch size's dropped tail goes on with the next epoch", Arch,
                   ARCHITECTURES) {
    Loader<Arch> saver(counting(10), {.batch_size = 9});
    Loader<Arch> loader(counting(10), {.batch_size = 4, .tail = tl::Tail::drop});
    saver.next();
    loader.restore(saver.state());
    CHECK(one_epoch(loader).empty());
    loader.restore(saver.state());
    CHECK(loader.next().epoch() == 1);
}

TEST_CASE_TEMPLATE("restoring takes no time, however far the position is", Arch, ARCHITECTURES) {
    const Index size = Index{1} << 62;
    Loader<Arch> loader(generated(size), {.batch_size = 4, .tail = tl::Tail::keep});
    loader.restore(tl::LoaderState({size, 0, "sequential", {1000000, size - 2}}));
    CHECK(one_epoch(loader) == List{size - 2, size - 1});
}
