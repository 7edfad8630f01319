// Writes a graph as an ONNX model.
#pragma once

#include <tensorloader/io/replace_file.hpp>
#include <tensorloader/nn/graph.hpp>
#include <tensorloader/onnx/wire.hpp>

#include <protozero/pbf_writer.hpp>

#include <set>

namespace tensorloader::onnx {
namespace detail {

using Writer = protozero::pbf_writer;

// Messages are built as strings, because protozero's nested writers leave out those that are empty, such as a scalar's
// shape.
template <std::invocable<Writer&> Fill> std::string message(Fill fill) {
    std::string bytes;
    Writer out(bytes);
    fill(out);
    return bytes;
}

template <OneOf<float, Index> T>
std::string tensor_message(const std::string& name, const Shape& shape, std::span<const T> values) {
    return message([&](Writer& out) {
        for (const Index extent : shape) out.add_int64(tensor_field::dims, extent);
        out.add_int32(tensor_field::type, std::same_as<T, float> ? element_type::f32 : element_type::i64);
        out.add_string(tensor_field::name, name);
        out.add_bytes(tensor_field::raw, values.empty() ? "" : reinterpret_cast<const char*>(values.data()),
                      values.size_bytes());
    });
}

inline std::string value_message(const Value& value) {
    const std::string shape = message([&](Writer& dims) {
        for (const nn::Extent& extent : value.type.shape)
            dims.add_message(shape_field::dim, message([&](Writer& dim) {
                                 if (extent.is_number())
                                     dim.add_int64(dim_field::number, extent.number());
                                 else if (to_string(extent).find('?') == std::string::npos)
                                     dim.add_string(dim_field::symbol, to_string(extent));
                             }));
    });
    const std::string tensor = message([&](Writer& out) {
        out.add_int32(tensor_type_field::element, element_type::f32);
        out.add_message(tensor_type_field::shape, shape);
    });
    return message([&](Writer& out) {
        out.add_string(value_field::name, value.name);
        out.add_message(value_field::type,
                        message([&](Writer& type) { type.add_message(type_field::tensor, tensor); }));
    });
}

inline std::string attribute_message(const nn::Attribute& attribute) {
    return message([&](Writer& out) {
        namespace field = attribute_field;
        namespace kind = attribute_kind;
        const nn::Attribute::Value& value = attribute.value;
        out.add_string(field::name, attribute.name);
        if (const auto* one = std::get_if<0>(&value)) out.add_int64(field::one_int, *one);
        if (const auto* list = std::get_if<1>(&value))
            for (const Index one : *list) out.add_int64(field::ints, one);
        if (const auto* one = std::get_if<2>(&value)) out.add_float(field::one_float, *one);
        if (const auto* list = std::get_if<3>(&value))
            for (const float one : *list) out.add_float(field::floats, one);
        if (const auto* one = std::get_if<4>(&value)) out.add_string(field::one_string, *one);
        if (const auto* list = std::get_if<5>(&value))
            for (const std::string& one : *list) out.add_string(field::strings, one);
        constexpr int kinds[] = {kind::one_int, kind::ints,       kind::one_float,
                                 kind::floats,  kind::one_string, kind::strings};
        out.add_int32(field::kind, kinds[value.index()]);
    });
}

class GraphWriter {
public:
    GraphWriter(const GraphData& graph, Writer& out) : graph_(graph), out_(out) {}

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
        return tensor_message<float>(value.name, numbers(value.type.shape), value.values);
    }

    /// A float that was given as an int must be a float in the file.
    static nn::Attribute typed(const Node& node, const nn::Attribute& attribute) {
        const std::string& name = attribute.name;
        if (node.op->from_user || (name != "alpha" && name != "beta" && name != "epsilon" && name != "momentum"))
            return attribute;
        return {name, AttributeReader(node.attributes).attr_float(name)};
    }

    void write_constant(const std::string& name, const std::string& tensor) {
        out_.add_message(graph_field::node, message([&](Writer& out) {
                             out.add_string(node_field::output, name);
                             out.add_string(node_field::type, "Constant");
                             out.add_message(node_field::attribute, message([&](Writer& attribute) {
                                                 attribute.add_string(attribute_field::name, "value");
                                                 attribute.add_message(attribute_field::tensor, tensor);
                                                 attribute.add_int32(attribute_field::kind, attribute_kind::tensor);
                                             }));
                         }));
    }

    void write_node(const Node& node) {
        const std::string& name = graph_.values[node.outputs[0]].name;
        // ONNX has these two settings as inputs.
        const std::string moved = node.op->from_user           ? ""
                                  : node.op->type == "Reshape" ? "shape"
                                  : node.op->type == "Dropout" ? "ratio"
                                                               : "";
        std::string extra = name + "." + moved;
        while (graph_.numbers.contains(extra)) extra += '_';
        const AttributeReader settings(node.attributes);
        if (moved == "shape")
            write_constant(extra, tensor_message(extra, {settings.attr_ints(moved).size()}, settings.attr_ints(moved)));
        if (moved == "ratio")
            write_constant(extra, tensor_message<float>(extra, {}, std::array{settings.attr_float(moved, 0.5F)}));

        out_.add_message(graph_field::node, message([&](Writer& out) {
                             for (const std::size_t input : node.inputs)
                                 out.add_string(node_field::input, graph_.values[input].name);
                             if (!moved.empty()) out.add_string(node_field::input, extra);
                             for (const std::size_t output : node.outputs)
                                 out.add_string(node_field::output, graph_.values[output].name);
                             out.add_string(node_field::name, name);
                             out.add_string(node_field::type, node.op->type);
                             for (const nn::Attribute& attribute : node.attributes)
                                 if (attribute.name != moved)
                                     out.add_message(node_field::attribute, attribute_message(typed(node, attribute)));
                             if (!node.op->domain.empty()) out.add_string(node_field::domain, node.op->domain);
                         }));
    }

    const GraphData& graph_;
    Writer& out_;
};

inline std::string model_message(const GraphData& graph) {
    std::size_t bytes = 0;
    for (const Value& value : graph.values) bytes += value.values.size() * sizeof(float);
    if (bytes > max_file_bytes - max_file_bytes / 64)
        fail({"the graph's ", bytes, " bytes of values do not fit ONNX's limit of 2 GiB."});
    // The oldest opset that has every attribute in use, so that older runtimes can read the file.
    bool dilated_average = false;
    std::set<std::string> domains{""};
    for (const Node& node : graph.nodes) {
        dilated_average = dilated_average ||
                          (node.op->type == "AveragePool" && AttributeReader(node.attributes).has_attr("dilations"));
        domains.insert(node.op->domain);
    }
    const Index needed = dilated_average ? 19 : 15, version = graph.opset != 0 ? graph.opset : needed;
    if (version < needed)
        refuse({"a registered operator has the meaning of opset ", version, ", and the graph needs opset ", needed,
                " or later."});
    return message([&](Writer& out) {
        out.add_int64(model_field::ir_version, version < 19   ? 8
                                               : version < 21 ? 9
                                               : version < 23 ? 10
                                                              : std::min<Index>(version - 12, 13));
        out.add_string(model_field::producer, std::string(producer));
        out.add_message(model_field::graph, message([&](Writer& inner) { GraphWriter(graph, inner).write(); }));
        for (const std::string& domain : domains)
            out.add_message(model_field::opset, message([&](Writer& opset) {
                                opset.add_string(opset_field::domain, domain);
                                opset.add_int64(opset_field::version, domain.empty() ? version : 1);
                            }));
    });
}

} // namespace detail

/// Replaces the file in one step. For a trained model, give `model.graph()`.
inline void save(const nn::Graph& graph, const std::filesystem::path& path) {
    replace_file(path, detail::model_message(detail_graph(graph)));
}

} // namespace tensorloader::onnx
