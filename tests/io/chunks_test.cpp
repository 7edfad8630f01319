// The cache, the decoding ahead and the chunks of derived datasets, on a source that counts what it decodes.
#include "support/loading.hpp"
#include "support/warnings.hpp"

#include <tensorloader/io/chunks/chunked_dataset.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <set>
#include <thread>

namespace chunks_test {

using tl::ChunkShuffle;
using tl::detail::DecodedRows;
using tl::detail::Sequence;

constexpr Index plenty = 1 << 30;
/// What the field "x" of a chunk of 1,000 samples takes, with the cache's own notes.
constexpr Index chunk_bytes = 8000 + 512;

class Log {
public:
    void add(Index chunk, Index part) {
        const std::lock_guard lock(mutex_);
        chunks_[part].push_back(chunk);
    }
    /// The chunks whose field of that number was decoded, as often as it was.
    List decoded(Index part = 0) {
        const std::lock_guard lock(mutex_);
        return sorted(chunks_[part]);
    }
    /// The limit only ends a test that has failed.
    bool comes_to(std::size_t count) {
        for (int waits = 0; waits < 60000 && decoded().size() < count; ++waits)
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        return decoded().size() >= count;
    }

    std::function<void(Index)> before_decoding = [](Index /*chunk*/) {};

private:
    std::mutex mutex_;
    List chunks_[2];
};

/// Its field "x" is the sample's index, and "tokens" has that 1 + index % 3 times.
class Counted final : public tl::detail::ChunkedDataset {
public:
    Counted(const List& sizes, const tl::ChunkCache& cache, Log& log)
        : ChunkedDataset(starts_of(sizes), {{"x", DType::i64, {}}, {"tokens", DType::i64, {tl::variable}}},
                         {{0, 0, sizeof(Index)}, {1, 0, sizeof(Sequence)}}, cache, {.stored_row_bytes = 16}),
          log_(log) {}

    tl::detail::PartCost bytes_to_decode(Index chunk, Index part) const override {
        return {rows_in(chunk) * (part == 0 ? 8 : 48), 0};
    }

private:
    static List starts_of(const List& sizes) {
        List starts(sizes.size() + 1);
        std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
        return starts;
    }

    DecodedRows decode(Index chunk, Index part, tl::detail::DecodingMemory& memory) const override {
        log_.before_decoding(chunk);
        log_.add(chunk, part);
        DecodedRows rows("counted", start_of(chunk), rows_in(chunk), std::move(memory.for_rows));
        const Index each = part == 0 ? 1 : 3;
        auto* values = reinterpret_cast<Index*>(rows.allocate(rows.count() * each * 8));
        for (Index i = 0; i < rows.count() * each; ++i) values[i] = start_of(chunk) + i / each;
        rows.data = reinterpret_cast<std::byte*>(values);
        if (part == 0) return rows;
        auto* sequences = reinterpret_cast<Sequence*>(rows.allocate(rows.count() * Index{sizeof(Sequence)}));
        for (Index row = 0; row < rows.count(); ++row)
            sequences[row] = {rows.data + row * each * 8, 1 + rows.number_of(row) % 3};
        rows.data = reinterpret_cast<std::byte*>(sequences);
        return rows;
    }

    Log& log_;
};

struct Source {
    explicit Source(const List& sizes, Index limit = plenty)
        : cache(limit), both(tl::detail::make_dataset<Counted>(sizes, cache, log)), data(tl::select(both, {"x"})) {}

    Log log;
    tl::ChunkCache cache;
    tl::AnyDataset both;
    tl::AnyDataset data; ///< Only "x".
};

TEST_CASE("a chunk is decoded once however many workers ask, and only its selected fields") {
    Source source(List(20, 300));
    DataLoader loader(source.data, {.batch_size = 64, .sampler = tl::Shuffle{}, .workers = 8});
    for (int epoch = 0; epoch < 2; ++epoch) CHECK(sorted(one_epoch(loader)) == iota(6000));
    CHECK(source.log.decoded() == iota(20));
    CHECK(source.log.decoded(1) == List{});
    CHECK(source.cache.stats().decodes == 20);
    CHECK(source.cache.stats().decoded_bytes == 48000);

    Source other(List(20, 300));
    CHECK(tl::lengths(other.both, "tokens")[5999] == 3);
    CHECK(other.log.decoded() == List{});
    CHECK(other.log.decoded(1) == iota(20));
}

TEST_CASE("no cache, sampler or number of workers changes a batch") {
    const NoWarnings quiet;
    tl::Rng rng(2);
    for (int round = 0; round < 40; ++round) {
        INFO("round " << round);
        List sizes(1 + rng.below(round % 4 == 0 ? 300 : 12));
        for (Index& size : sizes) size = 1 + rng.below(round % 4 == 0 ? 4 : 90);
        Source source(sizes, 1 + rng.below(40000));
        const tl::Schema schema = source.both.schema();
        const auto plain = tl::generate(source.both.size(), schema, [](Index i, tl::Row row) {
            row.get<Index>(0)[0] = i;
            for (Index& token : row.resize<Index>(1, 1 + i % 3)) token = i;
        });
        const tl::AnySampler samplers[] = {tl::Sequential{}, tl::Shuffle{},
                                           ChunkShuffle{sizes, 1 + rng.below(4), 1 + rng.below(3), 2}};
        tl::LoaderOptions options{.batch_size = 1 + rng.below(40), .sampler = samplers[round % 3], .seed = rng()};
        options.shard = {1, 2};
        if (round % 5 == 0) options.batching = tl::ByLength{.field = "tokens", .window = 50};
        options.workers = rng.below(6);
        DataLoader expected(plain, options, tl::Reference{});
        DataLoader loader(source.both, options);
        for (int step = 0; step < 60; ++step) {
            if (rng.below(20) == 0) {
                expected.set_epoch(step);
                loader.set_epoch(step);
            }
            REQUIRE(bytes(loader.next()) == bytes(expected.next()));
        }
    }
}

TEST_CASE("an epoch over ten times the cache stays within its limit") {
    for (const int workers : {0, 1, 6}) {
        Source source(List(100, 1000), 10 * chunk_bytes);
        const ChunkShuffle sampler{.chunks = tl::chunks(source.data), .window = 3};
        CHECK_NO_WARNING([&] {
            DataLoader loader(source.data, {.batch_size = 100, .sampler = sampler, .workers = workers});
            CHECK(sorted(one_epoch(loader)) == iota(100000));
        }());
        CHECK(source.cache.stats().most_bytes <= 10 * chunk_bytes);
        // A worker that falls behind may find that its chunk has been dropped.
        CHECK(source.cache.stats().decodes <= (workers == 0 ? 100 : 110));
    }
}

TEST_CASE("while the caller is busy, the workers decode the next window and no more") {
    Source source(List(40, 1000));
    {
        DataLoader loader(source.data,
                          {.batch_size = 10, .sampler = ChunkShuffle{tl::chunks(source.data), 4}, .workers = 1});
        loader.next();
        CHECK(source.log.comes_to(8));
    }
    CHECK(source.log.decoded().size() == 8);

    Source in_order(List(40, 1000));
    DataLoader loader(tl::concat(counting(5), in_order.data), {.batch_size = 10, .workers = 2});
    loader.next();
    CHECK(in_order.log.comes_to(3));
}

TEST_CASE("resuming on another world size sees each sample once, and decodes no window that is behind it") {
    const List sizes(64, 100);
    const ChunkShuffle sampler{.chunks = sizes, .window = 4, .lanes = 4, .run = 10};
    List seen;
    std::string state;
    for (int rank = 0; rank < 4; ++rank) {
        Source source(sizes);
        DataLoader loader(source.data, {.batch_size = 10, .sampler = sampler, .shard = {rank, 4}, .workers = 2});
        for (int step = 0; step < 90; ++step) seen = seen + xs(loader.next());
        state = loader.state().to_string();
        CHECK(source.log.decoded().size() <= 16);
    }
    for (int rank = 0; rank < 2; ++rank) {
        Source source(sizes);
        DataLoader loader(source.data, {.batch_size = 20, .sampler = sampler, .shard = {rank, 2}, .workers = 2});
        std::this_thread::sleep_for(
            std::chrono::milliseconds(20)); // Workers that did not wait would have begun by now.
        loader.restore(tl::LoaderState::parse(state));
        const List rest = one_epoch(loader);
        std::set<Index> needed;
        for (const Index index : rest) needed.insert(index / 100);
        CHECK(needed.size() == 16);
        CHECK(source.log.decoded() == List(needed.begin(), needed.end()));
        seen = seen + rest;
    }
    CHECK(sorted(seen) == iota(6400));
}

TEST_CASE("an order that the cache is too small for warns, with the remedy") {
    Source source(List(40, 1000), 10 * chunk_bytes);
    const auto make = [](const tl::AnyDataset& data, const tl::AnySampler& sampler) {
        return DataLoader(data, {.batch_size = 100, .sampler = sampler});
    };
    const List chunks = tl::chunks(source.data);
    CHECK_WARNING("ChunkShuffle{.chunks = tl::chunks(data)}", make(source.data, tl::Shuffle{}));
    CHECK_WARNING("The cache has 85120 bytes. A chunk takes up to 8000", make(source.data, ChunkShuffle{chunks, 20}));
    CHECK_WARNING("select fewer fields", make(source.both, ChunkShuffle{chunks, 8}));
    CHECK_WARNING("again and again",
                  make(tl::pack_sequences(source.both, "tokens", {.length = 8, .seed = 1}), tl::Sequential{}));
    CHECK_NO_WARNING(make(source.data, ChunkShuffle{chunks, 8}));
    CHECK_NO_WARNING(make(source.data, tl::Sequential{}));
    CHECK_NO_WARNING(make(tl::subset(source.data, iota(5000)), tl::Shuffle{}));
    CHECK_NO_WARNING(make(tl::pack(source.data), tl::Shuffle{}));
    CHECK_NO_WARNING(make(source.data, tl::Mixture{.sizes = {10000, 30000}, .chunks = chunks, .window = 3}));
    CHECK_WARNING("again and again", make(Source(List(200000, 100), 10 * chunk_bytes).data, tl::Shuffle{}));
    source.cache.set_limit(chunk_bytes / 2);
    CHECK_NO_WARNING(make(source.data, tl::Sequential{}));
    CHECK_WARNING("Write the files with smaller chunks", make(source.both, tl::Sequential{}));
    source.cache.set_limit(plenty);
    CHECK_NO_WARNING(make(source.data, tl::Shuffle{}));
}

TEST_CASE("chunks carry over through the dataset functions") {
    const List sizes{4, 6, 5};
    const Source source(sizes);
    const tl::AnyDataset& data = source.data;
    CHECK(tl::chunks(data) == sizes);
    CHECK(tl::chunks(tl::rename(data, "x", "y")) == sizes);
    CHECK(tl::chunks(tl::map_rows(data, data.schema(), [](tl::ConstRow /*in*/, tl::Row /*out*/) {})) == sizes);
    CHECK(tl::chunks(tl::transformed(data, {tl::on("x", tl::scale(2))})) == sizes);
    CHECK(tl::chunks(tl::subset(data, iota(8, 3))) == List{1, 6, 1});
    CHECK(tl::chunks(tl::subset(data, {0, 2, 3, 11, 14})) == List{3, 2});
    CHECK(tl::chunks(tl::subset(data, {12, 0, 1, 13})) == List{1, 2, 1});
    CHECK(tl::chunks(tl::subset(data, List{})) == List{});
    CHECK(tl::chunks(tl::filter_rows(data, [](tl::ConstRow row) { return row.get<Index>(0)[0] % 2 == 0; })) ==
          List{2, 3, 3});
    CHECK(tl::chunks(tl::concat(data, counting(7), data)) == sizes + List{7} + sizes);
    CHECK(tl::chunks(tl::windows(data, {.length = 2, .stride = 3})) == List{2, 2, 1});
    // The samples start at the tokens 0, 7 and 19 of 30.
    CHECK(tl::chunks(tl::pack_sequences(source.both, "tokens", {.length = 5, .fit = tl::Fit::cut})) == List{2, 2, 2});

    const Source coarse({10, 5});
    CHECK(tl::chunks(tl::zip(counting(15, 0, "y"), data)) == sizes);
    CHECK(tl::chunks(tl::zip(data, tl::rename(coarse.data, "x", "y"))) == List{10, 5});
    const tl::AnyDataset heavy =
        tl::generate(15, {{"y", DType::u8, {(1 << 20) - 16}}}, [](Index /*i*/, tl::Row /*row*/) {});
    CHECK(tl::chunks(tl::zip(data, heavy)) == List{4, 4, 4, 3});
}

TEST_CASE("a chunk that fails is an error at the turn of each batch that needs it, and of no other") {
    Source source(List(6, 100));
    source.log.before_decoding = [](Index chunk) {
        if (chunk == 2) throw tl::Error("it is damaged");
    };
    DataLoader loader(source.data, {.batch_size = 50, .workers = 3});
    for (Index step = 0; step < 12; ++step) {
        if (step / 2 == 2)
            CHECK_ERROR("it is damaged", loader.next());
        else
            CHECK(xs(loader.next()) == iota(50, 50 * step));
    }
}

TEST_CASE("a cache gives up what a dataset held, and what a lower limit has no room for") {
    tl::ChunkCache cache(plenty);
    Log log;
    {
        const tl::AnyDataset data = tl::detail::make_dataset<Counted>(List(5, 1000), cache, log);
        CHECK(tl::column<Index>(data, "x") == iota(5000));
        CHECK(cache.stats().bytes == 5 * chunk_bytes);
        cache.set_limit(2 * chunk_bytes);
        CHECK(cache.stats().bytes == 2 * chunk_bytes);
    }
    CHECK(cache.stats().bytes == 0);
    CHECK_ERROR("must be at least 1", tl::ChunkCache(0));
}

TEST_CASE("a forked child does not wait for a chunk that its parent was decoding") {
    Source source({100});
    std::atomic<bool> has_begun = false;
    std::atomic<bool> may_end = false;
    source.log.before_decoding = [&](Index /*chunk*/) {
        has_begun = true;
        while (!may_end) std::this_thread::yield();
    };
    const auto read_all = [&] { return one_epoch(DataLoader(source.data, {.batch_size = 100, .workers = 0})); };
    std::thread decoder(read_all);
    while (!has_begun) std::this_thread::yield();
    const pid_t child = fork();
    may_end = true;
    if (child == 0) {
        alarm(60);
        _exit(read_all() == iota(100) ? 0 : 1);
    }
    decoder.join();
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
}

} // namespace chunks_test
