// Whether a model for one row gives each row of a larger batch the result that it would have alone.
#pragma once

#include <tensorloader/nn/definition.hpp>
#include <tensorloader/nn/graph_data.hpp>
#include <tensorloader/onnx/common.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::onnx::detail {

inline bool is_arithmetic(std::string_view type) {
    return type == "Add" || type == "Sub" || type == "Mul" || type == "Div";
}

/// Whether N is the first extent, and is in no other.
inline bool has_rows_first(const nn::SymbolicShape& shape) {
    const auto has_n = [](const nn::Extent& extent) { return extent / "N" != nn::Extent::unknown(); };
    return !shape.empty() && shape[0] == "N" && std::none_of(shape.begin() + 1, shape.end(), has_n);
}

/// Whether the first axis of this input becomes the first axis of the output, with nothing summed along it.
inline bool passes_rows_on(const GraphData& graph, const Node& node, std::size_t input) {
    if (node.op->from_user) return true; // Only its shape rule can tell.
    const std::string& type = node.op->type;
    const AttributeReader settings(node.attributes);
    const auto rank_of = [&](std::size_t id) { return graph.values[id].type.shape.size(); };
    const std::size_t rank = rank_of(node.inputs[input]);
    // A broadcast lines shapes up from their ends, so it moves the first axis of the shorter one.
    const bool is_longest =
        std::all_of(node.inputs.begin(), node.inputs.end(), [&](std::size_t id) { return rank_of(id) <= rank; });

    if (is_arithmetic(type)) return is_longest;
    // A product sums along the last axis of its left input, and the one before the last of its right input.
    if (type == "MatMul") return is_longest && rank > input + 1;
    if (type == "Gemm") return input == 0 ? settings.attr_int("transA", 0) == 0 : input == 2 && is_longest;
    if (type.ends_with("Softmax")) return axis_in(settings.attr_int("axis", -1), rank) != 0;
    return input == 0; // The other operators' further inputs are weights, which all rows share.
}

/// Whether each value that depends on an input has the rows as its first axis, and no node mixes them.
inline bool keeps_rows(const GraphData& graph) {
    std::vector<bool> has_rows;
    for (const Value& value : graph.values) has_rows.push_back(value.kind == Value::Kind::input);
    for (const Node& node : graph.nodes)
        for (std::size_t input = 0; input < node.inputs.size(); ++input) {
            if (!has_rows[node.inputs[input]]) continue;
            if (!passes_rows_on(graph, node, input)) return false;
            for (const std::size_t output : node.outputs) {
                if (!has_rows_first(graph.values[output].type.shape)) return false;
                has_rows[output] = true;
            }
        }
    return true;
}

} // namespace tensorloader::onnx::detail
