// The transform steps. They are plain data: the loader checks them against the schema and folds them into a plan.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/number_list.hpp>
#include <tensorloader/transform/step_data.hpp>

#include <memory>
#include <string>
#include <vector>

namespace tensorloader {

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
inline Step cast(DType dtype) { return Step({.kind = detail::StepKind::cast, .name = "cast", .dtype = dtype}); }

/// Gives x * factor.
inline Step scale(double factor) {
    if (!detail::is_finite(factor)) detail::fail({"scale(", factor, "): the factor must be finite."});
    if (factor == 0) detail::fail({"scale(0) would erase the field. If you wrote 1 / 255, write 1 / 255.f."});
    return Step({.kind = detail::StepKind::scale, .name = "scale", .factor = factor});
}

/// Gives (x - mean) / deviation. Each argument has one value, one a channel or, for a rank-1 field, one a column.
inline Step normalize(NumberList means, NumberList deviations) {
    const std::size_t mean_count = means.values.size();
    const std::size_t deviation_count = deviations.values.size();
    const bool counts_fit = mean_count == deviation_count || mean_count == 1 || deviation_count == 1;
    if (mean_count == 0 || deviation_count == 0 || !counts_fit)
        detail::fail({"normalize: there are ", mean_count, " means and ", deviation_count,
                      " deviations. Give one of each, or one a channel."});
    for (std::size_t i = 0; i < mean_count; ++i)
        if (!detail::is_finite(means.values[i]))
            detail::fail({"normalize: mean ", i, " is ", means.values[i], ". It must be finite."});
    for (std::size_t i = 0; i < deviation_count; ++i)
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

inline Step crop_step(StepKind kind, const char* name, Index height, Index width, Index padding) {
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

/// Changes the layout to CHW. An HW image gets one channel.
inline Step channels_first() { return Step({.kind = detail::StepKind::channels_first, .name = "channels_first"}); }

/// Changes the layout to HWC. An HW image gets one channel.
inline Step channels_last() { return Step({.kind = detail::StepKind::channels_last, .name = "channels_last"}); }

} // namespace tensorloader
