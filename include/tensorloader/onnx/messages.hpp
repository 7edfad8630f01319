// Encodes a graph's tensors, values and attributes as ONNX's messages.
#pragma once

#include <tensorloader/nn/graph_data.hpp>
#include <tensorloader/onnx/wire.hpp>

#include <protozero/pbf_writer.hpp>

#include <concepts>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace tensorloader::onnx::detail {

using MessageWriter = protozero::pbf_writer;

/// The message whose fields `fill` writes. Messages are built as strings, because protozero's nested writers leave out
/// those that are empty, such as a scalar's shape.
template <std::invocable<MessageWriter&> Fill> std::string message(Fill fill) {
    std::string bytes;
    MessageWriter out(bytes);
    fill(out);
    return bytes;
}

template <OneOf<float, Index> T>
std::string tensor_message(const std::string& name, const Shape& shape, std::span<const T> values) {
    return message([&](MessageWriter& out) {
        for (const Index extent : shape) out.add_int64(tensor_field::dims, extent);
        out.add_int32(tensor_field::type, std::same_as<T, float> ? element_type::f32 : element_type::i64);
        out.add_string(tensor_field::name, name);
        out.add_bytes(tensor_field::raw, values.empty() ? "" : reinterpret_cast<const char*>(values.data()),
                      values.size_bytes());
    });
}

/// An unknown extent is written with neither a number nor a symbol.
inline std::string extent_message(const nn::Extent& extent) {
    return message([&](MessageWriter& out) {
        if (extent.is_number())
            out.add_int64(dim_field::number, extent.number());
        else if (to_string(extent).find('?') == std::string::npos)
            out.add_string(dim_field::symbol, to_string(extent));
    });
}

/// The name and the type of an input or an output.
inline std::string value_message(const Value& value) {
    const std::string shape = message([&](MessageWriter& out) {
        for (const nn::Extent& extent : value.type.shape) out.add_message(shape_field::dim, extent_message(extent));
    });
    const std::string tensor = message([&](MessageWriter& out) {
        out.add_int32(tensor_type_field::element, element_type::f32);
        out.add_message(tensor_type_field::shape, shape);
    });
    const std::string type = message([&](MessageWriter& out) { out.add_message(type_field::tensor, tensor); });
    return message([&](MessageWriter& out) {
        out.add_string(value_field::name, value.name);
        out.add_message(value_field::type, type);
    });
}

inline std::string attribute_message(const nn::Attribute& attribute) {
    return message([&](MessageWriter& out) {
        namespace field = attribute_field;
        namespace kind = attribute_kind;
        const nn::Attribute::Value& value = attribute.value;
        out.add_string(field::name, attribute.name);
        if (const auto* one = std::get_if<Index>(&value)) out.add_int64(field::one_int, *one);
        if (const auto* list = std::get_if<std::vector<Index>>(&value))
            for (const Index one : *list) out.add_int64(field::ints, one);
        if (const auto* one = std::get_if<float>(&value)) out.add_float(field::one_float, *one);
        if (const auto* list = std::get_if<std::vector<float>>(&value))
            for (const float one : *list) out.add_float(field::floats, one);
        if (const auto* one = std::get_if<std::string>(&value)) out.add_string(field::one_string, *one);
        if (const auto* list = std::get_if<std::vector<std::string>>(&value))
            for (const std::string& one : *list) out.add_string(field::strings, one);
        // These are in the order of the alternatives of Attribute::Value.
        constexpr int kinds[] = {kind::one_int, kind::ints,       kind::one_float,
                                 kind::floats,  kind::one_string, kind::strings};
        out.add_int32(field::kind, kinds[value.index()]);
    });
}

/// A Constant node, given its tensor's message.
inline std::string constant_message(const std::string& name, const std::string& tensor) {
    const std::string attribute = message([&](MessageWriter& out) {
        out.add_string(attribute_field::name, "value");
        out.add_message(attribute_field::tensor, tensor);
        out.add_int32(attribute_field::kind, attribute_kind::tensor);
    });
    return message([&](MessageWriter& out) {
        out.add_string(node_field::output, name);
        out.add_string(node_field::type, "Constant");
        out.add_message(node_field::attribute, attribute);
    });
}

} // namespace tensorloader::onnx::detail
