// Defines the entry points of graph_data.hpp.
#pragma once

#include <tensorloader/core/text.hpp>
#include <tensorloader/nn/definition.hpp>
#include <tensorloader/nn/graph_data.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tensorloader::nn::detail {

/// Throws unless a built-in operator takes these inputs and the node's attributes.
inline void check_use(const Node& node, std::span<const Type> inputs) {
    const Definition& op = *node.op;
    if (inputs.size() < op.min_inputs || inputs.size() > op.max_inputs)
        fail({"it takes from ", op.min_inputs, " to ", op.max_inputs, " inputs, not ", inputs.size(), "."});
    for (const Type& input : inputs)
        if (input.dtype != DType::f32) refuse({"the type ", to_string(input.dtype), " is not supported. Use f32."});
    std::vector<bool> seen(op.attributes.size());
    for (const Attribute& attribute : node.attributes) {
        const std::size_t known =
            std::find(op.attributes.begin(), op.attributes.end(), attribute.name) - op.attributes.begin();
        if (known == seen.size()) refuse({"the attribute \"", attribute.name, "\" is not supported."});
        if (seen[known]) fail({"the attribute \"", attribute.name, "\" is given twice."});
        seen[known] = true;
    }
}

/// For example, `add3 (Add) on "x" [N, 5] and "y" [5]`. The node need not be in the graph yet.
inline std::string describe_node(const GraphData& graph, const Node& node, const std::string& name,
                                 std::span<const Type> inputs) {
    std::string text = join({name, " (", node.op->type, ")"});
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const char* separator = i + 1 < inputs.size() ? ", " : " and ";
        if (i == 0) separator = " on ";
        text += join({separator, "\"", graph.values[node.inputs[i]].name, "\" ", to_string(inputs[i].shape)});
    }
    return text;
}

/// Runs the node's shape rule, and names the node in every error.
inline std::vector<Type> infer_node(const GraphData& graph, const Node& node, const std::string& name,
                                    std::span<const Type> inputs) try {
    if (!node.op->from_user) check_use(node, inputs);
    std::vector<std::optional<Type>> outputs(node.op->outputs);
    node.op->infer(ShapeInferContext(node.attributes, inputs, outputs));
    std::vector<Type> types;
    for (std::optional<Type>& type : outputs) {
        if (!type) fail({"the shape rule did not set output ", types.size(), "."});
        types.push_back(std::move(*type));
    }
    return types;
} catch (...) {
    fail_within({describe_node(graph, node, name, inputs)});
}

TENSORLOADER_ENTRY std::size_t GraphData::find(const std::string& name) const {
    const auto found = ids.find(name);
    if (found == ids.end()) fail({"the graph has no value \"", name, "\". Use the names that its functions return."});
    return found->second;
}

TENSORLOADER_ENTRY std::size_t GraphData::find_parameter(const std::string& name) const {
    const std::size_t id = find(name);
    if (values[id].kind != Value::Kind::parameter) fail({"the value \"", name, "\" is not a parameter."});
    return id;
}

TENSORLOADER_ENTRY std::size_t GraphData::result() const {
    if (!output) fail({"the graph has no output. Call graph.output(value) first."});
    return *output;
}

TENSORLOADER_ENTRY std::vector<std::string> GraphData::names_of(Value::Kind kind) const {
    std::vector<std::string> names;
    for (const Value& value : values)
        if (value.kind == kind) names.push_back(value.name);
    return names;
}

TENSORLOADER_ENTRY void GraphData::check_new(const std::string& name) const {
    if (name.empty()) fail({"a value of the graph has no name. Give it one."});
    if (ids.contains(name)) fail({"the graph already has a value \"", name, "\". Choose another name."});
}

TENSORLOADER_ENTRY std::string GraphData::fresh_name(std::string_view kind, std::size_t later) const {
    std::string name = join({lower_case(kind), values.size() + later});
    while (ids.contains(name) || ids.contains(name + ".weight")) name += '_';
    return name;
}

TENSORLOADER_ENTRY std::string GraphData::add(Value value) try {
    check_new(value.name);
    check_size(value.type.shape);
    // Each unknown extent becomes a symbol of its own, so that two of them are not taken to be equal.
    for (std::size_t axis = 0; axis < value.type.shape.size(); ++axis)
        if (value.type.shape[axis] == Extent::unknown()) value.type.shape[axis] = join({"?", values.size(), ".", axis});
    values.push_back(std::move(value));
    ids.emplace(values.back().name, values.size() - 1);
    return values.back().name;
} catch (...) {
    rethrow_as_error("Graph");
}

TENSORLOADER_ENTRY std::vector<std::string> GraphData::apply(const SharedDefinition& op,
                                                             const std::vector<std::string>& inputs,
                                                             const Attributes& attributes,
                                                             std::vector<std::string> names) try {
    Node node{.op = op, .attributes = attributes};
    std::vector<Type> types;
    for (const std::string& input : inputs) {
        node.inputs.push_back(find(input));
        types.push_back(values[node.inputs.back()].type);
    }
    names.resize(op->outputs);
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (names[i].empty()) names[i] = fresh_name(op->type, i);
        check_new(names[i]);
    }
    std::vector<Type> results = infer_node(*this, node, names[0], types);
    for (std::size_t i = 0; i < names.size(); ++i) {
        node.outputs.push_back(values.size());
        add({.kind = Value::Kind::computed, .name = names[i], .type = std::move(results[i])});
    }
    nodes.push_back(std::move(node));
    return names;
} catch (...) {
    rethrow_as_error("Graph");
}

TENSORLOADER_ENTRY std::string GraphData::title(const Node& node) const {
    return join({values[node.outputs[0]].name, " (", node.op->type, ")"});
}

TENSORLOADER_ENTRY std::vector<Type> GraphData::infer_all(std::span<const SymbolicShape> inputs) const {
    std::vector<Type> types;
    for (const Value& value : values) {
        types.push_back(value.type);
        if (value.kind != Value::Kind::input) continue;
        check_size(inputs.front());
        types.back().shape = inputs.front();
        inputs = inputs.subspan(1);
    }
    std::vector<Type> given;
    for (const Node& node : nodes) {
        given.clear();
        for (const std::size_t input : node.inputs) given.push_back(types[input]);
        std::vector<Type> results = infer_node(*this, node, values[node.outputs[0]].name, given);
        for (std::size_t i = 0; i < results.size(); ++i) types[node.outputs[i]] = std::move(results[i]);
    }
    return types;
}

} // namespace tensorloader::nn::detail
