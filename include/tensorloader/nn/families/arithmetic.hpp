// Broadcasting, and what Add, Sub, Mul and Div share.
#pragma once

#include <tensorloader/nn/graph.hpp>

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

inline SharedDefinition define_arithmetic(const char* type, Term term, void (*backward)(const Step&)) {
    return define(
        {type,
         2,
         2,
         {},
         [](const ShapeInferContext& context) {
             context.set_output_shape(0, broadcast(context.input_shape(0), context.input_shape(1)));
         },
         [term](const Step& step) {
             step.math.run(Zip(term, step.y().shape, {step.x(0).values(), step.x(1).values()}, {step.y().data}));
         },
         backward});
}

} // namespace tensorloader::nn::detail
