// The vision steps and mixing, on every architecture. tests/transform/ and tests/torchvision/ check what the colour and
// geometry steps mean.
#include "support/architectures.hpp"
#include "support/random_recipes.hpp"

#include <bit>
#include <cmath>
#include <set>

namespace vision_test {

using Floats = std::vector<float>;

/// Copies of one HW image whose pixels are 1, 2, 3 and so on.
tl::AnyDataset numbered(Index count, Index height, Index width, const char* name = "image") {
    std::vector<std::uint8_t> pixels;
    for (Index i = 0; i < count * height * width; ++i)
        pixels.push_back(static_cast<std::uint8_t>(1 + i % (height * width)));
    return tl::array(std::move(pixels), {count, height, width}, name);
}

/// Sample i is an image of 6 x 10 whose pixels are all 100 i, and its label is i.
tl::AnyDataset flat_images(Index count) {
    Floats pixels;
    for (Index i = 0; i < count; ++i) pixels.insert(pixels.end(), 60, static_cast<float>(100 * i));
    return tl::zip(tl::array(std::move(pixels), {count, 6, 10}, "image"), counting(count, 0, "label"));
}

template <class Arch> tl::Batch<Arch> whole(const tl::AnyDataset& data, std::vector<tl::Transform> transforms) {
    return Loader<Arch>(data, {.batch_size = data.size(), .transforms = std::move(transforms), .workers = 0}).next();
}

TEST_CASE_TEMPLATE("random recipes give Reference's rows at any batch size, world size and worker count", Arch,
                   OPTIMISED_ARCHITECTURES) {
    for (int round = 0; round < RANDOM_ROUNDS / 5; ++round) {
        INFO("round " << round);
        RandomRecipe recipe(round, round % 2 == 0);
        tl::LoaderOptions& options = recipe.options;
        options.batch_size = 8;
        const auto expected = rows_of_epoch<Reference>(recipe.data, options);
        options.batch_size = 1 + round / 2 % 5;
        options.workers = round % 7 == 0 ? 2 : 0;
        options.slots = 2;
        options.tail = round % 3 == 0 ? tl::Tail::pad : tl::Tail::keep;
        if (round % 11 == 0)
            options.sampler =
                tl::Indices{one_epoch(DataLoader(counting(7), {.sampler = tl::Shuffle{}, .seed = options.seed}))};
        REQUIRE(rows_of_epoch<Arch>(recipe.data, options, 1 + round % 13 / 5) == expected);
    }
}

TEST_CASE_TEMPLATE("a reflected crop is a window of the mirrored image, at every place", Arch, ARCHITECTURES) {
    // These are the rows and the columns of an image of 2 x 3 with a padding of 1.
    const Index rows[] = {1, 0, 1, 0};
    const Index columns[] = {1, 0, 1, 2, 1};
    std::set<std::vector<std::uint8_t>> windows;
    for (Index top = 0; top < 3; ++top) {
        for (Index left = 0; left < 2; ++left) {
            std::vector<std::uint8_t> window;
            for (Index i = 0; i < 8; ++i)
                window.push_back(static_cast<std::uint8_t>(1 + 3 * rows[top + i / 4] + columns[left + i % 4]));
            windows.insert(window);
        }
    }
    const auto made = rows_of_epoch<Arch>(
        numbered(100, 2, 3),
        {.batch_size = 100, .transforms = {tl::on("image", tl::random_crop(2, 4, 1, tl::Reflect{}))}});
    CHECK(std::set(made.begin(), made.end()) == windows);
}

TEST_CASE_TEMPLATE("a fill and an erased value are changed by the steps after them", Arch, ARCHITECTURES) {
    const tl::AnyDataset pixel = tl::array(std::vector<std::uint8_t>{1, 2, 3}, {1, 1, 1, 3}, "image");
    const Floats filled =
        values<float>(whole<Arch>(pixel, {tl::on("image", tl::random_crop(3, 3, 1, tl::Fill{{10, 20, 30}}),
                                                 tl::normalize(2, 2), tl::channels_first())}),
                      "image");
    CHECK(filled ==
          Floats{4, 4, 4, 4, -0.5, 4, 4, 4, 4, 9, 9, 9, 9, 0, 9, 9, 9, 9, 14, 14, 14, 14, 0.5, 14, 14, 14, 14});
    CHECK(values<float>(whole<Arch>(pixel, {tl::on("image", tl::cutout(2), tl::normalize({1, 2, 4}, 2))}), "image") ==
          Floats{-0.5, -1, -2});
    CHECK(values<float>(whole<Arch>(pixel, {tl::on("image", tl::normalize({1, 2, 4}, 2), tl::cutout(2))}), "image") ==
          Floats{0, 0, 0});

    // The cast to u8 rounds the fill too, and one_hot takes it as a label.
    const tl::Transform rounded = tl::on("image", tl::cast(DType::f32), tl::random_crop(3, 3, 1, tl::Fill{2.5}),
                                         tl::cast(DType::u8), tl::scale(2));
    CHECK(values<float>(whole<Arch>(numbered(1, 1, 1), {rounded}), "image") == Floats{4, 4, 4, 4, 2, 4, 4, 4, 4});
    const Floats classes = values<float>(
        whole<Arch>(numbered(1, 1, 1), {tl::on("image", tl::random_crop(3, 3, 1, tl::Fill{2}), tl::one_hot(3))}),
        "image");
    CHECK(Floats(classes.begin() + 9, classes.begin() + 15) == Floats{0, 0, 1, 0, 1, 0});
}

TEST_CASE_TEMPLATE("cutout blanks a square around each pixel, cut off by the edges", Arch, ARCHITECTURES) {
    std::set<std::vector<std::uint8_t>> expected;
    for (Index middle = 0; middle < 20; ++middle) {
        std::vector<std::uint8_t> image;
        for (Index i = 0; i < 20; ++i) {
            const bool is_near = std::abs(i / 5 - middle / 5) <= 1 && std::abs(i % 5 - middle % 5) <= 1;
            image.push_back(static_cast<std::uint8_t>(is_near ? 0 : 1 + i));
        }
        expected.insert(image);
    }
    const auto made =
        rows_of_epoch<Arch>(numbered(200, 4, 5), {.batch_size = 200, .transforms = {tl::on("image", tl::cutout(3))}});
    CHECK(std::set(made.begin(), made.end()) == expected);
}

TEST_CASE_TEMPLATE("smoothed labels give each class an equal part of the amount", Arch, ARCHITECTURES) {
    CHECK(values<float>(whole<Arch>(counting(2), {tl::on("x", tl::one_hot(4), tl::smooth_labels(0.5))})) ==
          Floats{0.625, 0.125, 0.125, 0.125, 0.125, 0.625, 0.125, 0.125});
}

TEST_CASE_TEMPLATE("a row is mixed with the one at p xor 1, and its label in the same shares", Arch, ARCHITECTURES) {
    constexpr Index count = 21;
    for (const bool cuts : {false, true}) {
        const tl::Mixing mixing{.mixup = cuts ? 0 : 1, .cutmix = cuts ? 1 : 0};
        Index position = 0;
        std::set<float> shares;
        for (auto& batch :
             Loader<Arch>(flat_images(count),
                          {.batch_size = 3, .transforms = {tl::on("label", tl::one_hot(count))}, .mixing = mixing})) {
            const Floats pixels = values<float>(batch, "image");
            const Floats labels = values<float>(batch, "label");
            for (Index row = 0; row < 3; ++row) {
                const Index other = position == count - 1 ? position : position ^ 1;
                const float share = labels[row * count + position];
                shares.insert(share);
                CHECK((other == position ? share : share + labels[row * count + other]) == doctest::Approx(1));
                const Floats image(pixels.begin() + 60 * row, pixels.begin() + 60 * (row + 1));
                const auto own = static_cast<float>(100 * position);
                const auto theirs = static_cast<float>(100 * other);
                CHECK(std::accumulate(image.begin(), image.end(), 0.) / 60 ==
                      doctest::Approx(share * own + (1 - share) * theirs));
                for (const float value : image) CHECK((cuts ? value == own || value == theirs : value == image[0]));
                ++position;
            }
        }
        CHECK(shares.size() > 8);
    }
}

TEST_CASE_TEMPLATE("blending gives the one quiet NaN", Arch, ARCHITECTURES) {
    Floats pixels(2 * 19, 1);
    for (const Index place : {3, 19 + 18}) pixels[place] = std::bit_cast<float>(0xffc12345U);
    const tl::AnyDataset data = tl::zip(tl::array(pixels, {2, 19}, "image"), counting(2, 0, "label"));
    const Floats mixed = values<float>(
        Loader<Arch>(data, {.batch_size = 2, .transforms = {tl::on("label", tl::one_hot(2))}, .mixing = {.mixup = 1}})
            .next(),
        "image");
    for (Index i = 0; i < 2 * 19; ++i)
        CHECK(std::bit_cast<std::uint32_t>(mixed[i]) == (i % 19 == 3 || i % 19 == 18 ? 0x7fc00000U : 0x3f800000U));
}

TEST_CASE_TEMPLATE("a rejected neighbour is replaced as it is in its own row", Arch, ARCHITECTURES) {
    const tl::AnyDataset marks = tl::generate(12, {{"mark", DType::u8, {}}}, [](Index i, tl::Row row) {
        if (i == 2 || i == 3 || i == 8) row.reject("it is bad");
    });
    const tl::AnyDataset data = tl::zip(flat_images(12), marks);
    tl::LoaderOptions options{.batch_size = 12,
                              .transforms = {tl::on("label", tl::one_hot(12))},
                              .bad_samples = tl::BadSamples::replace,
                              .mixing = {.mixup = 1}};
    const auto expected = rows_of_epoch<Reference>(data, options);
    options.batch_size = 3;
    CHECK(rows_of_epoch<Arch>(data, options) == expected);

    options.bad_samples = tl::BadSamples::fail;
    Loader<Arch> loader(data, options);
    loader.seek(9);
    CHECK_ERROR("sample 8 (epoch 0, position 8) is rejected", loader.next());
}

TEST_CASE_TEMPLATE("a mask follows the geometry of its image, and holds only its own values and the fill", Arch,
                   ARCHITECTURES) {
    const tl::AnyDataset data = tl::zip(
        numbered(30, 12, 15), tl::transformed(numbered(30, 12, 15, "mask"), tl::on("mask", tl::cast(DType::i64))));
    const auto geometry = [](tl::Interpolation interpolation, std::vector<tl::Step> first) {
        first.insert(first.end(),
                     {tl::random_resized_crop(10, 10, {}, interpolation), tl::random_flip(),
                      tl::maybe(0.5, tl::swap_sides()), tl::random_crop(9, 11, 2, tl::Fill{255}),
                      tl::one_of(tl::vertical_flip(),
                                 tl::affine({.degrees = {-90, 90}, .interpolation = interpolation, .fill = 255}))});
        return tl::Transform{"image", first};
    };
    const tl::Transform follows = tl::on("mask", tl::follow("image", {.fill = 255}));
    const tl::Batch<Arch> plain = whole<Arch>(data, {geometry(tl::Interpolation::nearest, {}), follows});
    const std::vector<std::uint8_t> moved = values<std::uint8_t>(plain, "image");
    CHECK(values<Index>(plain, "mask") == List(moved.begin(), moved.end()));

    // Neither the image's interpolation nor its other steps change the mask.
    const std::vector<tl::Step> others{tl::maybe(0.5, tl::equalize()), tl::cutout(4), tl::channels_first()};
    const tl::Batch<Arch> busy = whole<Arch>(data, {follows, geometry(tl::Interpolation::bilinear, others)});
    CHECK(values<Index>(busy, "mask") == List(moved.begin(), moved.end()));
}

TEST_CASE_TEMPLATE("a copy is made from the stored field, with draws of its own", Arch, ARCHITECTURES) {
    const tl::AnyDataset in_memory = numbered(40, 6, 6);
    const tl::AnyDataset read =
        tl::transformed(in_memory, tl::on("image", tl::reshape({6, 6}), tl::scale(1), tl::cast(DType::u8)));
    const tl::Step crop = tl::random_crop(1, 1);
    for (const tl::AnyDataset& data : {in_memory, read}) {
        const tl::Batch<Arch> batch = whole<Arch>(
            data, {tl::on("image", crop), tl::on_copy("image", "second", crop), tl::on_copy("image", "third", crop),
                   tl::on_copy("image", "plain"), tl::on_copy("image", "twin", tl::follow("second"))});
        const auto field = [&](const char* name) { return values<std::uint8_t>(batch, name); };
        CHECK(field("image") == values<std::uint8_t>(whole<Arch>(data, {tl::on("image", crop)}), "image"));
        CHECK(field("second") != field("image"));
        CHECK(field("second") != field("third"));
        CHECK(field("twin") == field("second"));
        CHECK(field("plain") == tl::column<std::uint8_t>(data, "image"));
    }
}

} // namespace vision_test
