// A net as plain data: named values, and the nodes that make some from others.
#pragma once

#include <tensorloader/core/text.hpp>
#include <tensorloader/nn/definition.hpp>

#include <unordered_map>

namespace tensorloader::nn::detail {

struct Value {
    enum class Kind { input, parameter, constant, computed };

    Kind kind;
    std::string name;
    Type type{};
    std::vector<float> values{};
};

/// It is known by the name of its first output.
struct Node {
    SharedDefinition op;
    Attributes attributes;
    std::vector<std::size_t> inputs, outputs;
};

/// Each node comes after those that it reads.
struct GraphData {
    std::uint64_t seed = 0;
    std::vector<Value> values{};
    std::vector<Node> nodes{};
    std::unordered_map<std::string, std::size_t> numbers{};
    std::optional<std::size_t> output{};
    std::vector<SharedDefinition> registered{};
    Index opset = 0; ///< That of the file, if a registered operator stood in for one of ONNX's when it was loaded.

    std::size_t find(const std::string& name) const {
        const auto found = numbers.find(name);
        if (found == numbers.end())
            fail({"the graph has no value \"", name, "\". Use the names that its functions return."});
        return found->second;
    }

    std::size_t find_parameter(const std::string& name) const {
        const std::size_t number = find(name);
        if (values[number].kind != Value::Kind::parameter) fail({"the value \"", name, "\" is not a parameter."});
        return number;
    }

    std::size_t result() const {
        if (!output) fail({"the graph has no output. Call graph.output(value) first."});
        return *output;
    }

    std::vector<std::string> names_of(Value::Kind kind) const {
        std::vector<std::string> names;
        for (const Value& value : values)
            if (value.kind == kind) names.push_back(value.name);
        return names;
    }

    void check_new(const std::string& name) const {
        if (name.empty()) fail({"a value of the graph has no name. Give it one."});
        if (numbers.contains(name)) fail({"the graph already has a value \"", name, "\". Choose another name."});
    }

    std::string add(Value value) {
        check_new(value.name);
        check_size(value.type.shape);
        for (std::size_t axis = 0; axis < value.type.shape.size(); ++axis)
            if (value.type.shape[axis] == Extent::unknown())
                value.type.shape[axis] = join({"?", values.size(), ".", axis});
        values.push_back(std::move(value));
        numbers.emplace(values.back().name, values.size() - 1);
        return values.back().name;
    }

    /// Such as "relu3".
    std::string fresh_name(std::string_view kind, std::size_t later = 0) const {
        std::string name = join({lower_case(kind), values.size() + later});
        while (numbers.contains(name) || numbers.contains(name + ".weight")) name += '_';
        return name;
    }

    /// Checks the node and adds it. Outputs that have no name get one.
    std::vector<std::string> apply(const SharedDefinition& op, const std::vector<std::string>& inputs,
                                   const Attributes& attributes = {}, std::vector<std::string> names = {}) {
        Node node{op, attributes, {}, {}};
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
        std::vector<Type> results = infer(node, names[0], types);
        for (std::size_t i = 0; i < names.size(); ++i) {
            node.outputs.push_back(values.size());
            add({Value::Kind::computed, names[i], std::move(results[i])});
        }
        nodes.push_back(std::move(node));
        return names;
    }

    /// `relu3 (Relu)`, for a node that is in the graph.
    std::string title(const Node& node) const { return join({values[node.outputs[0]].name, " (", node.op->type, ")"}); }

    /// `relu3 (Relu) on "x" [N, 5]`
    std::string describe(const Node& node, const std::string& name, std::span<const Type> inputs) const {
        std::string text = join({name, " (", node.op->type, ")"});
        for (std::size_t i = 0; i < inputs.size(); ++i)
            text += join({i == 0                  ? " on \""
                          : i + 1 < inputs.size() ? ", \""
                                                  : " and \"",
                          values[node.inputs[i]].name, "\" ", to_string(inputs[i].shape)});
        return text;
    }

    std::vector<Type> infer(const Node& node, const std::string& name, std::span<const Type> inputs) const try {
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
        fail_within({describe(node, name, inputs)});
    }

    /// The type of every value, given the shape of each input, in order.
    std::vector<Type> infer_all(std::span<const SymbolicShape> inputs) const {
        std::vector<Type> types, given;
        for (const Value& value : values) {
            types.push_back(value.type);
            if (value.kind != Value::Kind::input) continue;
            check_size(inputs.front());
            types.back().shape = inputs.front();
            inputs = inputs.subspan(1);
        }
        for (const Node& node : nodes) {
            given.clear();
            for (const std::size_t input : node.inputs) given.push_back(types[input]);
            std::vector<Type> results = infer(node, values[node.outputs[0]].name, given);
            for (std::size_t i = 0; i < results.size(); ++i) types[node.outputs[i]] = std::move(results[i]);
        }
        return types;
    }

private:
    static void check_use(const Node& node, std::span<const Type> inputs) {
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
};

} // namespace tensorloader::nn::detail
