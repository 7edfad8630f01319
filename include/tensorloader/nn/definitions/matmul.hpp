// MatMul. Each input is a stack of matrices, and the two stacks broadcast.
#pragma once

#include <tensorloader/nn/definitions/arithmetic.hpp>

#include <algorithm>
#include <concepts>
#include <span>

namespace tensorloader::nn::detail {

inline void infer_matmul(const ShapeInferContext& context) {
    const std::span<const Extent> a = context.input_shape(0);
    const std::span<const Extent> b = context.input_shape(1);
    if (a.empty() || b.empty() || !a.back().may_equal(b[b.size() > 1 ? b.size() - 2 : 0]))
        fail({"they must be [..., N, K] and [..., K, M]."});
    const auto stack = [](std::span<const Extent> x) { return x.first(x.size() > 2 ? x.size() - 2 : 0); };
    SymbolicShape y = broadcast(stack(a), stack(b));
    if (a.size() > 1) y.push_back(a[a.size() - 2]);
    if (b.size() > 1) y.push_back(b.back());
    context.set_output_shape(0, y);
}

/// The rows of each matrix on the left. With only one matrix on the right, the stack on the left is one tall matrix.
inline Index matmul_rows(const Shape& a, const Shape& b, Index outputs, Index columns) {
    if (b.rank() <= 2) return outputs / columns;
    return a.rank() > 1 ? a.end()[-2] : 1;
}

inline Operand packed_matrices(const float* data, Index rows, Index columns) {
    return {.data = data, .rows = rows, .columns = columns, .stride = rows * columns};
}

/// Calls `visit(a, b, y, count)` on runs of `count` products. `y` lies in `output`, which is the output's values or its
/// gradient.
template <std::invocable<Operand, Operand, Operand, Index> Visit>
void for_each_product(const NodePass& pass, const float* output, Visit visit) {
    const Shape& a = pass.x(0).shape;
    const Shape& b = pass.x(1).shape;
    const Index depth = a.end()[-1];
    const Index columns = b.rank() > 1 ? b.end()[-1] : 1;
    const Index rows = matmul_rows(a, b, pass.y().size(), columns);
    const Operand left = packed_matrices(pass.x(0).data, rows, depth);
    const Operand right = packed_matrices(pass.x(1).data, depth, columns);
    const Operand y = packed_matrices(output, rows, columns);
    const Index count = pass.y().size() / y.stride;
    const auto stack = [](const Shape& x) { return Shape(std::span(x.begin(), std::max(x.rank() - 2, 0))); };
    if (count == 1 || stack(a) == stack(b)) {
        visit(left, right, y, count);
        return;
    }

    // The stacks broadcast. This Zip is never run: its axes tell which two matrices make each one of the output.
    const Shape whole(std::span(pass.y().shape.begin(), std::max(a.rank(), b.rank()) - 2));
    const Zip walk(Term::x, whole, {Reading(nullptr, stack(a)), Reading(nullptr, stack(b))}, {});
    for (Index n = 0; n < count; ++n) {
        Index at[zip_operands] = {};
        walk.kept.advance(n, at);
        visit(left.at(at[0]), right.at(at[1]), y.at(n), 1);
    }
}

inline void matmul_forward(const NodePass& pass) {
    const Target output{pass.y().data};
    for_each_product(pass, output.data, [&](const Operand& a, const Operand& b, const Operand& y, Index count) {
        pass.math.run(
            Product{.a = a, .b = b, .c = output.from(y.data - output.data), .count = count, .c_stride = y.stride});
    });
}

inline void matmul_backward(const NodePass& pass) {
    const Target da = pass.x(0).gradient_accumulator(pass.math);
    const Target db = pass.x(1).gradient_accumulator(pass.math);
    for_each_product(pass, pass.y().gradient, [&](const Operand& a, const Operand& b, const Operand& dy, Index count) {
        if (da.data != nullptr)
            pass.math.run(Product{.a = dy,
                                  .b = b.transpose(),
                                  .c = da.from(a.data - pass.x(0).data),
                                  .count = count,
                                  .c_stride = a.stride});
        if (db.data != nullptr)
            pass.math.run(Product{.a = a.transpose(),
                                  .b = dy,
                                  .c = db.from(b.data - pass.x(1).data),
                                  .count = count,
                                  .c_stride = b.stride});
    });
}

inline SharedDefinition define_matmul() {
    return define({.type = "MatMul",
                   .min_inputs = 2,
                   .max_inputs = 2,
                   .infer = infer_matmul,
                   .forward = matmul_forward,
                   .backward = matmul_backward});
}

} // namespace tensorloader::nn::detail
