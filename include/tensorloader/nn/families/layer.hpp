// The new parameters of a layer.
#pragma once

#include <tensorloader/nn/graph.hpp>

namespace tensorloader::nn::detail {

/// Adds the node with weights uniform within sqrt(6 / fans) of zero, and a bias of zeros. If it does not fit, the graph
/// is left as it was.
inline std::string add_layer(Graph& graph, const char* kind, const SharedDefinition& op, const std::string& x,
                             const Shape& weight_shape, Index fans, Index units, const Attributes& attributes = {}) {
    const GraphData& data = detail_graph(graph);
    const std::string name = data.fresh_name(kind);
    try {
        check_size(symbolic(weight_shape));
        GraphData trial;
        trial.add({Value::Kind::input, x, {graph.shape(x)}});
        trial.add({Value::Kind::input, name + ".weight", {symbolic(weight_shape)}});
        trial.apply(op, {x, name + ".weight"}, attributes, {name});
    } catch (...) {
        fail_within({kind, " on \"", x, "\""});
    }
    Rng rng(epoch_key(Purpose::weights, data.seed, std::ssize(data.values)));
    const double bound = std::sqrt(6 / static_cast<double>(fans));
    std::vector<float> values(weight_shape.elements());
    for (float& value : values) value = static_cast<float>((2 * rng.uniform() - 1) * bound);
    const std::string weight = graph.parameter(name + ".weight", weight_shape, std::move(values));
    return add_node(graph, op, {x, weight, graph.parameter(name + ".bias", {units}, std::vector<float>(units))},
                    attributes);
}

} // namespace tensorloader::nn::detail
