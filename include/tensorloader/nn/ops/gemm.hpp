// Gemm: x * weight + bias, and the dense layer that is made of it.
#pragma once

#include <tensorloader/nn/graph.hpp>

#include <cmath>

namespace tensorloader::nn {
namespace detail {

class Gemm final : public Operator {
public:
    void infer(const ShapeInferContext& context) const override {
        const Shape &x = context.input_shape(0), &weight = context.input_shape(1), &bias = context.input_shape(2);
        if (x.rank() != 2 || weight.rank() != 2 || x[1] != weight[0] || bias != Shape{weight[1]})
            fail({"the shapes are ", to_string(x), ", ", to_string(weight), " and ", to_string(bias),
                  ", but must be [N, K], [K, M] and [M]."});
        context.set_output_shape({x[0], weight[1]});
    }

    void forward(Math& math, Inputs inputs, const Tensor& output) const override {
        math.repeat_row(inputs[2]->data, output.data, output.shape[0], output.shape[1]);
        math.add_product(matrix(*inputs[0], false), matrix(*inputs[1], false), output.data);
    }

    void backward(Math& math, Inputs inputs, const Tensor& output) const override {
        const Tensor &x = *inputs[0], &weight = *inputs[1], &bias = *inputs[2];
        const Operand dy{output.gradient, output.shape[0], output.shape[1]};
        if (x.gradient != nullptr) math.add_product(dy, matrix(weight, true), x.gradient);
        if (weight.gradient != nullptr) math.add_product(matrix(x, true), dy, weight.gradient);
        if (bias.gradient != nullptr) math.add_rows(dy.data, bias.gradient, dy.rows, dy.columns);
    }

private:
    static Operand matrix(const Tensor& tensor, bool transposed) {
        return {tensor.data, tensor.shape[0], tensor.shape[1], transposed};
    }
};

} // namespace detail

/// `x` is [N, K], `weight` is [K, M] and `bias` is [M].
inline std::string gemm(Graph& graph, const std::string& x, const std::string& weight, const std::string& bias) {
    return detail_graph(graph).apply("gemm", std::make_shared<detail::Gemm>(), {x, weight, bias});
}

/// A gemm with new parameters: weights uniform within sqrt(6 / (K + units)) of zero, and a bias of zeros.
inline std::string dense(Graph& graph, const std::string& x, Index units) {
    const detail::GraphData& data = detail_graph(graph);
    const Shape shape = data.nodes[data.find(x)].shape;
    if (shape.rank() != 2)
        detail::fail({"dense on \"", x, "\": a batch of one has the shape ", to_string(shape), ". Flatten it first."});
    if (units < 1 || shape[1] > detail::max_parameter_elements / units)
        detail::fail({"dense on \"", x, "\": ", shape[1], " x ", units, " weights are not from 1 to 2^31."});

    const std::string name = data.fresh_name("dense");
    Rng rng(detail::epoch_key(detail::Purpose::weights, data.seed, std::ssize(data.nodes)));
    const double bound = std::sqrt(6 / static_cast<double>(shape[1] + units));
    std::vector<float> values(shape[1] * units);
    for (float& value : values) value = static_cast<float>((2 * rng.uniform() - 1) * bound);
    const std::string weight = graph.parameter(name + ".weight", {shape[1], units}, std::move(values));
    return gemm(graph, x, weight, graph.parameter(name + ".bias", {units}, std::vector<float>(units)));
}

} // namespace tensorloader::nn
