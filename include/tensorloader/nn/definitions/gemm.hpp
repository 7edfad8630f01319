// Gemm: alpha * a * b + beta * c, where a and b may be transposed and c may be left out.
#pragma once

#include <tensorloader/nn/definition.hpp>

namespace tensorloader::nn::detail {

inline void infer_gemm(const ShapeInferContext& context) {
    const SymbolicShape& a = context.input_shape(0);
    const SymbolicShape& b = context.input_shape(1);
    const int flip_a = context.attr_int("transA", 0) != 0 ? 1 : 0;
    const int flip_b = context.attr_int("transB", 0) != 0 ? 1 : 0;
    // Reading these throws if either is of another kind.
    context.attr_float("alpha", 1);
    context.attr_float("beta", 1);
    if (a.size() != 2 || b.size() != 2 || !a[1 - flip_a].may_equal(b[flip_b]))
        fail({"the first two must be ", flip_a != 0 ? "[K, N]" : "[N, K]", " and ",
              flip_b != 0 ? "[M, K]." : "[K, M]."});
    const SymbolicShape y{a[flip_a], b[1 - flip_b]};
    const SymbolicShape c = context.input_count() > 2 ? context.input_shape(2) : y;
    for (std::size_t back = 1; back <= c.size(); ++back)
        if (c.size() > 2 || (c[c.size() - back] != 1 && !c[c.size() - back].may_equal(y[2 - back])))
            fail({"the third must broadcast to ", to_string(y), "."});
    context.set_output_shape(0, y);
}

inline Operand gemm_operand(const NodePass& pass, std::size_t input) {
    const PassTensor& x = pass.x(input);
    const bool transposed = pass.attr_int(input == 0 ? "transA" : "transB", 0) != 0;
    return {.data = x.data, .rows = x.shape[0], .columns = x.shape[1], .transposed = transposed};
}

/// With a beta of 0, c plays no part, even where it is NaN or infinite.
inline bool adds_bias(const NodePass& pass) {
    return pass.inputs.size() > 2 && bits_without_sign(pass.attr_float("beta", 1)) != 0;
}

inline void gemm_forward(const NodePass& pass) {
    const bool biased = adds_bias(pass);
    if (biased)
        pass.math.run(
            Zip(Term::x, pass.y().shape, {pass.x(2).read_values()}, {pass.y().data}, pass.attr_float("beta", 1)));
    pass.math.run(Product{.a = gemm_operand(pass, 0),
                          .b = gemm_operand(pass, 1),
                          .c = {.data = pass.y().data, .add = biased},
                          .alpha = pass.attr_float("alpha", 1)});
}

inline void gemm_backward(const NodePass& pass) {
    const Operand a = gemm_operand(pass, 0);
    const Operand b = gemm_operand(pass, 1);
    const Operand dy{.data = pass.y().gradient, .rows = a.used_rows(), .columns = b.used_columns()};
    // An input's gradient is left * right, or the transpose of that if the input is stored transposed.
    const auto send = [&](PassTensor& x, bool transposed, const Operand& left, const Operand& right) {
        if (x.gradient == nullptr) return;
        pass.math.run(Product{.a = transposed ? right.transpose() : left,
                              .b = transposed ? left.transpose() : right,
                              .c = x.gradient_target(),
                              .alpha = pass.attr_float("alpha", 1)});
    };
    send(pass.x(0), a.transposed, dy, b.transpose());
    send(pass.x(1), b.transposed, a.transpose(), dy);
    if (adds_bias(pass)) pass.send_back(2, Term::x, {pass.y().read_gradient()}, pass.attr_float("beta", 1));
}

inline SharedDefinition define_gemm() {
    return define({.type = "Gemm",
                   .min_inputs = 2,
                   .max_inputs = 3,
                   .attributes = {"alpha", "beta", "transA", "transB"},
                   .infer = infer_gemm,
                   .forward = gemm_forward,
                   .backward = gemm_backward});
}

} // namespace tensorloader::nn::detail
