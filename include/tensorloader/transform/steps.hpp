// The transform steps. They are plain data: the loader checks them against the schema and folds them into a plan.
#pragma once

#include <tensorloader/core/number_list.hpp>
#include <tensorloader/transform/plan_builder.hpp>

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

inline bool is_finite(double value) {
    return value >= std::numeric_limits<double>::lowest() && value <= std::numeric_limits<double>::max();
}

} // namespace detail

/// One step, as the functions below return it.
class Step {
public:
    explicit Step(detail::StepData data) : data_(new detail::StepData(std::move(data))) {}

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
inline Step cast(DType dtype) { return Step({.name = "cast", .fold = &detail::PlanBuilder::cast, .dtype = dtype}); }

/// x * factor
inline Step scale(double factor) {
    if (!detail::is_finite(factor)) detail::fail({"scale(", factor, "): the factor must be finite."});
    if (factor == 0) detail::fail({"scale(0) would erase the field. If you wrote 1 / 255, write 1 / 255.f."});
    return Step({.name = "scale", .fold = &detail::PlanBuilder::scale, .factor = factor});
}

/// (x - mean) / deviation. Each argument has one value, one a channel or, for a rank-1 field, one a column.
inline Step normalize(detail::Numbers means, detail::Numbers deviations) {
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
    return Step({.name = "normalize",
                 .fold = &detail::PlanBuilder::normalize,
                 .means = std::move(means.values),
                 .deviations = std::move(deviations.values)});
}

/// Gives one sample a new shape with as many elements. `layout` names the new axes.
inline Step reshape(const Shape& shape, std::string layout = "") {
    return Step(
        {.name = "reshape", .fold = &detail::PlanBuilder::reshape, .shape = shape, .layout = std::move(layout)});
}

/// Adds a last axis of `classes` zeros with a one at each label.
inline Step one_hot(Index classes) {
    if (classes < 1 || classes > detail::max_extent)
        detail::fail({"one_hot(", classes, "): give from 1 to 2^24 classes."});
    return Step({.name = "one_hot", .fold = &detail::PlanBuilder::one_hot, .classes = classes});
}

namespace detail {

inline Step crop_step(const char* name, void (PlanBuilder::*fold)(const StepData&), Index height, Index width,
                      Index padding) {
    if (height < 1 || width < 1 || height > max_extent || width > max_extent)
        fail({name, ": the crop is ", height, " x ", width, ". Each side must be from 1 to 2^24."});
    if (padding < 0 || padding > max_extent) fail({name, ": the padding is ", padding, ". It must be from 0 to 2^24."});
    return Step({.name = name, .fold = fold, .height = height, .width = width, .padding = padding});
}

} // namespace detail

/// Adds `padding` zeros on each side of the image, then cuts out a window at a random place.
inline Step random_crop(Index height, Index width, Index padding = 0) {
    return detail::crop_step("random_crop", &detail::PlanBuilder::random_crop, height, width, padding);
}

/// Cuts out the middle. An odd margin leaves the extra pixel below or to the right.
inline Step center_crop(Index height, Index width) {
    return detail::crop_step("center_crop", &detail::PlanBuilder::center_crop, height, width, 0);
}

/// Mirrors left and right, half of the time.
inline Step random_flip() { return Step({.name = "random_flip", .fold = &detail::PlanBuilder::random_flip}); }

/// To CHW. An HW image gets one channel.
inline Step channels_first() { return Step({.name = "channels_first", .fold = &detail::PlanBuilder::channels_first}); }

/// To HWC. An HW image gets one channel.
inline Step channels_last() { return Step({.name = "channels_last", .fold = &detail::PlanBuilder::channels_last}); }

} // namespace tensorloader
