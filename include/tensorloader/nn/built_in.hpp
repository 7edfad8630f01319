// How the functions in ops/ add their nodes. What each built-in operator does is in definitions/.
#pragma once

#include <tensorloader/nn/graph.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::nn::detail {

/// A registered operator, or else a built-in one, or null. Without `domain`, any domain matches.
SharedDefinition find_operator(const GraphData& graph, std::string_view type,
                               std::optional<std::string_view> domain = {});

/// The built-in operator that has this name in ONNX, whatever a graph has registered, or null.
SharedDefinition built_in(std::string_view type);

/// Adds a node of a built-in operator, and returns the name of its output.
std::string add_node(Graph& graph, std::string_view type, const std::vector<std::string>& inputs,
                     const Attributes& attributes = {});

/// A node of a built-in operator that takes an input, new weights and a new bias.
struct NewLayer {
    const char* name;      ///< For messages and for the parameters' names, such as "dense".
    std::string_view type; ///< The operator's.
    Shape weight_shape;
    Index fans;  ///< The fan-in plus the fan-out.
    Index units; ///< The length of the bias.
};

/// The weights are uniform within sqrt(6 / fans) of zero, and the bias is zeros. If the layer does not fit `x`, the
/// graph is left as it was.
std::string add_layer(Graph& graph, const NewLayer& layer, const std::string& x, const Attributes& attributes = {});

/// Adds a MaxPool or an AveragePool with square windows, which do not overlap unless `attributes` has strides.
std::string add_pooling(Graph& graph, std::string_view type, const std::string& x, Index size, Attributes attributes);

} // namespace tensorloader::nn::detail

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/nn/built_in.ipp>
#endif
