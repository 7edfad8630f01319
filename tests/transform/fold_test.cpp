// The fields that steps give, the stages that they fold into, and what they refuse.
#include "support/loading.hpp"

#include <tensorloader/transform/fold.hpp>

#include <cmath>

namespace {

template <class... Steps> tl::Field folded(const tl::Field& field, const Steps&... steps) {
    return DataLoader(tl::generate(1, {field}, [](Index, tl::Row) {}),
                      {.transforms = {tl::on("x", steps...)}, .workers = 0})
        .schema()[0];
}

template <class... Steps> std::size_t stages(const tl::Field& field, const Steps&... steps) {
    return tl::detail::fold({field}, {tl::on("x", steps...)})[0].plans.size();
}

const tl::Field photo{"x", DType::u8, {6, 8, 3}};
const tl::Field class_number{"x", DType::i64, {}};

} // namespace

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

TEST_CASE("a new stage begins only where a step does not fold") {
    CHECK(stages(photo) == 1);
    CHECK(stages(photo, tl::cast(DType::f32), tl::random_crop(6, 8, 1), tl::random_flip(), tl::scale(2),
                 tl::normalize({1, 2, 3}, 2), tl::channels_first(), tl::reshape({144}), tl::cast(DType::f16)) == 1);
    CHECK(stages(class_number, tl::cast(DType::f32), tl::scale(2), tl::normalize(1, 2)) == 2);
    CHECK(stages(photo, tl::scale(2), tl::cast(DType::f16), tl::cast(DType::f32)) == 2);
    CHECK(stages(photo, tl::random_crop(6, 8, 1), tl::random_crop(6, 8, 1), tl::random_crop(4, 4)) == 2);
    CHECK(stages(photo, tl::random_flip(), tl::reshape({8, 6, 3}), tl::random_flip()) == 2);
    CHECK(stages(photo, tl::normalize({1, 2, 3}, 1), tl::reshape({12, 12}), tl::random_flip()) == 2);
    CHECK(stages(class_number, tl::scale(2), tl::one_hot(3), tl::one_hot(2)) == 3);
}
