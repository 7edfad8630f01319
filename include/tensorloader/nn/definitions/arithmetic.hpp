// Add, Sub, Mul and Div, and the rule by which they broadcast.
#pragma once

#include <tensorloader/nn/definition.hpp>

#include <span>
#include <utility>

namespace tensorloader::nn::detail {

/// NumPy's rule. Two symbols that differ give an unknown, since either may be 1.
inline SymbolicShape broadcast(std::span<const Extent> a, std::span<const Extent> b) {
    if (a.size() < b.size()) std::swap(a, b);
    SymbolicShape result(a.begin(), a.end());
    for (std::size_t back = 1; back <= b.size(); ++back) {
        Extent& extent = result[a.size() - back];
        const Extent& other = b[b.size() - back];
        if (other == 1 || other == extent) continue;
        if (extent != 1 && !extent.may_equal(other))
            fail({"the extents ", to_string(extent), " and ", to_string(other), " must be equal, or one of them 1."});
        if (extent == 1 || other.is_number())
            extent = other;
        else if (!extent.is_number())
            extent = Extent::unknown();
    }
    return result;
}

inline void infer_arithmetic(const ShapeInferContext& context) {
    context.set_output_shape(0, broadcast(context.input_shape(0), context.input_shape(1)));
}

inline SharedDefinition define_arithmetic(const char* type, Term term, void (*backward)(const NodePass&)) {
    const auto forward = [term](const NodePass& pass) {
        pass.math.run(Zip(term, pass.y().shape, {pass.x(0).read_values(), pass.x(1).read_values()}, {pass.y().data}));
    };
    return define({.type = type,
                   .min_inputs = 2,
                   .max_inputs = 2,
                   .infer = infer_arithmetic,
                   .forward = forward,
                   .backward = backward});
}

inline SharedDefinition define_add() {
    return define_arithmetic("Add", Term::x_plus_y, [](const NodePass& pass) {
        pass.send_back(0, Term::x, {pass.y().read_gradient()});
        pass.send_back(1, Term::x, {pass.y().read_gradient()});
    });
}

inline SharedDefinition define_sub() {
    return define_arithmetic("Sub", Term::x_minus_y, [](const NodePass& pass) {
        pass.send_back(0, Term::x, {pass.y().read_gradient()});
        pass.send_back(1, Term::x, {pass.y().read_gradient()}, -1);
    });
}

inline SharedDefinition define_mul() {
    return define_arithmetic("Mul", Term::x_times_y, [](const NodePass& pass) {
        pass.send_back(0, Term::x_times_y, {pass.y().read_gradient(), pass.x(1).read_values()});
        pass.send_back(1, Term::x_times_y, {pass.y().read_gradient(), pass.x(0).read_values()});
    });
}

inline SharedDefinition define_div() {
    return define_arithmetic("Div", Term::x_over_y, [](const NodePass& pass) {
        pass.send_back(0, Term::x_over_y, {pass.y().read_gradient(), pass.x(1).read_values()});
        pass.send_back(1, Term::x_times_y_over_z,
                       {pass.y().read_gradient(), pass.y().read_values(), pass.x(1).read_values()}, -1);
    });
}

} // namespace tensorloader::nn::detail
