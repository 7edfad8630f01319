// The transform steps. They are plain data: the loader checks them against the schema and folds them into a plan.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/number_list.hpp>
#include <tensorloader/core/shape.hpp>

#include <limits>
#include <string>
#include <vector>

namespace tensorloader {
namespace detail {

/// One number, a braced list or any range of numbers.
struct Numbers {
    Numbers(double value) : values{value} {}
    Numbers(std::initializer_list<double> list) : values(list) {}
    template <NumberRange R> Numbers(const R& range) : values(to_vector<double>(range)) {}

    std::vector<double> values;
};

/// The values of the random kinds key their draws, so they never change.
enum class StepKind : std::uint32_t {
    random_crop = 1,
    random_flip = 2,
    center_crop,
    channels_first,
    channels_last,
    cast,
    scale,
    normalize,
    reshape,
    one_hot
};

struct StepData {
    StepKind kind;
    const char* name;
    DType dtype = DType::f32;
    double factor = 1;
    Index height = 0, width = 0, padding = 0, classes = 0;
    Shape shape{};
    std::string layout{};
    std::vector<double> means{}, deviations{};
};

/// The most pixels along a side of an image, its padding or a crop, and the most classes of `one_hot`.
inline constexpr Index max_extent = Index{1} << 24;

inline bool is_finite(double value) {
    return value >= std::numeric_limits<double>::lowest() && value <= std::numeric_limits<double>::max();
}

} // namespace detail

/// One step, as the functions below return it.
class Step {
public:
    TENSORLOADER_SETUP explicit Step(detail::StepData data)
        : data_(std::make_shared<const detail::StepData>(std::move(data))) {}

    // With no move operations, there is no empty state.
    Step(const Step&) = default;
    Step& operator=(const Step&) = default;

    /// For the library's own code.
    friend const detail::StepData& detail_step(const Step& step) { return *step.data_; }

private:
    std::shared_ptr<const detail::StepData> data_;
};

/// Steps for one field, in order.
struct Transform {
    std::string field{};
    std::vector<Step> steps{};
};

template <std::same_as<Step>... Steps> Transform on(std::string field, const Steps&... steps) {
    return {std::move(field), {steps...}};
}

/// Floats round to nearest. Integers truncate and saturate, and NaN gives 0.
inline Step cast(DType dtype) { return Step({.kind = detail::StepKind::cast, .name = "cast", .dtype = dtype}); }

/// x * factor
inline Step scale(double factor) {
    if (!detail::is_finite(factor)) detail::fail({"scale(", factor, "): the factor must be finite."});
    if (factor == 0) detail::fail({"scale(0) would erase the field. If you wrote 1 / 255, write 1 / 255.f."});
    return Step({.kind = detail::StepKind::scale, .name = "scale", .factor = factor});
}

/// (x - mean) / deviation. Each argument has one value, one a channel or, for a rank-1 field, one a column.
TENSORLOADER_SETUP inline Step normalize(detail::Numbers means, detail::Numbers deviations) {
    const std::size_t m = means.values.size(), d = deviations.values.size();
    if (m == 0 || d == 0 || (m != d && m != 1 && d != 1))
        detail::fail(
            {"normalize: there are ", m, " means and ", d, " deviations. Give one of each, or one a channel."});
    for (std::size_t i = 0; i < m; ++i)
        if (!detail::is_finite(means.values[i]))
            detail::fail({"normalize: mean ", i, " is ", means.values[i], ". It must be finite."});
    for (std::size_t i = 0; i < d; ++i)
        if (!detail::is_finite(deviations.values[i]) || deviations.values[i] <= 0)
            detail::fail({"normalize: deviation ", i, " is ", deviations.values[i],
                          ". It must be finite and above zero: use 1 for a constant channel."});
    return Step({.kind = detail::StepKind::normalize,
                 .name = "normalize",
                 .means = std::move(means.values),
                 .deviations = std::move(deviations.values)});
}

/// Gives one sample a new shape with as many elements. `layout` names the new axes.
inline Step reshape(const Shape& shape, std::string layout = "") {
    return Step({.kind = detail::StepKind::reshape, .name = "reshape", .shape = shape, .layout = std::move(layout)});
}

/// Adds a last axis of `classes` zeros with a one at each label.
inline Step one_hot(Index classes) {
    if (classes < 1 || classes > detail::max_extent)
        detail::fail({"one_hot(", classes, "): give from 1 to 2^24 classes."});
    return Step({.kind = detail::StepKind::one_hot, .name = "one_hot", .classes = classes});
}

namespace detail {

TENSORLOADER_SETUP inline Step crop_step(StepKind kind, const char* name, Index height, Index width, Index padding) {
    if (height < 1 || width < 1 || height > max_extent || width > max_extent)
        fail({name, ": the crop is ", height, " x ", width, ". Each side must be from 1 to 2^24."});
    if (padding < 0 || padding > max_extent) fail({name, ": the padding is ", padding, ". It must be from 0 to 2^24."});
    return Step({.kind = kind, .name = name, .height = height, .width = width, .padding = padding});
}

} // namespace detail

/// Adds `padding` zeros on each side of the image, then cuts out a window at a random place.
inline Step random_crop(Index height, Index width, Index padding = 0) {
    return detail::crop_step(detail::StepKind::random_crop, "random_crop", height, width, padding);
}

/// Cuts out the middle. An odd margin leaves the extra pixel below or to the right.
inline Step center_crop(Index height, Index width) {
    return detail::crop_step(detail::StepKind::center_crop, "center_crop", height, width, 0);
}

/// Mirrors left and right, half of the time.
inline Step random_flip() { return Step({.kind = detail::StepKind::random_flip, .name = "random_flip"}); }

/// To CHW. An HW image gets one channel.
inline Step channels_first() { return Step({.kind = detail::StepKind::channels_first, .name = "channels_first"}); }

/// To HWC. An HW image gets one channel.
inline Step channels_last() { return Step({.kind = detail::StepKind::channels_last, .name = "channels_last"}); }

} // namespace tensorloader
