// Flatten: [N, ...] to [N, the rest].
#pragma once

#include <tensorloader/nn/graph.hpp>

namespace tensorloader::nn {
namespace detail {

class Flatten final : public Operator {
public:
    void infer(const ShapeInferContext& context) const override {
        const Shape& x = context.input_shape(0);
        if (x.rank() == 0) fail({"a scalar has no rows to keep."});
        context.set_output_shape({x[0], without_first_axis(x).elements()});
    }

    void forward(Math& math, Inputs inputs, const Tensor& output) const override {
        math.repeat_row(inputs[0]->data, output.data, 1, output.shape.elements());
    }

    void backward(Math& math, Inputs inputs, const Tensor& output) const override {
        math.add(output.gradient, inputs[0]->gradient, output.shape.elements());
    }
};

} // namespace detail

inline std::string flatten(Graph& graph, const std::string& x) {
    return detail_graph(graph).apply("flatten", std::make_shared<detail::Flatten>(), {x});
}

} // namespace tensorloader::nn
