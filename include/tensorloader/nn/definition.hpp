// What an operator is inside the library: a shape rule, a forward pass and a backward pass.
#pragma once

#include <tensorloader/nn/node_pass.hpp>
#include <tensorloader/nn/shape_infer_context.hpp>

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::nn::detail {

struct Definition {
    using PassFunction = std::function<void(const NodePass&)>;

    std::string type{}; ///< ONNX's name for it.
    std::size_t min_inputs = 1;
    std::size_t max_inputs = 1;
    std::vector<std::string> attributes{}; ///< The names of those that a node may have.
    std::function<void(const ShapeInferContext&)> infer{};
    PassFunction forward{};
    PassFunction backward{}; ///< It runs only if some input needs a gradient.
    std::size_t outputs = 1;
    std::string domain{};
    bool from_user = false; ///< A registered operator runs only on the host, and takes any attributes and types.
};

using SharedDefinition = std::shared_ptr<const Definition>;

inline SharedDefinition define(Definition definition) {
    return std::make_shared<const Definition>(std::move(definition));
}

/// Checks an axis that may be counted from the end, and counts it from the start. It must be below `rank`, or at most
/// that with `or_end`.
inline std::size_t axis_in(Index axis, std::size_t rank, bool or_end = false) {
    const auto count = static_cast<Index>(rank);
    if (axis < -count || axis >= count + (or_end ? 1 : 0)) fail({"there is no axis ", axis, " among ", rank, "."});
    return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

} // namespace tensorloader::nn::detail
