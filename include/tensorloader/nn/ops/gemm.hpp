// Gemm: alpha * a * b + beta * c, and the dense layer that is made of it.
#pragma once

#include <tensorloader/nn/families/layer.hpp>

namespace tensorloader::nn {
namespace detail {

inline void infer_gemm(const ShapeInferContext& context) {
    const SymbolicShape &a = context.input_shape(0), &b = context.input_shape(1);
    const int flip_a = context.attr_int("transA", 0) != 0 ? 1 : 0, flip_b = context.attr_int("transB", 0) != 0 ? 1 : 0;
    context.attr_float("alpha", 1), context.attr_float("beta", 1);
    if (a.size() != 2 || b.size() != 2 || !a[1 - flip_a].may_equal(b[flip_b]))
        fail({"the first two must be ", flip_a != 0 ? "[K, N]" : "[N, K]", " and ",
              flip_b != 0 ? "[M, K]." : "[K, M]."});
    const SymbolicShape y{a[flip_a], b[1 - flip_b]}, c = context.input_count() > 2 ? context.input_shape(2) : y;
    for (std::size_t back = 1; back <= c.size(); ++back)
        if (c.size() > 2 || (c[c.size() - back] != 1 && !c[c.size() - back].may_equal(y[2 - back])))
            fail({"the third must broadcast to ", to_string(y), "."});
    context.set_output_shape(0, y);
}

inline Operand gemm_operand(const Step& step, std::size_t input) {
    const Tensor& x = step.x(input);
    return {x.data, x.shape[0], x.shape[1], step.attr_int(input == 0 ? "transA" : "transB", 0) != 0};
}

inline void gemm_forward(const Step& step) {
    const bool biased = step.inputs.size() > 2;
    if (biased)
        step.math.run(Zip(Term::x, step.y().shape, {step.x(2).values()}, {step.y().data}, step.attr_float("beta", 1)));
    step.math.run(
        Product{gemm_operand(step, 0), gemm_operand(step, 1), {step.y().data, biased}, step.attr_float("alpha", 1)});
}

inline void gemm_backward(const Step& step) {
    const Operand a = gemm_operand(step, 0), b = gemm_operand(step, 1), dy{step.y().gradient, a.outer(), b.inner()};
    const auto send = [&](Tensor& x, bool transposed, const Operand& left, const Operand& right) {
        if (x.gradient == nullptr) return;
        step.math.run(Product{transposed ? right.transpose() : left, transposed ? left.transpose() : right, x.target(),
                              step.attr_float("alpha", 1)});
    };
    send(step.x(0), a.transposed, dy, b.transpose());
    send(step.x(1), b.transposed, a.transpose(), dy);
    if (step.inputs.size() > 2) step.send_back(2, Term::x, {step.y().slopes()}, step.attr_float("beta", 1));
}

inline SharedDefinition define_gemm() {
    return define({"Gemm", 2, 3, {"alpha", "beta", "transA", "transB"}, infer_gemm, gemm_forward, gemm_backward});
}

} // namespace detail

/// `x` is [N, K], `weight` is [K, M] and `bias` is [M].
inline std::string gemm(Graph& graph, const std::string& x, const std::string& weight, const std::string& bias) {
    return detail::add_node(graph, detail::define_gemm(), {x, weight, bias});
}

/// A gemm with new parameters: weights uniform within sqrt(6 / (K + units)) of zero, and a bias of zeros.
inline std::string dense(Graph& graph, const std::string& x, Index units) {
    const SymbolicShape shape = graph.shape(x);
    if (shape.size() != 2 || !shape[1].is_number())
        detail::fail(
            {"dense on \"", x, "\": the shape is ", to_string(shape), ", not [N, a number]. Flatten it first."});
    if (units < 1 || units > detail::max_elements)
        detail::fail({"dense on \"", x, "\": ", units, " units are not from 1 to 2^31 - 1."});
    return detail::add_layer(graph, "dense", detail::define_gemm(), x, {shape[1].number(), units},
                             shape[1].number() + units, units);
}

} // namespace tensorloader::nn
