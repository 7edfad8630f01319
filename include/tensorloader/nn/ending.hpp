// Finds out whether a net ends in the function that a cross-entropy would apply itself.
#pragma once

#include <tensorloader/nn/definition.hpp>
#include <tensorloader/nn/graph_data.hpp>
#include <tensorloader/nn/loss.hpp>

#include <algorithm>
#include <span>
#include <string>

namespace tensorloader::nn::detail {

/// The last node that changes the values on their way to the graph's output.
struct Ending {
    enum class Kind { other, softmax, log_softmax, sigmoid };

    Kind kind = Kind::other;
    std::size_t logits = 0; ///< The id of that node's input, unless the kind is `other`.

    /// A LogSoftmax is left out, because the softmax of its outputs is that of its inputs: they serve as logits.
    bool gives_probabilities() const { return kind == Kind::softmax || kind == Kind::sigmoid; }

    /// Whether the loss starts with this same function.
    bool is_part_of(LossKind loss) const {
        if (loss == LossKind::binary_cross_entropy) return kind == Kind::sigmoid;
        return loss == LossKind::softmax_cross_entropy && (kind == Kind::softmax || kind == Kind::log_softmax);
    }
};

/// Whether each line of a Softmax or a LogSoftmax is one whole row of the graph's output.
inline bool normalises_rows(const GraphData& graph, const Node& node) {
    const std::span<const Extent> shape = graph.values[node.inputs[0]].type.shape;
    const std::size_t axis = axis_in(AttributeReader(node.attributes).attr_int("axis", -1), shape.size());
    const SymbolicShape& output = graph.values[graph.result()].type.shape;
    return output.size() == 2 && output[1] == shape[axis] && product(shape.subspan(axis + 1)) == 1;
}

inline Ending ending_of(const GraphData& graph) {
    std::size_t value = graph.result();
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        if (std::count(node->outputs.begin(), node->outputs.end(), value) == 0) continue;
        if (node->op->from_user) break;
        const std::string& type = node->op->type;
        value = node->inputs[0];
        // A loss overwrites the gradient of the logits, which a parameter may have to keep.
        if (graph.values[value].kind == Value::Kind::parameter) break;
        if (type == "Sigmoid") return {Ending::Kind::sigmoid, value};
        if (type == "Softmax" && normalises_rows(graph, *node)) return {Ending::Kind::softmax, value};
        if (type == "LogSoftmax" && normalises_rows(graph, *node)) return {Ending::Kind::log_softmax, value};
        const bool only_copies = type == "Identity" || type == "Flatten" || type == "Reshape";
        if (!only_copies) break;
    }
    return {};
}

} // namespace tensorloader::nn::detail
