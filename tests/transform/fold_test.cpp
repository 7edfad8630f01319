// Checks folding against steps that are really applied one after another.
#include "support/random_steps.hpp"

#include <cmath>
#include <map>

namespace {

/// One sample, in doubles.
struct Sample {
    tl::Field field;
    std::vector<double> values;

    double& at(Index y, Index x, Index c) {
        const Index height = extent_of(field, 'H');
        const Index width = extent_of(field, 'W');
        const Index channels = extent_of(field, 'C');
        return values[layout_of(field) == "CHW" ? (c * height + y) * width + x : (y * width + x) * channels + c];
    }
};

Sample apply_image_step(const tl::detail::StepData& step, Sample before, const tl::Field& field, tl::detail::Key draw) {
    using tl::detail::below;
    using tl::detail::derive;
    const std::string name = step.name;
    const Index height = extent_of(before.field, 'H');
    const Index width = extent_of(before.field, 'W');
    Index top = 0;
    Index left = 0;
    if (name == "center_crop") {
        top = (height - step.height) / 2;
        left = (width - step.width) / 2;
    }
    if (name == "random_crop") {
        top = below(derive(draw, 0), height + 2 * step.padding - step.height + 1) - step.padding;
        left = below(derive(draw, 1), width + 2 * step.padding - step.width + 1) - step.padding;
    }
    Sample after{field, std::vector<double>(field.shape.elements())};
    for (Index y = 0; y < extent_of(field, 'H'); ++y)
        for (Index x = 0; x < extent_of(field, 'W'); ++x)
            for (Index c = 0; c < extent_of(field, 'C'); ++c) {
                const Index from = name == "random_flip" && draw >> 63 != 0 ? width - 1 - x : x + left;
                if (y + top >= 0 && y + top < height && from >= 0 && from < width)
                    after.at(y, x, c) = before.at(y + top, from, c);
            }
    return after;
}

Sample apply_step(const tl::detail::StepData& step, Sample sample, const tl::Field& field, tl::detail::Key draw) {
    const std::string name = step.name;
    if (name == "scale") {
        for (double& value : sample.values) value *= step.factor;
    } else if (name == "normalize") {
        Index inner = 1;
        for (Index axis = field.shape.rank() - 1; step.means.size() > 1 && layout_of(field)[axis] != 'C'; --axis)
            inner *= field.shape[axis];
        for (std::size_t i = 0; i < sample.values.size(); ++i) {
            const std::size_t channel = i / inner % step.means.size();
            sample.values[i] = (sample.values[i] - step.means[channel]) / step.deviations[channel];
        }
    } else if (name == "one_hot") {
        std::vector<double> hot(sample.values.size() * step.classes);
        for (std::size_t i = 0; i < sample.values.size(); ++i)
            hot[i * step.classes + static_cast<Index>(sample.values[i])] = 1;
        sample.values = hot;
    } else if (name != "cast" && name != "reshape") {
        return apply_image_step(step, sample, field, draw);
    }
    return {field, sample.values};
}

template <class... Steps> tl::Field folded(const tl::Field& field, const Steps&... steps) {
    return DataLoader(tl::generate(1, {field}, [](Index, tl::Row) {}),
                      {.transforms = {tl::on("x", steps...)}, .workers = 0})
        .schema()[0];
}

const tl::Field photo{"x", DType::u8, {6, 8, 3}}, class_number{"x", DType::i64, {}};

} // namespace

TEST_CASE("a folded list means what its steps do in order") {
    tl::Rng rng(11);
    std::map<std::string, int> used;
    for (int round = 0; round < 20000; ++round) {
        tl::Field field = random_field(rng, "x");
        field.dtype = DType::f64;
        tl::Schema outputs;
        const tl::Transform transform = random_transform(rng, field, true, &outputs);
        if (outputs.empty() || outputs.back().dtype != DType::f64) continue;
        Sample sample{field, std::vector<double>(field.shape.elements())};
        for (double& value : sample.values) value = static_cast<double>(rng.below(random_classes));
        const auto data = tl::array(sample.values, tl::detail::with_first_axis(1, field.shape), "x", field.layout);
        const std::vector<double> found =
            values<double>(DataLoader(data, {.seed = 5, .transforms = {transform}}, tl::Reference{}).next());

        const tl::detail::Key key = tl::detail::derive(tl::detail::epoch_key(tl::detail::Purpose::transform, 5, 0), 0);
        std::map<std::string, std::uint64_t> draws{{"random_crop", 1 << 16}, {"random_flip", 2 << 16}};
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            const tl::detail::StepData& step = detail_step(transform.steps[i]);
            sample = apply_step(step, sample, outputs[i], tl::detail::derive(key, draws[step.name]++));
            ++used[step.name];
        }
        INFO("round " << round);
        REQUIRE(std::equal(found.begin(), found.end(), sample.values.begin(), sample.values.end(),
                           [](double a, double b) { return std::fabs(a - b) <= 1e-7 * (1 + std::fabs(b)); }));
    }
    CHECK(used.size() == 10);
}

TEST_CASE("a padded crop before one_hot pads with class 0, in either layout") {
    for (const char* layout : {"CHW", "HWC"}) {
        DataLoader loader(tl::array(List{2}, {1, 1, 1, 1}, "x", layout),
                          {.transforms = {tl::on("x", tl::random_crop(3, 3, 1), tl::one_hot(3), tl::cast(DType::i64))}},
                          tl::Reference{});
        const List four_pixels{1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0};
        CHECK(xs(loader.next()) == four_pixels + List{0, 0, 1} + four_pixels);
    }
}

TEST_CASE("steps give the documented types, shapes and layouts") {
    CHECK(folded(photo, tl::scale(2)) == tl::Field{"x", DType::f32, {6, 8, 3}});
    CHECK(folded(photo, tl::cast(DType::f64), tl::scale(2)).dtype == DType::f64);
    CHECK(folded(photo, tl::cast(DType::f16), tl::normalize(1, 2)).dtype == DType::f32);
    CHECK(folded(photo, tl::random_crop(4, 10, 1), tl::channels_first()) ==
          tl::Field{"x", DType::u8, {3, 4, 10}, "CHW"});
    CHECK(folded({"x", DType::u8, {6, 8}}, tl::channels_first()).shape == tl::Shape{1, 6, 8});
    CHECK(folded({"x", DType::u8, {6, 8}}, tl::channels_last()).shape == tl::Shape{6, 8, 1});
    CHECK(folded(photo, tl::reshape({3, 6, 8}, "CHW"), tl::center_crop(5, 7)).shape == tl::Shape{3, 5, 7});
    CHECK(folded(class_number, tl::one_hot(10)) == tl::Field{"x", DType::f32, {10}});
    CHECK(folded({"x", DType::u8, {6, 8}}, tl::random_flip(), tl::one_hot(4), tl::channels_first()).shape ==
          tl::Shape{4, 6, 8});
}

TEST_CASE("a step that cannot be right is refused") {
    CHECK_ERROR("deviation 1 is 0", tl::normalize({1, 2}, {1, 0}));
    CHECK_ERROR("2 means and 3 deviations", tl::normalize({1, 2}, {1, 2, 3}));
    CHECK_ERROR("mean 0 is nan", tl::normalize(NAN, 1));
    CHECK_ERROR("1 / 255.f", tl::scale(0));
    CHECK_ERROR("finite", tl::scale(INFINITY));
    CHECK_ERROR("one_hot(0)", tl::one_hot(0));
    CHECK_ERROR("0 x 2", tl::center_crop(0, 2));
    CHECK_ERROR("padding is -1", tl::random_crop(2, 2, -1));
    CHECK_ERROR("no such field. The dataset has \"x\"",
                DataLoader(counting(1), {.transforms = {tl::on("y", tl::scale(2))}}));
    CHECK_ERROR("crop of 9 x 8 is larger than the image of 6 x 8", folded(photo, tl::random_crop(9, 8, 1)));
    CHECK_ERROR("larger", folded(photo, tl::center_crop(6, 9)));
    CHECK_ERROR("has 3 channels", folded(photo, tl::normalize({1, 2}, {1, 2})));
    CHECK_ERROR("no channel axis", folded({"x", DType::u8, {2, 2}}, tl::normalize({1, 2}, {1, 2})));
    CHECK_ERROR("has 5 elements", folded(photo, tl::reshape({5})));
    CHECK_ERROR("not an image", folded(class_number, tl::random_flip()));
    CHECK_ERROR("underflows", folded(photo, tl::scale(1e-25), tl::scale(1e-25)));
    CHECK_ERROR("overflows", folded(photo, tl::scale(1e30), tl::scale(1e30)));
}

TEST_CASE("a list that does not fold is refused") {
    CHECK_ERROR("lossy cast from i64 to f32", folded(class_number, tl::cast(DType::f32), tl::scale(2)));
    CHECK_ERROR("lossy cast from f32 to f16", folded(photo, tl::scale(2), tl::cast(DType::f16), tl::cast(DType::f32)));
    CHECK_ERROR("only one crop", folded(photo, tl::random_crop(6, 8, 1), tl::random_crop(6, 8, 1)));
    CHECK_ERROR("between image steps", folded(photo, tl::random_flip(), tl::reshape({8, 6, 3}), tl::random_flip()));
    CHECK_ERROR("changed the channels",
                folded(photo, tl::normalize({1, 2, 3}, 1), tl::reshape({12, 12}), tl::random_flip()));
    CHECK_ERROR("stored labels", folded(class_number, tl::scale(2), tl::one_hot(3)));
}
