// Every architecture gives the bytes of Reference, and Reference gives the defined ones.
#include "support/architectures.hpp"
#include "support/random_steps.hpp"
#include "support/warnings.hpp"

#include <cmath>
#include <set>

namespace {

/// Hides that a dataset is in memory.
struct Staged {
    tl::AnyDataset inner;

    Index size() const { return inner.size(); }
    tl::Schema schema() const { return inner.schema(); }
    void read(std::span<const Index> indices, tl::Rows rows) const { inner.read(indices, rows); }
};

template <class Arch>
void require_reference_bytes(const tl::AnyDataset& data, const tl::LoaderOptions& options, int batches) {
    Loader<Reference> oracle(data, options);
    Loader<Arch> loader(data, options);
    for (int i = 0; i < batches; ++i) {
        std::vector<std::uint8_t> found;
        std::vector<std::uint8_t> expected;
        const std::string error = error_of([&] { expected = bytes(oracle.next()); });
        REQUIRE((error.empty() || error.find("holds the label") != std::string::npos));
        REQUIRE(error_of([&] { found = bytes(loader.next()); }) == error);
        REQUIRE(found == expected);
    }
}

template <class To, class Arch, class From, class... Steps>
std::vector<To> through(const std::vector<From>& input, const Steps&... steps) {
    return values<To>(
        Loader<Arch>(tl::array(input, {1, input.size()}, "x"), {.transforms = {tl::on("x", steps...)}}).next());
}

} // namespace

TEST_CASE_TEMPLATE("random schemas and transforms give Reference's bytes with any worker count", Arch,
                   OPTIMISED_ARCHITECTURES) {
    const NoWarnings quiet;
    for (int round = 0; round < RANDOM_ROUNDS; ++round) {
        INFO("round " << round);
        tl::Rng rng(round);
        const Index size = 1 + rng.below(9);
        tl::LoaderOptions options{.batch_size = 1 + rng.below(5),
                                  .sampler = tl::Shuffle{},
                                  .seed = rng(),
                                  .tail = pick(rng, {tl::Tail::keep, tl::Tail::pad}),
                                  .workers = pick(rng, {0, 1, 2, 5}),
                                  .slots = 2};
        const auto part = [&](const char* name) {
            const tl::Field field = random_field(rng, name);
            const bool labels = rng.below(6) == 0;
            options.transforms.push_back(random_transform(rng, field, labels));
            const tl::AnyDataset data = random_values(rng, field, size, labels);
            return rng.below(3) == 0 ? tl::AnyDataset(Staged{data}) : data;
        };
        const tl::AnyDataset first = part("x");
        require_reference_bytes<Arch>(tl::zip(first, part("y")), options, 3);
    }
}

TEST_CASE_TEMPLATE("every pair of types gives Reference's bytes", Arch, OPTIMISED_ARCHITECTURES) {
    tl::Rng rng(1);
    for (int from = 0; from < 12; ++from) {
        const tl::AnyDataset data = random_values(rng, {"x", static_cast<DType>(from), {1237}}, 2, false);
        for (int to = 0; to < 12; ++to) {
            INFO(static_cast<DType>(from) << " to " << static_cast<DType>(to));
            const tl::Step cast = tl::cast(static_cast<DType>(to));
            require_reference_bytes<Arch>(
                data, {.batch_size = 2, .transforms = {tl::on("x", cast)}, .workers = 0, .slots = 1}, 1);
            require_reference_bytes<Arch>(
                data,
                {.batch_size = 2, .transforms = {tl::on("x", tl::normalize(0.3, 0.7), cast)}, .workers = 0, .slots = 1},
                1);
        }
    }
}

TEST_CASE_TEMPLATE("very wide and very deep images, and long batches of short rows, give Reference's bytes", Arch,
                   OPTIMISED_ARCHITECTURES) {
    const NoWarnings quiet;
    tl::Rng rng(2);
    for (const DType dtype : {DType::u8, DType::i16})
        for (const tl::Shape& shape : {tl::Shape{12, 1100, 3}, tl::Shape{2, 3, 1500}})
            for (const tl::Step& order : {tl::channels_first(), tl::channels_last()}) {
                const List means = iota(shape[2]);
                const auto steps = tl::on("x", tl::random_crop(shape[0], shape[1], 1), tl::random_flip(),
                                          tl::normalize(means, 3), order);
                require_reference_bytes<Arch>(random_values(rng, {"x", dtype, shape}, 3, false),
                                              {.batch_size = 3, .transforms = {steps}}, 1);
            }
    require_reference_bytes<Arch>(random_values(rng, {"x", DType::f32, {7}}, 3000, false),
                                  {.batch_size = 3000, .transforms = {tl::on("x", tl::normalize(iota(7), 3))}}, 1);
}

// The widths lie around those at which the byte image kernel changes its loop, or leaves the work to another kernel.
TEST_CASE_TEMPLATE("planes that are separated out of byte images of any width give Reference's bytes", Arch,
                   OPTIMISED_ARCHITECTURES) {
    const NoWarnings quiet;
    tl::Rng rng(3);
    for (const Index channels : {1, 3, 5})
        for (const Index width : {4, 5, 6, 16, 28, 32, 40, 64, 72}) {
            INFO(width << " pixels of " << channels << " channels");
            const auto steps = tl::on("x", tl::random_crop(2, std::max<Index>(width, 8), 3), tl::random_flip(),
                                      tl::normalize(iota(channels), 3), tl::channels_first());
            require_reference_bytes<Arch>(random_values(rng, {"x", DType::u8, {2, width, channels}}, 8, false),
                                          {.batch_size = 8, .transforms = {steps}, .workers = 0, .slots = 1}, 1);
        }
}

TEST_CASE_TEMPLATE("casts truncate, saturate and round as defined", Arch, ARCHITECTURES) {
    const std::vector<float> floats{-1e10f, -1.9f, -0.5f, 0.99f, 127.5f, 254.9f, 300, INFINITY, NAN};
    CHECK(through<std::uint8_t, Arch>(floats, tl::cast(DType::u8)) ==
          std::vector<std::uint8_t>{0, 0, 0, 0, 127, 254, 255, 255, 0});
    CHECK(through<int, Arch>(floats, tl::cast(DType::i32)) ==
          std::vector<int>{INT32_MIN, -1, 0, 0, 127, 254, 300, INT32_MAX, 0});
    CHECK(through<Index, Arch>(std::vector<std::uint64_t>{UINT64_MAX, INT64_MAX - 1}, tl::cast(DType::i64)) ==
          List{INT64_MAX, INT64_MAX - 1});
    CHECK(through<float, Arch>(std::vector<int>{16777217, 16777219}, tl::cast(DType::f32)) ==
          std::vector<float>{16777216, 16777220});
    const auto halves = through<tl::float16, Arch>(std::vector<double>{2049, 2051, 2049.0000001}, tl::cast(DType::f16));
    CHECK(std::vector<float>(halves.begin(), halves.end()) == std::vector<float>{2048, 2052, 2050});
}

TEST_CASE_TEMPLATE("arithmetic is one fused multiply-add in the defined precision", Arch, ARCHITECTURES) {
    std::vector<std::uint8_t> all(256);
    std::iota(all.begin(), all.end(), 0);
    std::vector<float> expected(256);
    for (int x = 0; x < 256; ++x)
        expected[x] = std::fma(static_cast<float>(x), static_cast<float>(1 / 255. / 0.3081),
                               static_cast<float>(-0.1307 / 0.3081));
    CHECK(through<float, Arch>(all, tl::scale(1 / 255.), tl::normalize({0.1307}, {0.3081})) == expected);
    CHECK(through<float, Arch>(std::vector<int>{16777217}, tl::normalize(16777216, 1)) == std::vector<float>{1});
    const std::vector<float> odd_nan{std::bit_cast<float>(0xffc12345U)};
    CHECK(std::bit_cast<std::uint32_t>(through<float, Arch>(odd_nan, tl::scale(2))[0]) == 0x7fc00000U);
    CHECK(std::bit_cast<std::uint32_t>(through<float, Arch>(odd_nan, tl::cast(DType::f32))[0]) == 0xffc12345U);
}

TEST_CASE_TEMPLATE("crops differ by sample and epoch, not by worker, and an image and its mask share them", Arch,
                   ARCHITECTURES) {
    const auto picture = [](const char* name) { return tl::subset(tl::array(iota(64), {1, 8, 8}, name), List(8, 0)); };
    const tl::Step crop = tl::random_crop(2, 2);
    const tl::Step flip = tl::random_flip();
    for (const int workers : {0, 4}) {
        Loader<Arch> loader(
            tl::zip(picture("x"), picture("mask")),
            {.seed = 42,
             .transforms = {tl::on("x", tl::center_crop(8, 8), tl::scale(1), crop, flip, tl::cast(DType::i64)),
                            tl::on("mask", crop), tl::on("mask", flip)},
             .workers = workers});
        std::vector<List> corners(2);
        for (List& epoch : corners)
            for (auto& batch : loader) {
                CHECK(xs(batch) == values<Index>(batch, "mask"));
                epoch.push_back(xs(batch)[0]);
            }
        CHECK(corners[0] == List{37, 19, 18, 2, 44, 18, 15, 2}); // Golden.
        CHECK(corners[1] != corners[0]);
    }
}
