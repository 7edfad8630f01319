// Relu, Sigmoid and Tanh: one operator, as they differ only in the math's function.
#pragma once

#include <tensorloader/nn/graph.hpp>

namespace tensorloader::nn {
namespace detail {

class Activate final : public Operator {
public:
    explicit Activate(Activation kind) : kind_(kind) {}

    void infer(const ShapeInferContext& context) const override { context.set_output_shape(context.input_shape(0)); }

    void forward(Math& math, Inputs inputs, const Tensor& output) const override {
        math.activate(kind_, inputs[0]->data, output.data, output.shape.elements());
    }

    void backward(Math& math, Inputs inputs, const Tensor& output) const override {
        math.activate_backward(kind_, output.data, output.gradient, inputs[0]->gradient, output.shape.elements());
    }

private:
    Activation kind_;
};

} // namespace detail

inline std::string relu(Graph& graph, const std::string& x) {
    return detail_graph(graph).apply("relu", std::make_shared<detail::Activate>(detail::Activation::relu), {x});
}

inline std::string sigmoid(Graph& graph, const std::string& x) {
    return detail_graph(graph).apply("sigmoid", std::make_shared<detail::Activate>(detail::Activation::sigmoid), {x});
}

inline std::string tanh(Graph& graph, const std::string& x) {
    return detail_graph(graph).apply("tanh", std::make_shared<detail::Activate>(detail::Activation::tanh), {x});
}

} // namespace tensorloader::nn
