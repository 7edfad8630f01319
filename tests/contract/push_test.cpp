// What a PushLoader must do on every architecture.
#include "support/architectures.hpp"

#include <future>

namespace pushing {

using tl::PushResult;
using namespace std::chrono_literals;

const tl::Schema numbers{{"x", DType::i64, {}}};

/// Pushes 0, 1 and so on from a thread of its own, and closes.
inline std::future<void> count_up(const tl::Producer& producer, Index count) {
    return std::async(std::launch::async, [=] {
        for (Index i = 0; i < count && producer.push({i});) ++i;
        producer.close();
    });
}

template <class Arch> std::vector<List> batches_of(Index count, const tl::PushOptions& options) {
    tl::PushLoader<Arch> loader(numbers, options);
    const auto producer = count_up(loader.producer(), count);
    std::vector<List> batches;
    for (auto& batch : loader) {
        batches.push_back(xs(batch));
        CHECK(std::equal(batch.indices().begin(), batch.indices().end(), batches.back().begin()));
    }
    return batches;
}

TEST_CASE_TEMPLATE("pushed samples come out in order, and the tail follows its rule", Arch, ARCHITECTURES) {
    CHECK(batches_of<Arch>(5, {.batch_size = 3, .slots = 1}) == std::vector<List>{{0, 1, 2}, {3, 4}});
    CHECK(batches_of<Arch>(5, {.batch_size = 3, .tail = tl::Tail::pad}) == std::vector<List>{{0, 1, 2}, {3, 4, 0}});
    CHECK(batches_of<Arch>(5, {.batch_size = 3, .tail = tl::Tail::drop}) == std::vector<List>{{0, 1, 2}});
    CHECK(batches_of<Arch>(0, {}).empty());
}

TEST_CASE_TEMPLATE("pushed batches have the bytes of a DataLoader's", Arch, ARCHITECTURES) {
    std::vector<std::uint8_t> pixels(std::size_t{50} * 105);
    std::iota(pixels.begin(), pixels.end(), 0);
    const tl::AnyDataset data = tl::zip(tl::array(pixels, {50, 5, 7, 3}, "image"), counting(50));
    const std::vector<tl::Transform> steps{
        tl::on("image", tl::random_crop(4, 6, 1), tl::random_flip(), tl::scale(0.1), tl::channels_first()),
        tl::on("x", tl::one_hot(50))};
    Loader<Reference> oracle(data, {.batch_size = 8, .seed = 3, .transforms = steps});
    tl::PushLoader<Arch> loader(data.schema(), {.batch_size = 8, .seed = 3, .transforms = steps, .slots = 7});
    for (Index i = 0; i < 50; ++i) {
        const auto image = std::span(pixels).subspan(i * 105, 105);
        REQUIRE((i % 2 == 0 ? loader.push({image, i}) : loader.push({{"x", i}, {"image", std::as_bytes(image)}})));
    }
    loader.close();
    for (auto& batch : loader) CHECK(bytes(batch) == bytes(oracle.next()));
    CHECK(loader.stats().samples == 50);
}

TEST_CASE_TEMPLATE("the shuffle buffer is seeded and bounded, and loses nothing", Arch, ARCHITECTURES) {
    const auto order = [](tl::PushOptions options) {
        options.shuffle_buffer = 20;
        List all;
        for (const List& batch : batches_of<Arch>(300, options)) all = all + batch;
        return all;
    };
    const List first = order({.batch_size = 7, .seed = 1});
    // From a Python program with SplitMix64.
    CHECK(List(first.begin(), first.begin() + 6) == List{8, 15, 21, 3, 2, 16});
    CHECK(order({.batch_size = 2, .seed = 1, .slots = 1}) == first);
    CHECK(order({.batch_size = 7, .seed = 2}) != first);
    CHECK(sorted(first) == iota(300));
    for (Index place = 0; place < 300; ++place) CHECK(first[place] <= place + 20);
}

TEST_CASE_TEMPLATE("a full ring holds producers back, and flush delivers a short batch", Arch, ARCHITECTURES) {
    tl::PushLoader<Arch> loader(numbers, {.batch_size = 2, .slots = 2});
    for (Index i = 0; i < 4; ++i) CHECK(loader.try_push({i}) == PushResult::accepted);
    CHECK(loader.try_push({Index{9}}) == PushResult::full);
    CHECK(loader.try_push({Index{9}}, 2ms) == PushResult::full);
    auto waiting =
        std::async(std::launch::async, [&] { return loader.try_push({Index{4}}, std::chrono::hours::max()); });
    auto first = loader.next();
    auto second = loader.next();
    CHECK_ERROR("all 2 slots are held", loader.next());
    first.reset();
    CHECK(waiting.get() == PushResult::accepted);
    loader.flush();
    loader.flush();
    CHECK(xs(*loader.next()) == List{4});
    CHECK(xs(*second) == List{2, 3});
    loader.close();
    CHECK(loader.try_push({Index{9}}) == PushResult::closed);
    CHECK_FALSE(loader.next());
}

TEST_CASE_TEMPLATE("a sample that does not fit is refused by name and disturbs nothing", Arch, ARCHITECTURES) {
    tl::PushLoader<Arch> loader({{"a", DType::f32, {2}}, {"x", DType::i64, {}}},
                                {.batch_size = 2, .transforms = {tl::on("x", tl::one_hot(3), tl::cast(DType::i64))}});
    const float a[] = {1, 2};
    CHECK(loader.push({a, Index{1}}));
    CHECK_ERROR("\"x\" i64 [] takes 1 of std::int64_t, not 1 of std::int32_t", loader.push({a, 1}));
    CHECK_ERROR("\"a\" f32 [2] takes 2 of float, not 1 of float", loader.push({1.F, Index{1}}));
    CHECK_ERROR("takes 8 bytes, not 4", loader.push({std::as_bytes(std::span(a, 1)), Index{1}}));
    CHECK_ERROR("has 1 parts", loader.push({a}));
    CHECK_ERROR("has \"y\", and no \"x\"", loader.push({{"a", a}, {"y", Index{1}}}));
    CHECK_ERROR("Name all or none", loader.push({{"x", Index{1}}, a}));
    for (const Index label : {2, 0, 3, 0}) CHECK(loader.push({a, label}));
    loader.close();
    CHECK(xs(*loader.next()) == List{0, 1, 0, 0, 0, 1});
    CHECK_ERROR("the pushed sample at position 3: \"x\" holds the label 3", loader.next());
    CHECK(xs(*loader.next()) == List{1, 0, 0});
    CHECK_ERROR("64 GiB", tl::PushLoader<Arch>(numbers, {.shuffle_buffer = INT64_MAX}));
    // A mistake in the transforms is found before anything is allocated.
    tl::PushOptions mistaken{.transforms = {tl::on("absent", tl::scale(2))}};
    mistaken.shuffle_buffer = INT64_MAX;
    CHECK_ERROR("no such field", tl::PushLoader<Arch>(numbers, mistaken));
    CHECK_ERROR("batch_size is 0", tl::PushLoader<Arch>(numbers, {.batch_size = 0}));
}

TEST_CASE_TEMPLATE("a producer's failure reaches the consumer after the samples before it", Arch, ARCHITECTURES) {
    tl::PushLoader<Arch> loader(numbers, {.batch_size = 4});
    std::vector<tl::Part> parts;
    parts.emplace_back(Index{7}); // A number is copied.
    CHECK(loader.push(parts));
    loader.producer().fail(std::range_error("the camera is gone"));
    CHECK_FALSE(loader.push({Index{8}}));
    CHECK(xs(*loader.next()) == List{7});
    CHECK_ERROR("a producer failed: the camera is gone", one_epoch(loader));
    try {
        loader.next();
    } catch (const tl::Error& error) {
        CHECK_THROWS_AS(std::rethrow_if_nested(error), std::range_error);
    }
}

TEST_CASE_TEMPLATE("destroying the loader releases every producer, and its batches live on", Arch, ARCHITECTURES) {
    std::vector<std::future<void>> producers;
    std::optional<tl::Batch<Arch>> kept;
    {
        tl::PushLoader<Arch> loader(numbers, {.slots = 2});
        for (int i = 0; i < 4; ++i) producers.push_back(count_up(loader.producer(), 1000));
        kept = loader.next();
        std::this_thread::sleep_for(2ms);
    }
    for (const auto& producer : producers) CHECK(producer.wait_for(60s) == std::future_status::ready);
    CHECK(xs(*kept) == List{0});
}

} // namespace pushing
