// Counts allocations by replacing operator new, so it is a program of its own.
#include "nn/nets.hpp"
#include "support/sequences.hpp"

#include <malloc.h>

#include <atomic>
#include <cstdint>
#include <vector>

namespace {

std::atomic<Index> allocations = 0;
std::atomic<Index> requested_bytes = 0;
std::atomic<Index> live_blocks = 0;

void* counted(std::size_t size, std::size_t alignment) {
    ++allocations;
    ++live_blocks;
    requested_bytes += static_cast<Index>(size);
    return memalign(alignment, size);
}

__attribute__((noinline)) void uncounted(void* memory) {
    if (memory != nullptr) --live_blocks;
    std::free(memory);
}

} // namespace

void* operator new(std::size_t size) { return counted(size, 16); }
void* operator new(std::size_t size, std::align_val_t alignment) {
    return counted(size, static_cast<std::size_t>(alignment));
}
void operator delete(void* memory) noexcept { uncounted(memory); }
void operator delete(void* memory, std::size_t) noexcept { uncounted(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { uncounted(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { uncounted(memory); }

TEST_CASE_TEMPLATE("nothing is allocated per batch", Arch, tl::Reference, tl::Cpu) {
    const Index size = 20000;
    const auto images = tl::array(std::vector<std::uint8_t>(size * 48), {size, 2, 8, 3}, "image");
    const auto labels = tl::subset(tl::concat(generated(3), counting(3)), List(size, 2));
    for (const int workers : {0, 2})
        for (tl::LoaderOptions options : {tl::LoaderOptions{.sampler = tl::Shuffle{}},
                                          {.sampler = tl::BlockShuffle{}},
                                          {.sampler = tl::Weighted{iota(size)}}}) {
            options.batch_size = 16;
            options.workers = workers;
            options.slots = 7; // Each slot allocates its scratch memory when it is first filled.
            options.transforms = {tl::on("image", tl::random_crop(2, 8, 1), tl::scale(2), tl::channels_first()),
                                  tl::on("x", tl::one_hot(3))};
            DataLoader loader(tl::zip(images, labels), options, Arch{});
            {
                std::vector<tl::Batch<Arch>> every_slot(loader.stats().slots);
                for (auto& batch : every_slot) batch = loader.next();
            }
            const Index before = allocations;
            Index rows = 0;
            for (auto& batch : loader) {
                rows += batch.template get<float>("x").shape()[0];
                if (rows == 16000) break;
            }
            const Index made = allocations - before;
            CHECK(made == 0);
            CHECK(rows == 16000);
        }
}

TEST_CASE_TEMPLATE("nor is anything allocated by stages, or by datasets from datasets", Arch, tl::Reference, tl::Cpu) {
    const Index size = 4000;
    const auto copy = [](tl::ConstRow in, tl::Row out) {
        out.get<Index>("x")[0] = in.get<Index>("x")[0];
        out.get<Index>("y")[0] = in.get<Index>("y")[0];
    };
    const tl::AnyDataset stored = tl::zip(counting(size), generated(size, 0, "y"));
    const tl::AnyDataset mapped = tl::map_rows(stored, stored.schema(), copy);
    const tl::Transform two_stages = tl::on("x", tl::cast(DType::f32), tl::scale(2));
    const tl::AnyDataset nested = tl::windows(tl::select(tl::transformed(mapped, two_stages), {"x"}), {.length = 3});
    for (const tl::AnyDataset& data : {mapped, nested})
        for (const int workers : {0, 2}) {
            DataLoader loader(data,
                              {.batch_size = 16,
                               .sampler = tl::Shuffle{},
                               .transforms = {two_stages},
                               .workers = workers,
                               .slots = 7,
                               .bad_samples = tl::BadSamples::replace},
                              Arch{});
            {
                std::vector<tl::Batch<Arch>> every_slot(loader.stats().slots);
                for (auto& batch : every_slot) batch = loader.next();
            }
            const Index before = allocations;
            for (int step = 0; step < 200; ++step) loader.next();
            const Index made = allocations - before;
            CHECK(made == 0);
        }
}

TEST_CASE("nor by a vision recipe, once each slot has met each of its choices") {
    const tl::AnyDataset data = tl::zip(tl::array(std::vector<std::uint8_t>(4000 * 300), {4000, 10, 10, 3}, "image"),
                                        tl::array(List(4000), {4000}, "label"));
    DataLoader loader(data, {.batch_size = 99,
                             .transforms = {tl::on("image", tl::resize(8, 8), tl::trivial_augment(),
                                                   tl::maybe(0.5, tl::random_flip()), tl::scale(2), tl::cutout(3)),
                                            tl::on("label", tl::one_hot(3))},
                             .workers = 0,
                             .slots = 1,
                             .mixing = {.mixup = 1, .cutmix = 1}});
    for (int batch = 0; batch < 10; ++batch) loader.next();
    const Index before = allocations;
    for (int batch = 0; batch < 20; ++batch) loader.next();
    CHECK(allocations == before);
}

TEST_CASE("a step of the net allocates nothing, once it has seen the batch's size") {
    nn::Model model(small_cnn(20), tl::Cpu{}, {.threads = 2});
    DataLoader loader(patches(250), {.batch_size = 100, .workers = 0});
    const auto epoch = [&] {
        const Index before = allocations;
        for (int step = 0; step < 3; ++step) model.train(loader.next(), {}, nn::Adam{});
        return allocations - before;
    };
    CHECK(epoch() > 0);
    // Only the loader's order for the new epoch.
    const Index loaders_own = [&] {
        const Index before = allocations;
        for (int step = 0; step < 3; ++step) loader.next();
        return allocations - before;
    }();
    CHECK(epoch() == loaders_own);
}

TEST_CASE("pushing allocates nothing, so a stream's memory is that of its ring") {
    tl::PushLoader loader({{"x", DType::u8, {784}}},
                          {.batch_size = 16, .shuffle_buffer = 100, .transforms = {tl::on("x", tl::scale(2))}});
    const std::vector<std::uint8_t> sample(784);
    const Index before = allocations;
    Index batches = 0;
    for (int i = 0; i < 100000; ++i)
        if (loader.try_push({sample}) == tl::PushResult::full) batches += loader.next().has_value();
    const Index made = allocations - before;
    CHECK(made == 0);
    CHECK(batches == (100000 - 100 - 5 * 16 + 16) / 17);
}

TEST_CASE("shuffling 10^9 samples takes no more memory than 10^3") {
    const auto bytes_for = [](Index size) {
        const Index before = requested_bytes;
        DataLoader loader(generated(size), {.batch_size = 10, .sampler = tl::Shuffle{}, .workers = 0});
        for (int i = 0; i < 50; ++i) loader.next();
        return requested_bytes - before;
    };
    const Index small = bytes_for(1000);
    const Index large = bytes_for(1000000000);
    CHECK(small > 0);
    CHECK(large == small);
}

namespace {

template <class Function> Index bytes_requested_by(Function function) {
    const Index before = requested_bytes;
    function();
    return requested_bytes - before;
}

} // namespace

TEST_CASE("a loader over concats and subsets keeps no table of its own") {
    const Index size = 100000;
    std::vector<tl::AnyDataset> nested{tl::concat(counting(size), tl::subset(counting(9), {3, 1, 2})),
                                       tl::split(tl::split(counting(size), 0.9).first, 0.9).first};
    for (const tl::AnyDataset& data : nested)
        CHECK(bytes_requested_by([&] { DataLoader(data, {.workers = 0, .slots = 5}).next(); }) < size / 4);
}

TEST_CASE("a concat that is grown in a loop takes memory in proportion to its parts") {
    const auto bytes_for = [](Index parts) {
        return bytes_requested_by([&] {
            tl::AnyDataset all = counting(1);
            for (Index i = 1; i < parts; ++i) all = tl::concat(all, counting(1, i));
            CHECK(one_epoch(DataLoader(all, {.batch_size = parts, .workers = 0})) == iota(parts));
        });
    };
    CHECK(bytes_for(100000) < 120 * bytes_for(1000));
}

TEST_CASE("only the slots that may be filled ahead get memory, until the caller holds more") {
    constexpr Index batch_bytes = 100000;
    const tl::AnyDataset data = tl::generate(99, {{"x", DType::u8, {batch_bytes}}}, [](Index, tl::Row) {});
    const Index requested = bytes_requested_by([&] {
        DataLoader loader(data, {.workers = 16, .prefetch_bytes = batch_bytes * 7 / 2});
        for (int i = 0; i < 200; ++i) loader.next();
    });
    // Three are ahead, and one is with the caller.
    CHECK(requested < 5 * batch_bytes);
}

TEST_CASE("a clone takes little more than its bytes") {
    constexpr Index batch_bytes = 512 << 10;
    DataLoader loader(tl::generate(1, {{"x", DType::u8, {batch_bytes}}}, [](Index, tl::Row) {}), {.workers = 0});
    const tl::Batch<> batch = loader.next();
    CHECK(bytes_requested_by([&] { batch.clone(); }) < batch_bytes * 1.01);
}

TEST_CASE("memory does not grow by the epoch, and all of it is given back") {
    const Index at_start = live_blocks;
    Index growth = 0;
    {
        DataLoader loader(counting(100), {.batch_size = 7, .sampler = tl::Shuffle{}, .workers = 2});
        one_epoch(loader);
        const Index after_one = live_blocks;
        for (int epoch = 0; epoch < 1000; ++epoch) one_epoch(loader);
        growth = live_blocks - after_one;
    }
    const Index left = live_blocks - at_start;
    CHECK(growth <= 8); // The next epoch's order may be in the making.
    CHECK(left == 0);
}

TEST_CASE_TEMPLATE("nothing is allocated for sequences once every slot has held the largest batch", Arch, tl::Reference,
                   tl::Cpu) {
    tl::Rng rng(1);
    const List lengths = random_lengths(rng, 64, 3000);
    const tl::AnyDataset made = tl::generate(64, {{"made", DType::u16, {tl::variable}}},
                                             [&](Index i, tl::Row row) { row.resize<std::uint16_t>(0, lengths[i]); });
    const tl::LoaderOptions options{.batch_size = 8,
                                    .transforms = {tl::on("tokens", tl::cast(DType::i64), tl::pad({.mask = "mask"}))},
                                    .workers = 0,
                                    .slots = 1};
    DataLoader loader(tl::zip(sequences(lengths), made), options, Arch{});
    // Reference tidies what one batch needed at the start of the next.
    for (Index taken = 0; taken <= loader.size(); ++taken) loader.next();
    Index allocated_within_epochs = 0;
    for (int taken = 0; taken < 30; ++taken) {
        const bool starts_epoch = loader.state().position() == 0; // An epoch's order is allocated.
        const Index before = allocations;
        loader.next();
        if (!starts_epoch) allocated_within_epochs += allocations - before;
    }
    CHECK(allocated_within_epochs == 0);
}
