// What an operator's forward or backward pass works on.
#pragma once

#include <tensorloader/core/random.hpp>
#include <tensorloader/nn/attributes.hpp>
#include <tensorloader/nn/math/math.hpp>

#include <span>
#include <utility>

namespace tensorloader::nn::detail {

/// A value of the graph during one pass. The memory is the architecture's, and the executor owns it.
struct PassTensor {
    Shape shape{};
    DType dtype = DType::f32;
    float* data = nullptr;
    float* gradient = nullptr;     ///< Null if the value depends on no parameter.
    bool gradient_written = false; ///< Whether this backward pass has written the gradient yet.

    Index size() const { return shape.elements(); }
    Reading read_values() const { return {data, shape}; }
    Reading read_gradient() const { return {gradient, shape}; }

    /// The target for one job that writes the whole gradient. The first such job replaces it, and later ones add.
    Target gradient_target() { return {.data = gradient, .add = std::exchange(gradient_written, true)}; }

    /// The target for jobs that add to parts of the gradient. It is cleared first, unless it has been written.
    Target gradient_accumulator(Math& math) {
        if (gradient != nullptr && !gradient_written) {
            gradient_written = true;
            math.run(Zero{gradient, size()});
        }
        return {.data = gradient, .add = true};
    }
};

/// One node's attributes and tensors during a forward or backward pass. At least one output has elements.
struct NodePass : AttributeReader {
    Math& math;
    std::span<PassTensor* const> inputs;
    std::span<PassTensor* const> outputs;
    bool training;
    Key key;                   ///< For random draws. It differs by node and by training step.
    Index first_row;           ///< The place of this rank's first row in the global batch.
    MathArray<float>& scratch; ///< The node's own memory, which lasts from its forward pass to its backward pass.

    /// An input and the first output, as in y = f(x).
    PassTensor& x(std::size_t input = 0) const { return *inputs[input]; }
    PassTensor& y() const { return *outputs[0]; }

    /// Gives an input its gradient, if it needs one. The terms have the output's shape, and are summed along the axes
    /// on which the input was broadcast.
    void send_back(std::size_t input, Term term, const Readings& readings, float scale = 1) const {
        if (x(input).gradient == nullptr) return;
        math.run(Zip(term, y().shape, readings, x(input).shape, x(input).gradient_target(), scale));
    }
};

} // namespace tensorloader::nn::detail
