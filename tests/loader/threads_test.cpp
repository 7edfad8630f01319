// Workers, forks and exits. A hang here is ended by CTest's time limit.
#include "support/loading.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

namespace {

Index thread_count() {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), std::filesystem::directory_iterator());
}

/// Runs `function` in a child, and returns its exit status, or 128 plus the signal that ended it.
template <class Function> int in_child(Function function) {
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(function());
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void wait_until(const std::atomic<Index>& value, Index least) {
    while (value < least) std::this_thread::yield();
}

} // namespace

TEST_CASE("workers prefetch across epochs, and no further than the ring") {
    std::atomic<Index> reads = 0;
    {
        DataLoader loader(tl::generate(2, {{"x"}}, [&](Index, tl::Row) { ++reads; }), {.workers = 2, .slots = 5});
        wait_until(reads, 5);
        loader.next();
        wait_until(reads, 6);
    }
    CHECK(reads == 6);
}

TEST_CASE("workers prefetch no more bytes than they may, and the caller can still hold every slot") {
    constexpr Index batch_bytes = 40000;
    std::atomic<Index> reads = 0;
    const auto data = tl::generate(99, {{"x", DType::u8, {batch_bytes}}}, [&](Index, tl::Row) { ++reads; });
    {
        DataLoader loader(data, {.workers = 8, .slots = 12, .prefetch_bytes = batch_bytes * 7 / 2});
        std::vector<tl::Batch<>> held;
        for (Index count = 0; count < 12; ++count) {
            const Index due = std::min<Index>(count + 3, 12);
            wait_until(reads, due);
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
            CHECK(reads == due);
            held.push_back(loader.next());
        }
        CHECK_ERROR("slots", loader.next());
    }
    CHECK(one_epoch(DataLoader(counting(50), {.workers = 3, .prefetch_bytes = 0})) == iota(50));
    CHECK_ERROR("prefetch_bytes is -1", DataLoader(data, {.prefetch_bytes = -1}));
}

TEST_CASE("a dataset may destroy its own loader, on a worker or in the caller") {
    for (const int workers : {0, 1, 3}) {
        std::optional<DataLoader<tl::AnyDataset>> loader;
        std::atomic<Index> stage = 0;
        std::shared_ptr<void> says_when_freed(nullptr, [&](void*) { stage = 2; });
        auto destroy_loader = [&, token = std::move(says_when_freed)](Index i, tl::Row) {
            if (i != 0) return;
            wait_until(stage, 1);
            loader.reset();
        };
        loader.emplace(tl::generate(100, {{"x"}}, std::move(destroy_loader)), tl::LoaderOptions{.workers = workers});
        stage = 1;
        if (workers == 0) loader->next();
        wait_until(stage, 2);
        CHECK(!loader);
    }
}

TEST_CASE("the destructors of orders and exceptions do not hold up another thread") {
    // Each of them waits for a thread that asks the loader something, which would hang if the loader were locked.
    static std::atomic<DataLoader<tl::AnyDataset>*> asked = nullptr;
    static std::atomic<Index> answers = 0;
    static const auto ask = [](void*) {
        if (asked != nullptr) std::thread([] { answers += asked.load()->stats().slots > 0; }).join();
    };
    struct Asking {
        struct Order {
            std::shared_ptr<void> token{nullptr, ask};
            Index size() const { return 9; }
            void fill(Index position, std::span<Index> indices) const { indices[0] = position; }
        };
        std::string fingerprint() const { return "asking"; }
        Order order(tl::EpochInfo /*info*/) const { return {}; }
    };
    std::atomic<Index> reads = 0;
    const auto data = tl::generate(9, {{"x"}}, [&](Index, tl::Row) {
        ++reads;
        throw Asking::Order();
    });
    DataLoader loader(data, {.sampler = Asking{}, .workers = 1, .slots = 3});
    wait_until(reads, 3);
    asked = &loader;
    loader.set_epoch(5);
    // The old order and the errors of the three discarded batches.
    wait_until(answers, 4);
    asked = nullptr;
    CHECK(answers == 4);
}

TEST_CASE("a freed slot is refilled with no further call, whether the workers spin, nap or sleep") {
    tl::Rng rng(1);
    for (const int workers : {1, 3})
        for (const int slots : {2, 4, 9}) {
            std::atomic<Index> reads = 0;
            DataLoader loader(tl::generate(5, {{"x"}}, [&](Index, tl::Row) { ++reads; }),
                              {.workers = workers, .slots = slots});
            const tl::Batch<> held = loader.next();
            Index due = slots;
            for (const int pause : {0, 0, 300, 300, 300, 5000, 300, 25000, 0, 2000, 2000, 300}) {
                wait_until(reads, due);
                std::this_thread::sleep_for(std::chrono::microseconds(pause));
                CHECK(reads == due);
                if (rng.below(4) == 0) {
                    loader.rewind();
                    due += slots - 1;
                } else {
                    for (Index burst = rng.below(3) == 0 ? 4 : 1; burst > 0; --burst) {
                        loader.next();
                        ++due;
                    }
                }
            }
        }
}

TEST_CASE("a caller that would wait fills a slot, and batches still come in order") {
    std::atomic<Index> started = 0;
    std::atomic<Index> finished = 0;
    const auto data = tl::generate(3, {{"x", DType::i64, {}}}, [&](Index i, tl::Row row) {
        if (started++ == 0) wait_until(finished, 2); // Holds the only worker until the caller has made later batches.
        row.get<Index>(0)[0] = i;
        ++finished;
    });
    DataLoader loader(data, {.workers = 1});
    wait_until(started, 1);
    CHECK(one_epoch(loader) == iota(3));
}

TEST_CASE("Cpu refills the slot that was freed last, and its views are writable") {
    DataLoader loader(counting(10), {.workers = 0, .slots = 5}); // With that option it makes one batch at a time.
    const Index* first = nullptr;
    for (auto& batch : loader) {
        const tl::TensorView<Index> view = batch.get<Index>("x");
        if (first == nullptr) first = view.data();
        CHECK(view.data() == first);
        view(0) = -1;
    }
    CHECK(one_epoch(loader) == iota(10));
}

TEST_CASE("a loader left after break frees its threads and its dataset") {
    DataLoader(counting(1), {.workers = 1}).next(); // A sanitizer starts a thread of its own with the first one.
    const Index before = thread_count();
    const auto token = std::make_shared<int>();
    std::vector<tl::Batch<>> kept;
    for (int round = 0; round < 100; ++round)
        for (auto& batch : DataLoader(tl::generate(1000, {{"x"}}, [token](Index, tl::Row) {}), {.workers = 4})) {
            kept.push_back(std::move(batch));
            break;
        }
    CHECK(token.use_count() == 1);
    while (thread_count() > before) std::this_thread::yield(); // A joined thread is listed for a moment longer.
}

TEST_CASE("moves in the middle of prefetching lose no slot and no sample") {
    DataLoader loader(generated(50), {.batch_size = 3, .sampler = tl::Shuffle{}, .workers = 6, .slots = 3});
    DataLoader oracle(generated(50), {.batch_size = 3, .sampler = tl::Shuffle{}}, tl::Reference{});
    tl::Rng rng(1);
    for (int round = 0; round < 3000; ++round) {
        const Index action = rng.below(6);
        const Index epoch = rng.below(4);
        if (action == 0) {
            loader.rewind();
            oracle.rewind();
        }
        if (action == 1) {
            loader.set_epoch(epoch);
            oracle.set_epoch(epoch);
        }
        if (action == 2) loader.restore(oracle.state());
        REQUIRE(xs(loader.next()) == xs(oracle.next()));
    }
}

TEST_CASE("several threads may share a loader, and each batch goes to one of them") {
    DataLoader loader(counting(5000), {.batch_size = 3, .workers = 2});
    List seen[3];
    std::vector<std::thread> threads;
    for (List& mine : seen)
        threads.emplace_back([&mine, running = loader.begin()]() mutable {
            for (; running != std::default_sentinel; ++running) mine = std::move(mine) + xs(*running);
        });
    for (std::thread& thread : threads) thread.join();
    CHECK(loader.stats().samples == 5000);
    CHECK(sorted(seen[0] + seen[1] + seen[2]) == iota(5000));
}

TEST_CASE("in a forked child, a loader with workers throws, tells its state and can be destroyed") {
    for (int round = 0; round < 20; ++round) {
        std::optional<DataLoader<tl::AnyDataset>> loader(std::in_place, counting(100), tl::LoaderOptions{.workers = 3});
        tl::Batch<> held = loader->next();
        CHECK(in_child([&] {
                  if (error_of([&] { loader->next(); }).find("before a fork") == std::string::npos) return 1;
                  const tl::LoaderState state = loader->state();
                  held = {};
                  loader.reset();
                  return state.position() == 1 ? 0 : 2;
              }) == 0);
        CHECK(one_epoch(*loader) == iota(99, 1));
    }
}

TEST_CASE("in a forked child, a loader without workers goes on") {
    DataLoader loader(counting(5), {.workers = 0});
    loader.next();
    CHECK(in_child([&] { return one_epoch(loader) == iota(4, 1) ? 0 : 1; }) == 0);
}

TEST_CASE("a program may exit while loaders work, even from a worker") {
    CHECK(in_child([]() -> int {
              static tl::Batch<> outlives_its_loader;
              static DataLoader destroyed(generated(1000000), {.batch_size = 1000, .workers = 3});
              outlives_its_loader = destroyed.next();
              std::exit(7);
          }) == 7);
    CHECK(in_child([]() -> int {
              static std::atomic<Index> made = 0;
              static DataLoader loader(tl::generate(9, {{"x"}},
                                                    [](Index, tl::Row) {
                                                        wait_until(made, 1);
                                                        std::exit(8);
                                                    }),
                                       {.workers = 1});
              made = 1;
              for (;;) pause();
          }) == 8);
}
