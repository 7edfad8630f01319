// The parts of a ModelProto, as views of its bytes.
#pragma once

#include <tensorloader/nn/extent.hpp>
#include <tensorloader/onnx/file_node.hpp>

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tensorloader::onnx::detail {

inline constexpr Index newest_opset = 29;

inline nn::Extent declared_extent(std::string_view dim) {
    const Index number = integer_of(dim, dim_field::number).value_or(-1);
    const std::string symbol = text_of(dim, dim_field::symbol);
    if (number >= 0) return number;
    return symbol.empty() ? nn::Extent::unknown() : nn::Extent(symbol);
}

/// The shape of an f32 input, from its ValueInfoProto.
inline nn::SymbolicShape declared_shape(std::string_view value) {
    const auto tensor = part_of(part_of(value, value_field::type).value_or(""), type_field::tensor);
    if (!tensor) refuse({"only tensors are supported."});
    const Index type = integer_of(*tensor, tensor_type_field::element).value_or(0);
    if (type != element_type::f32) refuse({"the type ", type_name(type), " is not supported."});
    const auto dims = part_of(*tensor, tensor_type_field::shape);
    if (!dims) refuse({"it has no rank. Export the model with shapes."});
    nn::SymbolicShape shape;
    for (const std::string_view dim : list_of<std::string_view>(*dims, shape_field::dim))
        shape.push_back(declared_extent(dim));
    return shape;
}

/// Where a file's value comes from.
struct ValueOrigin {
    enum class Kind { input, initializer, node };

    Kind kind;
    std::string_view message{}; ///< An input's ValueInfoProto, or an initializer's TensorProto.
    std::size_t node = 0;       ///< The index of the node that makes the value.
};

/// The file's bytes must outlive it.
struct ModelFile {
    explicit ModelFile(std::string_view bytes)
        : is_ours(text_of(bytes, model_field::producer) == producer),
          is_from_pytorch(text_of(bytes, model_field::producer) == "pytorch") {
        const auto graph = part_of(bytes, model_field::graph);
        const auto opsets = list_of<std::string_view>(bytes, model_field::opset);
        if (!graph || opsets.empty())
            fail({"it has no ", graph ? "opset" : "graph", ": it is cut short, or not an ONNX model."});
        for (const std::string_view entry : opsets)
            if (domain_of(entry, opset_field::domain).empty())
                opset = integer_of(entry, opset_field::version).value_or(0);
        if (opset > newest_opset)
            refuse({"opset ", opset, " is not supported. Export the model for ", newest_opset, " or below."});
        if (part_of(*graph, graph_field::sparse)) refuse({"sparse initializers are not supported."});
        read_graph(*graph);
    }

    const ValueOrigin& origin_of(const std::string& name) const {
        const auto found = origins.find(name);
        if (found == origins.end()) fail({"nothing makes the value \"", name, "\"."});
        return found->second;
    }

    bool is_ours; ///< Whether this library wrote the file.
    bool is_from_pytorch;
    Index opset = 0; ///< That of ONNX's own domain, or 0 if the file names none.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::vector<std::string> initializers;
    std::vector<FileNode> nodes;
    std::unordered_map<std::string, ValueOrigin> origins; ///< Of every value, by name.

private:
    void read_graph(std::string_view graph) {
        for (const std::string_view tensor : list_of<std::string_view>(graph, graph_field::initializer)) {
            initializers.push_back(text_of(tensor, tensor_field::name));
            define(initializers.back(), {.kind = ValueOrigin::Kind::initializer, .message = tensor});
        }
        for (const std::string_view input : list_of<std::string_view>(graph, graph_field::input)) {
            const std::string name = text_of(input, value_field::name);
            // Up to IR version 3, every initializer is listed as an input too.
            if (origins.contains(name) && origins[name].kind == ValueOrigin::Kind::initializer) continue;
            define(name, {.kind = ValueOrigin::Kind::input, .message = input});
            inputs.push_back(name);
        }
        for (const std::string_view node : list_of<std::string_view>(graph, graph_field::node)) {
            nodes.emplace_back(node);
            for (const std::string& name : nodes.back().outputs)
                if (!name.empty()) define(name, {.kind = ValueOrigin::Kind::node, .node = nodes.size() - 1});
        }
        for (const std::string_view output : list_of<std::string_view>(graph, graph_field::output))
            outputs.push_back(text_of(output, value_field::name));
    }

    void define(const std::string& name, const ValueOrigin& origin) {
        if (!origins.emplace(name, origin).second) fail({"two values are named \"", name, "\"."});
    }
};

} // namespace tensorloader::onnx::detail
