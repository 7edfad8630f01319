// ByLength: its batches, their dealing among ranks, and resuming.
#include "support/sequences.hpp"

#include <set>

namespace {

using Batches = std::vector<List>;

List indices_of(const tl::Batch<>& batch) { return {batch.indices().begin(), batch.indices().end()}; }

Batches epoch_of(const tl::AnyDataset& data, const tl::LoaderOptions& options) {
    Batches batches;
    for (auto& batch : DataLoader(data, options)) batches.push_back(indices_of(batch));
    return batches;
}

List joined(const Batches& batches) {
    List all;
    for (const List& batch : batches) all = std::move(all) + batch;
    return all;
}

tl::LoaderOptions by_length(Index batch_size, Index budget, Index window) {
    return {.batch_size = batch_size,
            .sampler = tl::Shuffle{},
            .seed = 5,
            .workers = 1,
            .batching = tl::ByLength{.field = "tokens", .budget = budget, .window = window}};
}

List uneven_lengths(Index count) {
    tl::Rng rng(count);
    return random_lengths(rng, count, 50);
}

/// What ByLength means for one window, without the shuffle of its batches.
Batches cut_plainly(List window, const List& lengths, const tl::LoaderOptions& options, Index multiple) {
    std::stable_sort(window.begin(), window.end(), [&](Index a, Index b) { return lengths[a] < lengths[b]; });
    Batches batches(1);
    for (const Index sample : window) {
        const Index rows = std::ssize(batches.back()) + 1;
        const Index entries = rows * ((lengths[sample] + multiple - 1) / multiple * multiple);
        if (rows > options.batch_size || (options.batching->budget > 0 && entries > options.batching->budget))
            batches.emplace_back();
        batches.back().push_back(sample);
    }
    return batches;
}

} // namespace

TEST_CASE("each window of the sampler's order is sorted by its truncated lengths, cut and shuffled") {
    const List stored = uneven_lengths(230);
    List lengths = stored;
    for (Index& length : lengths) length = std::min<Index>(length, 40);
    const tl::AnyDataset data = sequences(stored);
    const List order = joined(epoch_of(data, {.batch_size = 230, .sampler = tl::Shuffle{}, .seed = 5}));
    for (const Index budget : {0, 120}) {
        tl::LoaderOptions options = by_length(8, budget, 100);
        options.transforms = {tl::on("tokens", tl::truncate(40), tl::pad({.multiple = 4}))};
        const Batches found = epoch_of(data, options);
        CHECK(DataLoader(data, options).size() == std::ssize(found));
        auto next = found.begin();
        for (Index first = 0; first < 230; first += 100) {
            const List window(order.begin() + first, order.begin() + std::min<Index>(first + 100, 230));
            const Batches expected = cut_plainly(window, lengths, options, 4);
            REQUIRE(found.end() - next >= std::ssize(expected));
            const Batches in_window(next, next + std::ssize(expected));
            CHECK(std::set(in_window.begin(), in_window.end()) == std::set(expected.begin(), expected.end()));
            CHECK(in_window != expected);
            next += std::ssize(expected);
        }
        CHECK(next == found.end());
    }
}

TEST_CASE("a seed keeps giving ByLength's order, and each epoch has another") {
    DataLoader loader(sequences({4, 1, 3, 1, 5, 9, 2, 6, 5, 3}), by_length(3, 10, 100));
    Batches epochs[2];
    for (Batches& epoch : epochs)
        for (auto& batch : loader) epoch.push_back(indices_of(batch));
    // This is from a separate program in Python. Users' seeds depend on it.
    CHECK(joined(epochs[0]) == List{1, 3, 6, 2, 9, 0, 4, 5, 7, 8});
    CHECK(epochs[1] != epochs[0]);
}

TEST_CASE("a step deals the next batches to the ranks, whatever the world size") {
    const tl::AnyDataset data = sequences(uneven_lengths(101));
    tl::LoaderOptions options = by_length(8, 90, 30);
    const Batches all = epoch_of(data, options);
    for (const int world : {2, 3, 7, 50})
        for (const Index per_update : {1, 2})
            for (const tl::Tail tail : {tl::Tail::keep, tl::Tail::drop}) {
                options.tail = tail;
                options.batches_per_update = per_update;
                const Index count = std::ssize(all);
                const Index steps =
                    tail == tl::Tail::keep ? (count + world - 1) / world : count / (world * per_update) * per_update;
                for (int rank = 0; rank < world; ++rank) {
                    options.shard = {rank, world};
                    Batches expected;
                    for (Index step = 0; step < steps; ++step)
                        expected.push_back(step * world + rank < count ? all[step * world + rank] : List{});
                    REQUIRE(epoch_of(data, options) == expected);
                    REQUIRE(DataLoader(data, options).size() == steps);
                }
            }
}

TEST_CASE("a run that stops on 3 ranks and goes on with 5 sees each sample once, in equal steps") {
    const tl::AnyDataset data = sequences(uneven_lengths(300));
    for (const Index budget : {0, 150})
        for (const Index stop_after : {1, 4, 11}) {
            tl::LoaderOptions options = by_length(8, budget, 64);
            List seen;
            std::set<std::string> lines;
            for (int rank = 0; rank < 3; ++rank) {
                options.shard = {rank, 3};
                DataLoader loader(data, options);
                for (Index step = 0; step < stop_after; ++step) seen = std::move(seen) + loader.next().indices();
                lines.insert(loader.state().to_string());
            }
            REQUIRE(lines.size() == 1);
            const tl::LoaderState state = tl::LoaderState::parse(*lines.begin());
            CHECK(state.position() == std::ssize(seen));
            std::set<Index> step_counts;
            for (int rank = 0; rank < 5; ++rank) {
                options.shard = {rank, 5};
                DataLoader loader(data, options);
                loader.restore(state);
                Index steps = 0;
                for (auto& batch : loader) {
                    seen = std::move(seen) + indices_of(batch);
                    ++steps;
                }
                step_counts.insert(steps);
            }
            CHECK(step_counts.size() == 1);
            CHECK(sorted(seen) == iota(300));
        }
}

TEST_CASE("a state or a position that the batches do not fit is refused") {
    const tl::AnyDataset data = sequences(uneven_lengths(60));
    const tl::LoaderOptions options = by_length(8, 0, 64);
    DataLoader loader(data, options);
    const Index rows = loader.next().size();
    const tl::LoaderState state = loader.state();
    const List second = loader.next().indices();
    loader.seek(rows);
    CHECK(loader.next().indices() == second);
    CHECK_ERROR("inside a batch", loader.seek(rows + 1));

    tl::LoaderOptions truncating = options;
    truncating.transforms = {tl::on("tokens", tl::truncate(10))};
    tl::LoaderOptions plain = options;
    plain.batching = {};
    for (const tl::LoaderOptions& other :
         {by_length(9, 0, 64), by_length(8, 400, 64), by_length(8, 0, 32), truncating, plain})
        CHECK_ERROR("another sampler, ByLength or batch_size", DataLoader(data, other).restore(state));
    CHECK_ERROR("another sampler, ByLength or batch_size", loader.restore(DataLoader(data, plain).state()));
}

TEST_CASE("Tail::pad fills ByLength's short batches, and a huge batch_size costs nothing under a budget") {
    tl::LoaderOptions options = by_length(4, 0, 100);
    options.tail = tl::Tail::pad;
    List valid;
    for (auto& batch : DataLoader(sequences({1, 2, 3, 4, 5}), options)) {
        CHECK(batch.size() == 4);
        valid.push_back(batch.valid());
    }
    CHECK(sorted(valid) == List{1, 4});
    CHECK(epoch_of(sequences({1, 2, 3}), by_length(Index{1} << 60, 4, Index{1} << 62)).size() == 2);
    CHECK(epoch_of(sequences({}), by_length(4, 4, 4)).empty());
}

TEST_CASE("ByLength refuses what cannot work, and names a sample that is over the budget") {
    const tl::AnyDataset data = tl::zip(sequences({3, 30, 5}), counting(3));
    CHECK_ERROR("batch_size is 1", DataLoader(data, by_length(1, 100, 10)));
    CHECK_ERROR("the window is 0", DataLoader(data, by_length(2, 0, 0)));
    CHECK_ERROR("the budget is -1", DataLoader(data, by_length(2, -1, 10)));
    CHECK_ERROR("sample 1 has 30 entries of \"tokens\", which is over the budget of 29",
                DataLoader(data, by_length(2, 29, 10)));
    tl::LoaderOptions options = by_length(2, 31, 10);
    options.transforms = {tl::on("tokens", tl::pad({.multiple = 8}))};
    CHECK_ERROR("sample 1 has 30 entries of \"tokens\", or 32 when it is padded", DataLoader(data, options));
    options.sampler = tl::Indices{{0, 2}};
    CHECK(epoch_of(data, options) == Batches{{0, 2}});
    options.tail = tl::Tail::pad;
    CHECK_ERROR("Tail::pad would go over it", DataLoader(data, options));
    CHECK_ERROR("ByLength: \"x\" i64 [] has a fixed shape", DataLoader(data, {.batching = tl::ByLength{"x"}}));
    CHECK_ERROR("ByLength: there is no field \"\"", DataLoader(data, {.batching = tl::ByLength{}}));

    const tl::AnyDataset growing = tl::generate(2, {{"tokens", DType::u8, {tl::variable}}}, [](Index, tl::Row row) {
        row.resize<std::uint8_t>(0, 2 + row.epoch());
    });
    DataLoader loader(growing, by_length(2, 4, 10));
    CHECK(loader.next().size() == 2);
    CHECK_ERROR("has 3 entries now, which is more than when the loader was made", loader.next());
}

TEST_CASE("under ByLength a replacement is no longer than the sample that it replaces") {
    const List lengths = uneven_lengths(200);
    const auto is_bad = [](Index i) { return i % 7 == 3; };
    const tl::AnyDataset marks = tl::generate(200, {{"y", DType::u8, {}}}, [=](Index i, tl::Row row) {
        if (is_bad(i)) row.reject("it is bad");
    });
    tl::LoaderOptions options = by_length(8, 100, 20);
    options.bad_samples = tl::BadSamples::replace;
    Index replaced = 0;
    for (auto& batch : DataLoader(tl::zip(sequences(lengths), marks), options)) {
        CHECK(rows_of(batch) == expected_samples(lengths, indices_of(batch)));
        for (const tl::Rejection& rejection : batch.rejected()) {
            CHECK_FALSE(is_bad(batch.indices()[rejection.row]));
            CHECK(lengths[batch.indices()[rejection.row]] <= lengths[rejection.index]);
            ++replaced;
        }
    }
    CHECK(replaced == 29);
}

TEST_CASE("a rejected sample that is the shortest, or has no length, is replaced within the budget") {
    const tl::AnyDataset data = tl::generate(6, {{"tokens", DType::u8, {tl::variable}}}, [](Index i, tl::Row row) {
        if (i != 5) row.resize<std::uint8_t>(0, i + 1);
        if (i == 0 || i == 5) row.reject("it is bad");
    });
    tl::LoaderOptions options = by_length(6, 10, 10);
    CHECK_ERROR("is rejected: it is bad", epoch_of(data, options));
    CHECK_ERROR("sample 0 (epoch 0, position 0) is rejected", tl::lengths(data, "tokens"));
    options.bad_samples = tl::BadSamples::replace;
    const List seen = joined(epoch_of(data, options));
    CHECK(seen.size() == 6);
    CHECK(std::set(seen.begin(), seen.end()) == std::set<Index>{1, 2, 3, 4});
}

TEST_CASE("samples that are rejected below a map_rows give the same batches on any number of workers") {
    const tl::AnyDataset raw = tl::generate(600, {{"text", DType::u8, {tl::variable}}}, [](Index i, tl::Row row) {
        if (i % 10 == 3) row.reject("it is bad");
        if (i % 10 != 3) row.resize<std::uint8_t>(0, 1 + i % 37);
    });
    const tl::AnyDataset data = tl::map_rows(
        raw, {{"tokens", DType::i32, {tl::variable}}, {"y", DType::i32, {}}},
        [](tl::ConstRow in, tl::Row out) { out.resize<std::int32_t>(0, std::ssize(in.get<std::uint8_t>(0))); });
    tl::LoaderOptions options = by_length(16, 256, 600);
    options.bad_samples = tl::BadSamples::replace;
    const Batches expected = epoch_of(tl::rename(raw, "text", "tokens"), options);
    for (const int workers : {0, 1, 3}) {
        options.workers = workers;
        CHECK(epoch_of(data, options) == expected);
    }
}

TEST_CASE("samples that are rejected for their length are replaced, and do not fill batches together") {
    const tl::AnyDataset data = tl::generate(2000, {{"tokens", DType::u8, {tl::variable}}}, [](Index i, tl::Row row) {
        const Index length = i % 20 == 7 ? 1 + 999 * (i / 20 % 2) : 2 + i % 37;
        row.resize<std::uint8_t>(0, length);
        if (length == 1 || length == 1000) row.reject("it is too short or too long");
    });
    tl::LoaderOptions options = by_length(32, 640, 2000);
    options.bad_samples = tl::BadSamples::replace;
    Index replaced = 0;
    for (auto& batch : DataLoader(data, options)) {
        CHECK(batch.rejected().size() <= 8);
        replaced += std::ssize(batch.rejected());
    }
    CHECK(replaced == 100);
}
