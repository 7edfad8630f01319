// The inside of a Step: which step it is, and its arguments.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/shape.hpp>

#include <string>
#include <vector>

namespace tensorloader::detail {

/// The most pixels along a side of an image, its padding or a crop, and the most classes of `one_hot`.
inline constexpr Index max_extent = Index{1} << 24;

enum class StepKind {
    cast,
    scale,
    normalize,
    reshape,
    one_hot,
    random_crop,
    center_crop,
    random_flip,
    channels_first,
    channels_last
};

/// Each kind of step sets only the members that are named after its function's parameters.
struct StepData {
    StepKind kind;
    const char* name; ///< The function that made the step, for errors.
    DType dtype = DType::f32;
    double factor = 1;
    Index height = 0;
    Index width = 0;
    Index padding = 0;
    Index classes = 0;
    Shape shape{};
    std::string layout{};
    std::vector<double> means{};
    std::vector<double> deviations{};
};

} // namespace tensorloader::detail
