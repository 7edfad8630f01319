// Defines the entry points of built_in.hpp.
#pragma once

#include <tensorloader/core/random.hpp>
#include <tensorloader/nn/built_in.hpp>
#include <tensorloader/nn/definitions/activation.hpp>
#include <tensorloader/nn/definitions/arithmetic.hpp>
#include <tensorloader/nn/definitions/batch_normalization.hpp>
#include <tensorloader/nn/definitions/conv.hpp>
#include <tensorloader/nn/definitions/dropout.hpp>
#include <tensorloader/nn/definitions/gemm.hpp>
#include <tensorloader/nn/definitions/matmul.hpp>
#include <tensorloader/nn/definitions/pooling.hpp>
#include <tensorloader/nn/definitions/reshaping.hpp>
#include <tensorloader/nn/definitions/softmax.hpp>
#include <tensorloader/nn/definitions/transpose.hpp>

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::nn::detail {

TENSORLOADER_ENTRY SharedDefinition built_in(std::string_view type) {
    static const SharedDefinition all[] = {define_add(),      define_average_pool(), define_batch_normalization(),
                                           define_conv(),     define_div(),          define_dropout(),
                                           define_flatten(),  define_gemm(),         define_global_average_pool(),
                                           define_identity(), define_log_softmax(),  define_matmul(),
                                           define_max_pool(), define_mul(),          define_relu(),
                                           define_reshape(),  define_sigmoid(),      define_softmax(),
                                           define_sub(),      define_tanh(),         define_transpose()};
    for (const SharedDefinition& op : all)
        if (op->type == type) return op;
    return nullptr;
}

TENSORLOADER_ENTRY SharedDefinition find_operator(const GraphData& graph, std::string_view type,
                                                  std::optional<std::string_view> domain) {
    for (const SharedDefinition& op : graph.registered)
        if (op->type == type && (!domain || op->domain == *domain)) return op;
    if (domain && !domain->empty())
        return nullptr; // The built-in ones are all in ONNX's own domain, which has no name.
    return built_in(type);
}

TENSORLOADER_ENTRY std::string add_node(Graph& graph, std::string_view type, const std::vector<std::string>& inputs,
                                        const Attributes& attributes) {
    return detail_graph(graph).apply(built_in(type), inputs, attributes)[0];
}

/// Tries the node in a graph of its own, so that a layer that does not fit leaves no parameters behind.
inline void check_layer(const Graph& graph, const NewLayer& layer, const std::string& name, const std::string& x,
                        const Attributes& attributes) try {
    check_size(symbolic(layer.weight_shape));
    GraphData trial;
    trial.add({.kind = Value::Kind::input, .name = x, .type = {graph.shape(x)}});
    trial.add({.kind = Value::Kind::input, .name = name + ".weight", .type = {symbolic(layer.weight_shape)}});
    trial.apply(built_in(layer.type), {x, name + ".weight"}, attributes, {name});
} catch (...) {
    fail_within({layer.name, " on \"", x, "\""});
}

inline std::vector<float> glorot_weights(const GraphData& graph, const NewLayer& layer) {
    Rng rng(epoch_key(Purpose::weights, graph.seed, std::ssize(graph.values)));
    const double bound = std::sqrt(6 / static_cast<double>(layer.fans));
    std::vector<float> values(layer.weight_shape.elements());
    for (float& value : values) value = static_cast<float>((2 * rng.uniform() - 1) * bound);
    return values;
}

TENSORLOADER_ENTRY std::string add_layer(Graph& graph, const NewLayer& layer, const std::string& x,
                                         const Attributes& attributes) try {
    const GraphData& data = detail_graph(graph);
    const std::string name = data.fresh_name(layer.name);
    check_layer(graph, layer, name, x, attributes);
    const std::string weight = graph.parameter(name + ".weight", layer.weight_shape, glorot_weights(data, layer));
    const std::string bias = graph.parameter(name + ".bias", {layer.units}, std::vector<float>(layer.units));
    return add_node(graph, layer.type, {x, weight, bias}, attributes);
} catch (...) {
    rethrow_as_error(layer.name);
}

TENSORLOADER_ENTRY std::string add_pooling(Graph& graph, std::string_view type, const std::string& x, Index size,
                                           Attributes attributes) {
    if (!AttributeReader(attributes).has_attr("strides")) attributes.push_back({"strides", {size, size}});
    attributes.push_back({"kernel_shape", {size, size}});
    return add_node(graph, type, {x}, attributes);
}

} // namespace tensorloader::nn::detail
