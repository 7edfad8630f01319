// What an operator is inside the library: a shape rule, a forward pass and a backward pass.
#pragma once

#include <tensorloader/nn/math/math.hpp>
#include <tensorloader/nn/shape_infer_context.hpp>

#include <functional>
#include <utility>

namespace tensorloader::nn::detail {

/// A value of the graph during one pass.
struct Tensor {
    Shape shape{};
    DType dtype = DType::f32;
    float* data = nullptr;
    float* gradient = nullptr; ///< Null if no parameter is behind the value.
    bool reached = false;      ///< Whether this backward pass has written the gradient.

    Index size() const { return shape.elements(); }
    Reading values() const { return {data, shape}; }
    Reading slopes() const { return {gradient, shape}; }

    /// For one job that writes the whole gradient.
    Target target() { return {gradient, std::exchange(reached, true)}; }

    /// For jobs that add to parts of it.
    Target accumulator(Math& math) {
        if (gradient != nullptr && !std::exchange(reached, true)) math.run(Zero{gradient, size()});
        return {gradient, true};
    }
};

/// One node's turn in a pass. Some output has elements.
struct Step : AttributeReader {
    Math& math;
    std::span<Tensor*const> inputs, outputs;
    bool training;
    Key key;               ///< The node's own for this pass.
    Index first_row;       ///< The batch's place in those of all ranks.
    Array<float>& scratch; ///< The node's own, from its forward pass to its backward pass.

    Tensor& x(std::size_t input = 0) const { return *inputs[input]; }
    Tensor& y() const { return *outputs[0]; }

    /// Gives an input, if it wants a gradient, the sum of terms that are laid out as the output.
    void send_back(std::size_t input, Term term, const std::array<Reading, 3>& readings, float scale = 1) const {
        if (x(input).gradient != nullptr)
            math.run(Zip(term, y().shape, readings, x(input).shape, x(input).target(), scale));
    }
};

struct Definition {
    std::string type; ///< ONNX's name.
    std::size_t min_inputs, max_inputs;
    std::vector<std::string> attributes; ///< Those that it may have.
    std::function<void(const ShapeInferContext&)> infer;
    /// The backward pass runs only if some input wants a gradient.
    std::function<void(const Step&)> forward, backward;

    std::size_t outputs = 1;
    std::string domain{};
    bool from_user = false; ///< It then runs only on the host, and takes any attributes and types.
};

using SharedDefinition = std::shared_ptr<const Definition>;

inline SharedDefinition define(Definition definition) {
    return std::make_shared<const Definition>(std::move(definition));
}

inline void same_shape(const ShapeInferContext& context) { context.set_output_shape(0, context.input_shape(0)); }

/// An axis that may be counted from the end. It is below `rank`, or at most that with `or_end`.
inline std::size_t axis_in(Index axis, std::size_t rank, bool or_end = false) {
    const auto count = static_cast<Index>(rank);
    if (axis < -count || axis >= count + (or_end ? 1 : 0)) fail({"there is no axis ", axis, " among ", rank, "."});
    return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

} // namespace tensorloader::nn::detail
