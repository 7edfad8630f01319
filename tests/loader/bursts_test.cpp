// A loader without the option `slots` runs ahead by time, and makes small batches several at once. Neither may show.
#include "support/loading.hpp"

#include <tensorloader/loader/pacer.hpp>

#include <chrono>
#include <future>

namespace bursts_test {

using namespace std::chrono_literals;

/// The dataset's own order, but for an index out of range at position 1,000 and an exception at 2,000.
struct FaultyOrder {
    Index size() const { return 3000; }
    void fill(Index first, std::span<Index> indices) const {
        for (Index& index : indices) {
            if (first == 2000) throw std::runtime_error("no index");
            index = first == 1000 ? -1 : first;
            ++first;
        }
    }
};

struct FaultySampler {
    std::string fingerprint() const { return "faulty"; }
    FaultyOrder order(const tl::EpochInfo& /*info*/) const { return {}; }
};

TEST_CASE("small batches are those of Reference, with any shard, tail, source and seek") {
    const Index size = 5003;
    const tl::AnyDataset images = tl::array(iota(size * 4), {size, 2, 2}, "image");
    const tl::AnyDataset halves = tl::concat(tl::subset(images, iota(3)), tl::subset(images, iota(size - 3)));
    for (const tl::AnyDataset& data : {images, halves, tl::zip(images, generated(size))})
        for (const tl::Shard shard : {tl::Shard{}, tl::Shard{2, 3}})
            for (const int workers : {0, 2}) {
                const tl::LoaderOptions options{.batch_size = 3,
                                                .sampler = tl::Shuffle{},
                                                .transforms = {tl::on("image", tl::random_flip())},
                                                .tail = shard.world == 1 ? tl::Tail::pad : tl::Tail::keep,
                                                .shard = shard,
                                                .workers = workers};
                DataLoader loader(data, options);
                DataLoader expected(data, options, tl::Reference{});
                Index differences = 0;
                for (int step = 0; step < 2500; ++step) {
                    if (step % 1100 == 300) {
                        loader.seek(step);
                        expected.seek(step);
                    }
                    const tl::Batch<> batch = loader.next();
                    const tl::Batch<tl::Reference> wanted = expected.next();
                    const bool is_same =
                        bytes(batch) == bytes(wanted) && std::ranges::equal(batch.indices(), wanted.indices());
                    differences += is_same && loader.size() == expected.size() ? 0 : 1;
                }
                CHECK(differences == 0);
                CHECK(loader.stats().batches == 2500);
            }
}

TEST_CASE("a sampler's fault spoils only its own batch among many small ones") {
    for (const int workers : {0, 2}) {
        DataLoader loader(counting(3000), {.sampler = FaultySampler{}, .workers = workers});
        List failed;
        Index wrong = 0;
        for (Index position = 0; position < 3000; ++position) {
            try {
                const tl::Batch<> batch = loader.next();
                wrong += batch.get<Index>("x")(0) == position ? 0 : 1;
            } catch (const tl::Error&) {
                failed.push_back(position);
            }
        }
        CHECK(failed == List{1000, 2000});
        CHECK(wrong == 0);
    }
}

TEST_CASE("a read that is stuck holds up no earlier batch that its thread has made") {
    constexpr Index stuck = 3000;
    const std::thread::id caller = std::this_thread::get_id();
    std::promise<void> release;
    const std::shared_future<void> released = release.get_future();
    const auto read = [&](Index index, tl::Row) {
        if (index == stuck && std::this_thread::get_id() != caller) released.wait();
    };
    DataLoader loader(tl::generate(2 * stuck, {{"x"}}, read), {.workers = 2});
    for (Index batch = 0; batch < stuck; ++batch) loader.next();
    release.set_value();
    CHECK(loader.state().position() == stuck);
}

TEST_CASE("a seek does not wait for a read that is stuck among many small batches") {
    constexpr Index stuck = 5000;
    const std::thread::id caller = std::this_thread::get_id();
    std::promise<void> release;
    const std::shared_future<void> released = release.get_future();
    const auto read = [&](Index index, tl::Row) {
        if (index >= stuck && std::this_thread::get_id() != caller) released.wait();
    };
    DataLoader loader(tl::generate(2 * stuck, {{"x"}}, read), {.workers = 1});
    for (Index batch = 0; batch < stuck; ++batch) loader.next();
    loader.rewind();
    // At a slow pace the ring wants fewer batches than the worker has claimed.
    for (int batch = 0; batch < 5; ++batch) {
        CHECK(loader.next().indices() == List{batch});
        std::this_thread::sleep_for(5ms);
    }
    release.set_value();
}

TEST_CASE("the spare slots cannot be held, and without workers nothing is read ahead") {
    DataLoader loader(counting(5000), {.workers = 1});
    for (int batch = 0; batch < 1000; ++batch) loader.next();
    std::vector<tl::Batch<>> held(loader.stats().slots);
    for (tl::Batch<>& batch : held) batch = loader.next();
    CHECK_ERROR("all 6 slots are held", loader.next());

    Index reads = 0;
    DataLoader alone(tl::generate(5000, {{"x"}}, [&](Index, tl::Row) { ++reads; }), {.workers = 0});
    for (int batch = 0; batch < 1000; ++batch) alone.next();
    CHECK(reads == 1000);
}

TEST_CASE("the ring holds ten milliseconds of the slower of the caller and the workers, within its size") {
    const auto pool = tl::detail::SlotPool::make({}, tl::detail::Reuse::newest);
    tl::detail::Pacer pacer(*pool, {.least_ahead = 7, .most_ahead = 1000, .longest_burst = 64}, 2);
    const auto after = [&](std::chrono::nanoseconds pace, std::chrono::nanoseconds making) {
        pacer.note_pace(pace);
        pacer.note_making(making, 1);
        return List{pacer.depth(), pacer.burst_length()};
    };
    CHECK(pacer.depth() == 7);
    CHECK(after(100us, 50us) == List{100, 1});
    CHECK(after(1s, 50us) == List{7, 1});
    CHECK(after(50ns, 1ms) == List{20, 1});
    CHECK(after(50ns, 1us) == List{1000, 20});
    CHECK(after(50ns, 50ns) == List{1000, 64});
    CHECK(after(1s, 50ns) == List{7, 2});
    pacer.note_making(50ns, 1, Index{1} << 20);
    CHECK(after(50ns, 50ns) == List{32, 10});
}

TEST_CASE("a worker that is far ahead makes an eighth of its share of the ring at once") {
    const auto pool = tl::detail::SlotPool::make({}, tl::detail::Reuse::newest);
    const tl::detail::Pacer pacer(*pool, {.least_ahead = 7, .most_ahead = 1000}, 2);
    CHECK(pacer.burst_length_ahead(0) == 1);
    CHECK(pacer.burst_length_ahead(160) == 10);
    CHECK(pacer.burst_length_ahead(1000) == 16);
    const tl::detail::Pacer of_small_batches(*pool, {.least_ahead = 7, .most_ahead = 1000, .longest_burst = 32}, 2);
    CHECK(of_small_batches.burst_length_ahead(1000) == 32);
}

TEST_CASE("a bad label spoils only its own batch among those that are published together") {
    std::vector<Index> labels(3000);
    labels[700] = 9;
    labels[701] = 9;
    labels[2999] = 9;
    for (const int workers : {0, 2}) {
        DataLoader loader(tl::array(labels, {3000}, "label"),
                          {.transforms = {tl::on("label", tl::one_hot(2))}, .workers = workers});
        List failed;
        for (Index position = 0; position < 3000; ++position) {
            try {
                loader.next();
            } catch (const tl::Error&) {
                failed.push_back(position);
            }
        }
        CHECK(failed == List{700, 701, 2999});
    }
}

} // namespace bursts_test
