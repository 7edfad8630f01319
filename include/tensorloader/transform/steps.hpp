// The transform steps. They are plain data: the loader checks them against the schema and folds them into a plan.
// Never give their template argument: kernel_link.hpp says what it is for.
#pragma once

#include <tensorloader/core/number_list.hpp>
#include <tensorloader/transform/folder.hpp>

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
    TENSORLOADER_SETUP explicit Step(detail::StepData data) : data_(new detail::StepData(std::move(data))) {}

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
template <detail::Family F = detail::Family::cast> Step cast(DType dtype) {
    return Step({.name = "cast", .fold = &detail::Folder::cast, .kernels = detail::link_kernels<F>(), .dtype = dtype});
}

/// x * factor
template <detail::Family F = detail::Family::arithmetic> Step scale(double factor) {
    if (!detail::is_finite(factor)) detail::fail({"scale(", factor, "): the factor must be finite."});
    if (factor == 0) detail::fail({"scale(0) would erase the field. If you wrote 1 / 255, write 1 / 255.f."});
    return Step(
        {.name = "scale", .fold = &detail::Folder::scale, .kernels = detail::link_kernels<F>(), .factor = factor});
}

/// (x - mean) / deviation. Each argument has one value, one a channel or, for a rank-1 field, one a column.
template <detail::Family F = detail::Family::arithmetic>
TENSORLOADER_SETUP Step normalize(detail::Numbers means, detail::Numbers deviations) {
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
                 .fold = &detail::Folder::normalize,
                 .kernels = detail::link_kernels<F>(),
                 .means = std::move(means.values),
                 .deviations = std::move(deviations.values)});
}

/// Gives one sample a new shape with as many elements. `layout` names the new axes.
inline Step reshape(const Shape& shape, std::string layout = "") {
    return Step({.name = "reshape", .fold = &detail::Folder::reshape, .shape = shape, .layout = std::move(layout)});
}

/// Adds a last axis of `classes` zeros with a one at each label.
template <detail::Family F = detail::Family::one_hot> Step one_hot(Index classes) {
    if (classes < 1 || classes > detail::max_extent)
        detail::fail({"one_hot(", classes, "): give from 1 to 2^24 classes."});
    return Step({.name = "one_hot",
                 .fold = &detail::Folder::one_hot,
                 .kernels = detail::link_kernels<F>(),
                 .classes = classes});
}

namespace detail {

TENSORLOADER_SETUP inline Step crop_step(const char* name, void (Folder::*fold)(const StepData&), KernelLink kernels,
                                         Index height, Index width, Index padding) {
    if (height < 1 || width < 1 || height > max_extent || width > max_extent)
        fail({name, ": the crop is ", height, " x ", width, ". Each side must be from 1 to 2^24."});
    if (padding < 0 || padding > max_extent) fail({name, ": the padding is ", padding, ". It must be from 0 to 2^24."});
    return Step({.name = name, .fold = fold, .kernels = kernels, .height = height, .width = width, .padding = padding});
}

} // namespace detail

/// Adds `padding` zeros on each side of the image, then cuts out a window at a random place.
template <detail::Family F = detail::Family::image> Step random_crop(Index height, Index width, Index padding = 0) {
    return detail::crop_step("random_crop", &detail::Folder::random_crop, detail::link_kernels<F>(), height, width,
                             padding);
}

/// Cuts out the middle. An odd margin leaves the extra pixel below or to the right.
template <detail::Family F = detail::Family::image> Step center_crop(Index height, Index width) {
    return detail::crop_step("center_crop", &detail::Folder::center_crop, detail::link_kernels<F>(), height, width, 0);
}

/// Mirrors left and right, half of the time.
template <detail::Family F = detail::Family::image> Step random_flip() {
    return Step({.name = "random_flip", .fold = &detail::Folder::random_flip, .kernels = detail::link_kernels<F>()});
}

/// To CHW. An HW image gets one channel.
template <detail::Family F = detail::Family::image> Step channels_first() {
    return Step(
        {.name = "channels_first", .fold = &detail::Folder::channels_first, .kernels = detail::link_kernels<F>()});
}

/// To HWC. An HW image gets one channel.
template <detail::Family F = detail::Family::image> Step channels_last() {
    return Step(
        {.name = "channels_last", .fold = &detail::Folder::channels_last, .kernels = detail::link_kernels<F>()});
}

} // namespace tensorloader
