// MatMul: NumPy's matmul. The last two axes are matrices, the others broadcast, and a vector is a row or a column.
#pragma once

#include <tensorloader/nn/families/arithmetic.hpp>

namespace tensorloader::nn {
namespace detail {

inline void infer_matmul(const ShapeInferContext& context) {
    const std::span<const Extent> a = context.input_shape(0), b = context.input_shape(1);
    if (a.empty() || b.empty() || !a.back().may_equal(b[b.size() > 1 ? b.size() - 2 : 0]))
        fail({"they must be [..., N, K] and [..., K, M]."});
    const auto stack = [](std::span<const Extent> x) { return x.first(x.size() > 2 ? x.size() - 2 : 0); };
    SymbolicShape y = broadcast(stack(a), stack(b));
    if (a.size() > 1) y.push_back(a[a.size() - 2]);
    if (b.size() > 1) y.push_back(b.back());
    context.set_output_shape(0, y);
}

/// Calls `visit(a, b, y, count)` on runs of products. `y` has the output's gradient if `back` is set.
template <std::invocable<Operand, Operand, Operand, Index> Visit>
void for_each_product(const Step& step, bool back, Visit visit) {
    const Shape &a = step.x(0).shape, &b = step.x(1).shape;
    const Index depth = a.end()[-1], columns = b.rank() > 1 ? b.end()[-1] : 1;
    // With one matrix on the right, the stack on the left is one tall matrix.
    const Index rows = b.rank() <= 2 ? step.y().size() / columns : a.rank() > 1 ? a.end()[-2] : 1;
    const Operand left{step.x(0).data, rows, depth, false, rows * depth},
        right{step.x(1).data, depth, columns, false, depth * columns};
    const Operand y{back ? step.y().gradient : step.y().data, rows, columns, false, rows * columns};
    const Index count = step.y().size() / y.step;
    const auto stack = [](const Shape& x) { return Shape(std::span(x.begin(), std::max(x.rank() - 2, 0))); };
    if (count == 1 || stack(a) == stack(b)) return visit(left, right, y, count);

    const Shape whole(std::span(step.y().shape.begin(), std::max(a.rank(), b.rank()) - 2));
    const Zip walk(Term::x, whole, {Reading(nullptr, stack(a)), Reading(nullptr, stack(b))}, {});
    for (Index n = 0; n < count; ++n) {
        Index at[3] = {};
        walk.kept.advance(n, at);
        visit(left.at(at[0]), right.at(at[1]), y.at(n), 1);
    }
}

inline void matmul_forward(const Step& step) {
    for_each_product(step, false, [&](const Operand& a, const Operand& b, const Operand& y, Index count) {
        step.math.run(Product{a, b, {step.y().data + (y.data - step.y().data)}, 1, count, y.step});
    });
}

inline void matmul_backward(const Step& step) {
    const Target da = step.x(0).accumulator(step.math), db = step.x(1).accumulator(step.math);
    for_each_product(step, true, [&](const Operand& a, const Operand& b, const Operand& dy, Index count) {
        if (da.data != nullptr)
            step.math.run(Product{dy, b.transpose(), da.from(a.data - step.x(0).data), 1, count, a.step});
        if (db.data != nullptr)
            step.math.run(Product{a.transpose(), dy, db.from(b.data - step.x(1).data), 1, count, b.step});
    });
}

inline SharedDefinition define_matmul() {
    return define({"MatMul", 2, 2, {}, infer_matmul, matmul_forward, matmul_backward});
}

} // namespace detail

inline std::string matmul(Graph& graph, const std::string& a, const std::string& b) {
    return detail::add_node(graph, detail::define_matmul(), {a, b});
}

} // namespace tensorloader::nn
