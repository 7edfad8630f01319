// What the colour and geometry steps mean, by formulas in double and by cases worked out by hand.
#include "support/random_recipes.hpp"
#include "support/warnings.hpp"

#include <tensorloader/core/fixed.hpp>

#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <set>

namespace pixels_test {

using Bytes = std::vector<std::uint8_t>;

tl::AnyDataset picture(Bytes pixels, Index height, Index width) {
    const Index channels = std::ssize(pixels) / (height * width);
    return tl::array(std::move(pixels), {1, height, width, channels}, "image", "HWC");
}

tl::AnyDataset noise(Index height, Index width, Index channels) {
    tl::Rng rng(height * width);
    return tl::select(noisy_images(rng, 1, height, width, channels, "HWC"), {"image"});
}

Bytes after(const tl::AnyDataset& data, std::vector<tl::Step> steps) {
    return values<std::uint8_t>(
        DataLoader(data, {.batch_size = data.size(), .transforms = {{"image", std::move(steps)}}, .workers = 0}).next(),
        "image");
}

/// `expected(i)` is element i, before it is clamped to a byte.
double largest_error(const Bytes& made, const std::function<double(Index)>& expected) {
    double largest = 0;
    for (Index i = 0; i < std::ssize(made); ++i)
        largest = std::max(largest, std::fabs(made[i] - std::clamp(expected(i), 0., 255.)));
    return largest;
}

TEST_CASE("the functions in fixed point agree with the platform's") {
    namespace fixed = tl::detail::fixed;
    const auto real = [](fixed::Fixed value) { return static_cast<double>(value) / fixed::one; };
    tl::Rng rng(1);
    double largest = 0;
    for (int round = 0; round < 2000; ++round) {
        const fixed::Fixed x = 1 + static_cast<fixed::Fixed>(rng() >> (24 + rng.below(30)));
        const fixed::Fixed exponent = fixed::from_double(40 * rng.uniform() - 20);
        largest = std::max({largest, std::fabs(real(fixed::log2(x)) - std::log2(real(x))),
                            std::fabs(real(fixed::exp2(exponent)) - std::exp2(real(exponent))) /
                                std::max(1., std::exp2(real(exponent))),
                            std::fabs(real(fixed::cosine(exponent)) - std::cos(2 * std::numbers::pi * real(exponent))),
                            std::fabs(real(fixed::sine(exponent)) - std::sin(2 * std::numbers::pi * real(exponent)))});
    }
    CHECK(largest < 5e-8);
}

TEST_CASE("a draw of the symmetric beta has its mean and its variance") {
    namespace fixed = tl::detail::fixed;
    constexpr int draws = 20000;
    for (const double alpha : {0.001, 0.2, 1., 5., 1000.}) {
        double sum = 0;
        double squares = 0;
        for (int i = 0; i < draws; ++i) {
            const double offset =
                static_cast<double>(fixed::symmetric_beta(tl::detail::derive(1, i), fixed::from_double(1 / alpha))) /
                    fixed::one -
                0.5;
            sum += offset;
            squares += offset * offset;
        }
        const double variance = 1 / (4 * (2 * alpha + 1));
        CHECK(std::fabs(sum / draws) < 4 * std::sqrt(variance / draws));
        CHECK(std::fabs(squares / draws / variance - 1) < 0.04);
    }
}

TEST_CASE("the steps that blend follow their formulas") {
    constexpr Index width = 23;
    const tl::AnyDataset data = noise(9, width, 3);
    const Bytes in = after(data, {});
    const auto grey = [&](Index i) {
        return 0.299 * in[i - i % 3] + 0.587 * in[i - i % 3 + 1] + 0.114 * in[i - i % 3 + 2];
    };
    const auto softened = [&](Index i) -> double {
        const Index y = i / 3 / width;
        const Index x = i / 3 % width;
        if (y == 0 || y == 8 || x == 0 || x == width - 1) return in[i];
        double sum = 4 * in[i];
        for (Index k = 0; k < 9; ++k) sum += in[i + 3 * ((k / 3 - 1) * width + k % 3 - 1)];
        return sum / 13;
    };
    double mean = 0;
    for (Index i = 0; i < std::ssize(in); ++i) mean += std::floor(grey(i)) / static_cast<double>(in.size());
    for (const double f : {0., 0.4, 1., 1.7}) {
        CHECK(largest_error(after(data, {tl::adjust_brightness(f)}), [&](Index i) { return f * in[i]; }) < 1);
        CHECK(largest_error(after(data, {tl::adjust_contrast(f)}),
                            [&](Index i) { return f * in[i] + (1 - f) * mean; }) < 1.1);
        CHECK(largest_error(after(data, {tl::adjust_saturation(f)}),
                            [&](Index i) { return f * in[i] + (1 - f) * (grey(i) - 0.5); }) < 1.6);
        CHECK(largest_error(after(data, {tl::adjust_sharpness(f)}),
                            [&](Index i) { return f * in[i] + (1 - f) * softened(i); }) < 1.1);
    }
    CHECK(largest_error(after(data, {tl::grayscale()}), grey) < 1.05);
}

TEST_CASE("a third of a turn of hue passes each channel to the next") {
    const tl::AnyDataset data = noise(3, 21, 3);
    const Bytes in = after(data, {});
    CHECK(after(data, {tl::adjust_hue(0)}) == in);
    CHECK(largest_error(after(data, {tl::adjust_hue(1. / 3)}), [&](Index i) { return in[i - i % 3 + (i + 2) % 3]; }) ==
          0);
    CHECK(after(picture({200, 0, 0}, 1, 1), {tl::adjust_hue(-1. / 12)}) == Bytes{200, 0, 100});
}

TEST_CASE("the steps that map each value give what is worked out by hand") {
    const tl::AnyDataset data = picture({10, 20, 127, 128, 180}, 1, 5);
    CHECK(after(data, {tl::posterize(4)}) == Bytes{0, 16, 112, 128, 176});
    CHECK(after(data, {tl::solarize(128)}) == Bytes{10, 20, 127, 127, 75});
    CHECK(after(data, {tl::autocontrast()}) == Bytes{0, 15, 175, 177, 255});
    CHECK(after(data, {tl::adjust_brightness(0.7)}) == Bytes{7, 14, 88, 89, 126});
    CHECK(after(picture({9, 9}, 1, 2), {tl::autocontrast(), tl::equalize()}) == Bytes{9, 9});
    // 510 pixels lie below the largest value, so each level stands for two.
    Bytes thirds(765);
    for (Index i = 0; i < 765; ++i) thirds[i] = static_cast<std::uint8_t>(50 + i % 3);
    const Bytes equalised = after(picture(thirds, 5, 153), {tl::equalize()});
    CHECK(Bytes(equalised.begin(), equalised.begin() + 3) == Bytes{0, 128, 255});
}

TEST_CASE("a run of steps gives what each gives in a dataset of its own") {
    const std::vector<tl::Step> steps{tl::adjust_brightness(1.3), tl::solarize(200),
                                      tl::adjust_contrast(0.7),   tl::equalize(),
                                      tl::posterize(5),           tl::autocontrast(),
                                      tl::resize(20, 31),         tl::resize(33, 17, tl::Interpolation::bicubic),
                                      tl::resize_shorter(12),     tl::center_crop(11, 11),
                                      tl::swap_sides(),           tl::vertical_flip(),
                                      tl::gaussian_blur(3, 1),    tl::channels_first(),
                                      tl::channels_last(),        tl::adjust_hue(0.1),
                                      tl::affine({.degrees = 20})};
    tl::Rng rng(1);
    for (int round = 0; round < 150; ++round) {
        const tl::AnyDataset data = noise(25, 29, round % 3 == 0 ? 1 : 3);
        tl::AnyDataset one_by_one = data;
        std::vector<tl::Step> run;
        for (int k = 0; k < 5; ++k) {
            const tl::Step& step = steps[rng.below(std::ssize(steps))];
            run.push_back(rng.below(3) == 0 ? tl::maybe(1, step) : step);
            one_by_one = tl::transformed(one_by_one, tl::on("image", step));
        }
        INFO("round " << round);
        REQUIRE(after(data, run) == after(one_by_one, {}));
    }
}

TEST_CASE("a resize follows its filter, at any size and number of channels") {
    const auto filter = [](tl::Interpolation kind, double distance) {
        if (kind == tl::Interpolation::bilinear) return std::max(0., 1 - distance);
        if (distance < 1) return (1.5 * distance - 2.5) * distance * distance + 1;
        return distance < 2 ? ((-0.5 * distance + 2.5) * distance - 4) * distance + 2 : 0;
    };
    tl::Rng rng(1);
    for (int round = 0; round < 40; ++round) {
        const tl::detail::ImageSize from{1 + rng.below(20), 1 + rng.below(40)};
        const tl::detail::ImageSize to{1 + rng.below(12), 1 + rng.below(24)};
        const Index channels = 1 + round % 4;
        const auto kind = static_cast<tl::Interpolation>(round % 3);
        // The values keep away from the ends, so that the first pass of a cubic is not clamped.
        Bytes in(from.height * from.width * channels);
        for (std::uint8_t& value : in) value = static_cast<std::uint8_t>(64 + rng.below(128));
        const auto weight = [&](Index pixel, Index output, Index extent, Index outputs) -> double {
            if (kind == tl::Interpolation::nearest) return pixel == (2 * output + 1) * extent / (2 * outputs) ? 1 : 0;
            const double scale = static_cast<double>(extent) / static_cast<double>(outputs);
            return filter(kind,
                          std::fabs(static_cast<double>(pixel) + .5 - (static_cast<double>(output) + .5) * scale) /
                              std::max(scale, 1.));
        };
        const auto expected = [&](Index i) {
            double sum = 0;
            double total = 0;
            for (Index pixel = 0; pixel < from.height * from.width; ++pixel) {
                const double both = weight(pixel / from.width, i / channels / to.width, from.height, to.height) *
                                    weight(pixel % from.width, i / channels % to.width, from.width, to.width);
                sum += both * in[pixel * channels + i % channels];
                total += both;
            }
            return sum / total;
        };
        CHECK(largest_error(after(picture(in, from.height, from.width), {tl::resize(to.height, to.width, kind)}),
                            expected) < 1.2);
    }
    CHECK(tl::transformed(noise(30, 20, 3), tl::on("image", tl::resize_shorter(7))).schema()[0].shape ==
          tl::Shape{10, 7, 3});
}

TEST_CASE("a blur spreads a point as a Gaussian does, and reflects at the edges") {
    // With a sigma of 1, three taps weigh 0.274, 0.452 and 0.274.
    CHECK(after(picture({0, 0, 0, 0, 0, 255, 0, 0, 0, 0, 0, 0}, 3, 4), {tl::gaussian_blur(3, 1)}) ==
          Bytes{77, 63, 38, 0, 63, 52, 32, 0, 77, 63, 38, 0});
}

TEST_CASE("flips, the swap and affine move pixels where they should") {
    const tl::AnyDataset wide = picture({1, 2, 3, 4, 5, 6}, 2, 3);
    CHECK(after(wide, {tl::vertical_flip()}) == Bytes{4, 5, 6, 1, 2, 3});
    CHECK(after(wide, {tl::horizontal_flip()}) == Bytes{3, 2, 1, 6, 5, 4});
    CHECK(after(wide, {tl::swap_sides()}) == Bytes{1, 4, 2, 5, 3, 6});
    CHECK(after(wide, {tl::affine({.shift_x = 1, .shift_y = -1, .fill = 9})}) == Bytes{9, 4, 5, 9, 9, 9});
    const tl::AnyDataset square = picture({1, 2, 3, 4, 5, 6, 7, 8, 9}, 3, 3);
    CHECK(after(square, {tl::affine({.degrees = 90})}) == Bytes{7, 4, 1, 8, 5, 2, 9, 6, 3});
    CHECK(after(square, {tl::affine({.shear_x = 45})}) == Bytes{0, 1, 2, 4, 5, 6, 8, 9, 0});
    CHECK(after(square, {tl::affine({.shear_y = 45})}) == Bytes{0, 2, 6, 1, 5, 9, 4, 8, 0});
    CHECK(after(picture({0, 100, 200}, 1, 3),
                {tl::affine({.scale = 2, .interpolation = tl::Interpolation::bilinear})}) == Bytes{50, 100, 150});
}

TEST_CASE("maybe and one_of choose as often as they should, and each by itself") {
    const tl::AnyDataset data = tl::array(Bytes(8000, 64), {8000, 1, 1}, "image");
    std::map<int, double> shares;
    const tl::Step halving = tl::maybe(0.25, tl::adjust_brightness(0.5));
    for (const int value : after(data, {halving, halving, tl::one_of(tl::posterize(8), tl::solarize(0))}))
        shares[value] += 1. / 8000;
    const std::map<int, double> expected{{64, 9. / 32},  {32, 6. / 32},  {16, 1. / 32},
                                         {191, 9. / 32}, {223, 6. / 32}, {239, 1. / 32}};
    CHECK(shares.size() == expected.size());
    for (const auto& entry : expected) CHECK(std::fabs(shares[entry.first] - entry.second) < 0.02);
}

TEST_CASE("a mask follows the policies' geometry, and none of their colours") {
    // No change of colour turns this grey black, so black is where the mask must have its fill.
    const tl::AnyDataset data = tl::zip(tl::array(Bytes(300 * 40 * 40, 100), {300, 40, 40}, "image"),
                                        tl::array(Bytes(300 * 40 * 40, 7), {300, 40, 40}, "mask"));
    for (const tl::Step& policy : {tl::trivial_augment(), tl::rand_augment(1, 20)}) {
        const tl::Batch<> batch =
            DataLoader(data,
                       {.batch_size = 300,
                        .transforms = {tl::on("image", policy), tl::on("mask", tl::follow("image", {.fill = 255}))},
                        .workers = 0})
                .next();
        Bytes expected = values<std::uint8_t>(batch, "image");
        for (std::uint8_t& value : expected) value = value == 0 ? 255 : 7;
        CHECK(values<std::uint8_t>(batch, "mask") == expected);
        CHECK(std::count(expected.begin(), expected.end(), 255) > 10000);
    }
}

TEST_CASE("a parameter out of range is refused, with its name") {
    CHECK_ERROR("adjust_brightness: the factor is -1", tl::adjust_brightness(-1));
    CHECK_ERROR("the factor is {2, 1}", tl::adjust_contrast({2, 1}));
    CHECK_ERROR("the factor is nan", tl::adjust_saturation(NAN));
    CHECK_ERROR("the turn reaches 0.6", tl::adjust_hue({0, 0.6}));
    CHECK_ERROR("color_jitter: hue is -0.1", tl::color_jitter({.hue = -0.1}));
    CHECK_ERROR("color_jitter: contrast is -1", tl::color_jitter({.contrast = -1}));
    CHECK_ERROR("must be odd", tl::gaussian_blur(4, 1));
    CHECK_ERROR("sigma is 0", tl::gaussian_blur(3, 0));
    CHECK_ERROR("bits is 9", tl::posterize(9));
    CHECK_ERROR("whole numbers", tl::posterize(2.5));
    CHECK_ERROR("threshold is 256", tl::solarize(256));
    CHECK_ERROR("resize: the width is 0", tl::resize(5, 0));
    CHECK_ERROR("the side is 16385", tl::resize_shorter(16385));
    CHECK_ERROR("the area reaches 2", tl::random_resized_crop(5, 5, {.max_area = 2}));
    CHECK_ERROR("affine: scale is 0", tl::affine({.scale = 0}));
    CHECK_ERROR("nearest or bilinear", tl::affine({.interpolation = tl::Interpolation::bicubic}));
    CHECK_ERROR("cutout(0)", tl::cutout(0));
    CHECK_ERROR("the probability is 50", tl::random_erase({.probability = 50}));
    CHECK_ERROR("the probability is 1.5", tl::maybe(1.5, tl::grayscale()));
    CHECK_ERROR("no steps", tl::one_of());
    CHECK_ERROR("the magnitude is 31", tl::rand_augment(2, 31));
    CHECK_ERROR("the amount is 1", tl::smooth_labels(1));
}

TEST_CASE("a step that does not suit its field is refused when the loader is made") {
    const tl::AnyDataset data = noise(6, 8, 3);
    CHECK_ERROR("equalize: the field is f32 at this step", after(data, {tl::scale(2), tl::equalize()}));
    CHECK_ERROR("resize: the field is f32", after(data, {tl::scale(2), tl::resize(3, 3, tl::Interpolation::nearest)}));
    CHECK_ERROR("only u8 can be interpolated", after(data, {tl::cast(DType::u16), tl::resize(3, 3)}));
    CHECK_ERROR("has 4 channels", after(noise(6, 8, 4), {tl::trivial_augment()}));
    CHECK_ERROR("is not an image", after(data, {tl::reshape({144}), tl::vertical_flip()}));
    CHECK_ERROR("the padding of 6 cannot be reflected", after(data, {tl::random_crop(6, 6, 6, tl::Reflect{})}));
    CHECK_ERROR("a side of 13 reaches further", after(data, {tl::gaussian_blur(13, 1)}));
    CHECK_ERROR("the value 256 does not fit", after(data, {tl::random_crop(6, 6, 1, tl::Fill{256})}));
    CHECK_ERROR("there are 2 values for a pixel", after(data, {tl::random_erase({.value = {1, 2}})}));
    CHECK_ERROR("All must give the same", after(data, {tl::maybe(0.5, tl::swap_sides())}));
    CHECK_ERROR("one_hot cannot be among", after(data, {tl::maybe(1, tl::one_hot(256))}));
    CHECK_ERROR("Put one_hot before", after(data, {tl::smooth_labels(0.1)}));
}

TEST_CASE("follow, on_copy and mixing refuse fields that do not fit") {
    const tl::AnyDataset data =
        tl::zip(noise(6, 8, 3), tl::array(Bytes(42), {1, 6, 7}, "mask"), counting(1, 0, "label"));
    const auto load = [&](std::vector<tl::Transform> transforms, const tl::Mixing& mixing = {}) {
        return DataLoader(data, {.transforms = std::move(transforms), .workers = 0, .mixing = mixing});
    };
    const tl::Transform follows = tl::on("mask", tl::follow("image"));
    CHECK_ERROR("\"image\" is 6 x 8, but this field is 6 x 7", load({tl::on("image", tl::resize(4, 4)), follows}));
    CHECK_ERROR("must have the size of its image", load({follows}));
    CHECK_ERROR("there is no field \"picture\"", load({tl::on("mask", tl::follow("picture"))}));
    CHECK_ERROR("itself follows", load({tl::on("mask", tl::follow("mask"))}));
    CHECK_ERROR("the value -1 does not fit", load({tl::on("mask", tl::follow("image", {.fill = -1}))}));
    CHECK_ERROR("cannot be inside maybe", load({tl::on("mask", tl::maybe(0.5, tl::follow("image")))}));
    CHECK_ERROR("\"label\" i64 [] is not an image", load({tl::on("mask", tl::follow("label"))}));
    const tl::Transform hidden =
        tl::on("image", tl::reshape({144}), tl::maybe(1, tl::reshape({6, 8, 3}), tl::random_flip()));
    CHECK_ERROR("is not an image", load({hidden, follows}));
    const tl::Transform twin = tl::on_copy("image", "twin", tl::follow("image"));
    CHECK_WARNING("no step in this list moves", load({twin}));
    CHECK_ERROR("Give this step once",
                load({tl::on("image", tl::random_flip()), twin, tl::on("twin", tl::follow("image"))}));
    CHECK_ERROR("Put it after the on_copy", load({tl::on("view", tl::random_flip()), tl::on_copy("image", "view")}));
    CHECK_ERROR("there is a field \"mask\" already", load({tl::on_copy("image", "mask")}));
    CHECK_ERROR("on_copy: there is no field", load({tl::on_copy("picture", "view")}));

    const tl::Transform classes = tl::on("label", tl::one_hot(3));
    CHECK_ERROR("is not one-hot", load({}, {.mixup = 1}));
    CHECK_ERROR("is not one-hot", load({tl::on("label", tl::cast(DType::f32))}, {.mixup = 1}));
    CHECK_ERROR("mixup is -1", load({classes}, {.mixup = -1}));
    CHECK_ERROR("image is \"x\"", load({classes}, {.image = "x", .cutmix = 1}));
    CHECK_ERROR("cutmix needs an image", load({classes, tl::on("image", tl::reshape({144}))}, {.cutmix = 1}));
    CHECK(load({}, {.mixup = 0}).size() == 1);
}

TEST_CASE("pushed samples take the vision steps and copies") {
    tl::PushLoader loader(
        tl::Schema{{"image", DType::u8, {1, 2}}},
        {.transforms = {tl::on("image", tl::solarize(0)), tl::on_copy("image", "mirrored", tl::horizontal_flip())}});
    REQUIRE(loader.push({Bytes{1, 2}}));
    const auto batch = loader.next();
    CHECK(bytes(*batch) == Bytes{254, 253, 2, 1});
}

} // namespace pixels_test
