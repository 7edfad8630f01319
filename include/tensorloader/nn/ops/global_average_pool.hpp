// GlobalAveragePool: the mean of each channel.
#pragma once

#include <tensorloader/nn/graph.hpp>

namespace tensorloader::nn {
namespace detail {

inline void infer_global_average_pool(const ShapeInferContext& context) {
    SymbolicShape shape = context.input_shape(0);
    if (shape.size() < 3 || product(std::span(shape).subspan(2)) == 0)
        fail({"it needs [N, C, ...], with something to average."});
    std::fill(shape.begin() + 2, shape.end(), 1);
    context.set_output_shape(0, shape);
}

inline void average_globally(const Step& step, const Reading& from, const Shape& result, Target to) {
    const Index area = step.x().size() / step.y().size();
    step.math.run(Zip(Term::x, step.x().shape, {from}, result, to, 1 / static_cast<float>(area)));
}

inline SharedDefinition define_global_average_pool() {
    return define(
        {"GlobalAveragePool",
         1,
         1,
         {},
         infer_global_average_pool,
         [](const Step& step) { average_globally(step, step.x().values(), step.y().shape, {step.y().data}); },
         [](const Step& step) { average_globally(step, step.y().slopes(), step.x().shape, step.x().target()); }});
}

} // namespace detail

/// [N, C, H, W] to [N, C, 1, 1].
inline std::string global_average_pool(Graph& graph, const std::string& x) {
    return detail::add_node(graph, detail::define_global_average_pool(), {x});
}

} // namespace tensorloader::nn
