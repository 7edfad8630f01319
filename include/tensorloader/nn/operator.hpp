// What an operator is: a shape rule, a forward pass and a backward pass.
#pragma once

#include <tensorloader/core/shape.hpp>
#include <tensorloader/nn/math/math.hpp>

#include <span>

namespace tensorloader::nn::detail {

/// A value of the graph during one pass.
struct Tensor {
    Shape shape{};
    float* data = nullptr;
    float* gradient = nullptr; ///< Null if no parameter is behind the value.
};

using Inputs = std::span<const Tensor* const>;

/// All that a shape rule sees.
class ShapeInferContext {
public:
    ShapeInferContext(Inputs inputs, Shape& output) : inputs_(inputs), output_(output) {}

    const Shape& input_shape(std::size_t input) const { return inputs_[input]->shape; }
    void set_output_shape(const Shape& shape) const { output_ = shape; }

private:
    Inputs inputs_;
    Shape& output_;
};

class Operator {
public:
    virtual ~Operator() = default;

    /// Throws if the inputs do not fit.
    virtual void infer(const ShapeInferContext& context) const = 0;
    virtual void forward(Math& math, Inputs inputs, const Tensor& output) const = 0;
    /// Adds to the gradient of each input that has one. At least one has.
    virtual void backward(Math& math, Inputs inputs, const Tensor& output) const = 0;
};

} // namespace tensorloader::nn::detail
