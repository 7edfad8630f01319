// Defines the entry point of save.hpp.
#pragma once

#include <tensorloader/io/replace_file.hpp>
#include <tensorloader/nn/definition.hpp>
#include <tensorloader/nn/definitions/dropout.hpp>
#include <tensorloader/nn/definitions/sliding.hpp>
#include <tensorloader/onnx/messages.hpp>
#include <tensorloader/onnx/save.hpp>

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <string>

namespace tensorloader::onnx {
namespace detail {

/// Writes the fields of a GraphProto.
class GraphWriter {
public:
    GraphWriter(const GraphData& graph, MessageWriter& out) : graph_(graph), out_(out) {}

    /// Parameters are initializers and constants are nodes, so a load tells them apart again.
    void write() {
        out_.add_string(graph_field::name, "net");
        for (const Value& value : graph_.values) {
            if (value.kind == Value::Kind::input) out_.add_message(graph_field::input, value_message(value));
            if (value.kind == Value::Kind::parameter) out_.add_message(graph_field::initializer, tensor_of(value));
            if (value.kind == Value::Kind::constant) write_constant(value.name, tensor_of(value));
        }
        for (const Node& node : graph_.nodes) write_node(node);
        out_.add_message(graph_field::output, value_message(graph_.values[graph_.result()]));
    }

private:
    static std::string tensor_of(const Value& value) {
        return tensor_message<float>(value.name, concrete(value.type.shape), value.values);
    }

    /// A float that was given as an int must be a float in the file.
    static nn::Attribute typed(const Node& node, const nn::Attribute& attribute) {
        const std::string& name = attribute.name;
        if (node.op->from_user || (name != "alpha" && name != "beta" && name != "epsilon" && name != "momentum"))
            return attribute;
        return {name, AttributeReader(node.attributes).attr_float(name)};
    }

    /// The attribute of the node that ONNX has as a second input, or an empty name.
    static std::string attribute_as_input(const Node& node) {
        if (node.op->from_user) return "";
        if (node.op->type == "Reshape") return "shape";
        if (node.op->type == "Dropout") return "ratio";
        return "";
    }

    void write_constant(const std::string& name, const std::string& tensor) {
        out_.add_message(graph_field::node, constant_message(name, tensor));
    }

    /// Writes that attribute as a Constant, and returns the Constant's name.
    std::string write_as_input(const Node& node, const std::string& attribute) {
        std::string name = graph_.values[node.outputs[0]].name + "." + attribute;
        while (graph_.ids.contains(name)) name += '_';
        const AttributeReader settings(node.attributes);
        if (attribute == "shape") {
            const std::span<const Index> target = settings.attr_ints(attribute);
            write_constant(name, tensor_message(name, {target.size()}, target));
        } else {
            const std::array ratio{settings.attr_float(attribute, default_dropout_ratio)};
            write_constant(name, tensor_message<float>(name, {}, ratio));
        }
        return name;
    }

    void write_node(const Node& node) {
        const std::string as_input = attribute_as_input(node);
        const std::string extra_input = as_input.empty() ? "" : write_as_input(node, as_input);
        const std::string bytes = message([&](MessageWriter& out) {
            for (const std::size_t input : node.inputs) out.add_string(node_field::input, graph_.values[input].name);
            if (!extra_input.empty()) out.add_string(node_field::input, extra_input);
            for (const std::size_t output : node.outputs)
                out.add_string(node_field::output, graph_.values[output].name);
            out.add_string(node_field::name, graph_.values[node.outputs[0]].name);
            out.add_string(node_field::type, node.op->type);
            for (const nn::Attribute& attribute : node.attributes)
                if (attribute.name != as_input)
                    out.add_message(node_field::attribute, attribute_message(typed(node, attribute)));
            if (!node.op->domain.empty()) out.add_string(node_field::domain, node.op->domain);
        });
        out_.add_message(graph_field::node, bytes);
    }

    const GraphData& graph_;
    MessageWriter& out_;
};

inline void check_fits_a_file(const GraphData& graph) {
    constexpr std::size_t room_for_nodes = max_file_bytes / 64;
    std::size_t bytes = 0;
    for (const Value& value : graph.values) bytes += value.values.size() * sizeof(float);
    if (bytes > max_file_bytes - room_for_nodes)
        fail({"the graph's ", bytes, " bytes of values do not fit ONNX's limit of 2 GiB."});
}

/// Whether a pool's ceil_mode may give it a last window that starts after the input. The net leaves that window out.
inline bool may_drop_a_window(const GraphData& graph, const Node& pool) {
    const AttributeReader settings(pool.attributes);
    if (settings.attr_int("ceil_mode", 0) == 0) return false;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const nn::Extent& extent = graph.values[pool.inputs[0]].type.shape[2 + axis];
        const std::optional<Index> in = extent.is_number() ? std::optional(extent.number()) : std::nullopt;
        const Slide slide = slide_along(settings, axis, in, settings.attr_ints("kernel_shape")[axis]);
        // With no window left out, the last one would reach the end of the padding.
        const Index reach = (slide.out - 1) * slide.stride + slide.span();
        if (in ? reach < slide.before + slide.in + slide.after : slide.after + slide.stride > slide.span()) return true;
    }
    return false;
}

/// The oldest opset that has every attribute and shape rule in use, so that older runtimes can read the file. A graph
/// in which a registered operator stands in for one of ONNX's keeps the opset that gave that operator its meaning.
inline Index opset_for(const GraphData& graph) {
    constexpr Index usual_opset = 15;
    constexpr Index opset_with_dilated_average = 19;
    constexpr Index opset_that_drops_windows = 22;
    Index needed = usual_opset;
    for (const Node& node : graph.nodes) {
        if (node.op->type == "AveragePool" && AttributeReader(node.attributes).has_attr("dilations"))
            needed = std::max(needed, opset_with_dilated_average);
        const bool is_pool = !node.op->from_user && (node.op->type == "AveragePool" || node.op->type == "MaxPool");
        if (is_pool && may_drop_a_window(graph, node)) needed = std::max(needed, opset_that_drops_windows);
    }
    if (graph.opset == 0) return needed;
    if (graph.opset < needed)
        refuse({"a registered operator has the meaning of opset ", graph.opset, ", and the graph needs opset ", needed,
                " or later."});
    return graph.opset;
}

/// The version of the file format that goes with an opset.
inline Index ir_version_for(Index opset) {
    if (opset < 19) return 8;
    if (opset < 21) return 9;
    if (opset < 23) return 10;
    if (opset == 23) return 11;
    if (opset == 24) return 12;
    return 13;
}

inline std::string opset_message(const std::string& domain, Index version) {
    return message([&](MessageWriter& out) {
        out.add_string(opset_field::domain, domain);
        out.add_int64(opset_field::version, version);
    });
}

inline std::string model_message(const GraphData& graph) {
    check_fits_a_file(graph);
    const Index opset = opset_for(graph);
    std::set<std::string> domains{""};
    for (const Node& node : graph.nodes) domains.insert(node.op->domain);
    return message([&](MessageWriter& out) {
        out.add_int64(model_field::ir_version, ir_version_for(opset));
        out.add_string(model_field::producer, std::string(producer));
        out.add_message(model_field::graph, message([&](MessageWriter& inner) { GraphWriter(graph, inner).write(); }));
        for (const std::string& domain : domains)
            out.add_message(model_field::opset, opset_message(domain, domain.empty() ? opset : 1));
    });
}

} // namespace detail

TENSORLOADER_ENTRY void save(const nn::Graph& graph, const std::filesystem::path& path) try {
    replace_file(path, detail::model_message(detail_graph(graph)));
} catch (...) {
    detail::rethrow_as_error("onnx::save");
}

} // namespace tensorloader::onnx
