// A PushLoader among many threads. These matter most under ThreadSanitizer.
#include "support/loading.hpp"

#include <future>

TEST_CASE("a consumer that is asleep gets the batches of a producer that starts late") {
    tl::PushLoader loader({{"x", DType::i64, {}}}, {.batch_size = 2, .slots = 2});
    auto producer = std::async(std::launch::async, [&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        for (Index i = 0; i < 100; ++i) CHECK(loader.push({i}));
        loader.close();
    });
    List seen;
    for (auto& batch : loader) seen = std::move(seen) + xs(batch);
    CHECK(seen == iota(100));
}

TEST_CASE("8 producers of a million numbered samples lose and repeat none") {
    constexpr Index each = 125000;
    tl::PushLoader loader(
        {{"x", DType::i64, {}}, {"twin", DType::i32, {}}},
        {.batch_size = 250, .shuffle_buffer = 1000, .transforms = {tl::on("twin", tl::cast(DType::i64))}});
    std::atomic<int> working = 8;
    std::vector<std::future<void>> producers;
    for (Index first = 0; first < 8 * each; first += each)
        producers.push_back(std::async(std::launch::async, [&, first] {
            for (Index i = first; i < first + each;) {
                const bool taken = i % 3 == 0 ? loader.try_push({i, int(i)}, std::chrono::microseconds(200)) ==
                                                    tl::PushResult::accepted
                                              : loader.push({i, int(i)});
                if (taken && ++i % 10007 == 0) loader.flush();
            }
            if (--working == 0) loader.close();
        }));
    const auto consume = [&] {
        List seen;
        for (auto& batch : loader)
            seen = std::move(seen) + (xs(batch) == values<Index>(batch, "twin") ? xs(batch) : List{-1});
        return seen;
    };
    auto other = std::async(std::launch::async, consume);
    const List mine = consume();
    CHECK(sorted(mine + other.get()) == iota(8 * each));
}

TEST_CASE("a close at any moment delivers just the samples that were accepted") {
    tl::Rng rng(1);
    for (int round = 0; round < 300; ++round) {
        const std::vector<float> filler(round % 2 * 1000); // A large sample is written outside the lock.
        tl::PushLoader loader({{"x", DType::i64, {}}, {"filler", DType::f32, {filler.size()}}},
                              {.batch_size = 1 + rng.below(5), .shuffle_buffer = rng.below(8), .slots = 1 + round % 3});
        std::vector<std::future<List>> producers;
        for (const Index first : {0, 1, 2})
            producers.push_back(std::async(std::launch::async, [&, first] {
                List accepted;
                for (Index i = first; loader.push({i, filler}); i += 3) accepted.push_back(i);
                return accepted;
            }));
        List seen;
        List accepted;
        const Index enough = rng.below(40);
        for (auto& batch : loader) {
            seen = seen + xs(batch);
            if (std::ssize(seen) >= enough) loader.close();
        }
        for (auto& producer : producers) accepted = accepted + producer.get();
        CHECK(sorted(seen) == sorted(accepted));
    }
}
