// A NodeProto: one node as a file has it.
#pragma once

#include <tensorloader/nn/attributes.hpp>
#include <tensorloader/onnx/wire.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::onnx::detail {

/// ONNX's own domain has two spellings, and this gives the empty one.
inline std::string domain_of(std::string_view message, int field) {
    const std::string domain = text_of(message, field);
    return domain == "ai.onnx" ? "" : domain;
}

/// A node's inputs or outputs. Optional ones that are left out have empty names, and are dropped from the end.
inline std::vector<std::string> names_of(std::string_view node, int field) {
    std::vector<std::string> names = list_of<std::string>(node, field);
    while (!names.empty() && names.back().empty()) names.pop_back();
    return names;
}

/// The translator rewrites a copy of it until it has the form that the graph takes.
struct FileNode {
    explicit FileNode(std::string_view message)
        : type(text_of(message, node_field::type)), domain(domain_of(message, node_field::domain)),
          inputs(names_of(message, node_field::input)), outputs(names_of(message, node_field::output)) {
        for (const std::string_view attribute : list_of<std::string_view>(message, node_field::attribute))
            read_attribute(attribute);
    }

    AttributeReader settings() const { return AttributeReader(attributes); }
    void drop(std::string_view name) {
        std::erase_if(attributes, [&](const nn::Attribute& attribute) { return attribute.name == name; });
    }
    /// Throws if that input is left out.
    const std::string& input(std::size_t index) const {
        if (index >= inputs.size() || inputs[index].empty()) fail({"it lacks input ", index, "."});
        return inputs[index];
    }

    std::string type;
    std::string domain;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    nn::Attributes attributes;
    std::optional<std::string_view> tensor; ///< A Constant's value.
    std::string unreadable;                 ///< The quoted name of an attribute of a kind that no operator here takes.

private:
    void read_attribute(std::string_view message) {
        namespace field = attribute_field;
        std::string name = text_of(message, field::name);
        const Index kind = integer_of(message, field::kind).value_or(0);
        if (kind == attribute_kind::tensor && type == "Constant" && name == "value") {
            tensor = part_of(message, field::tensor);
            return;
        }
        const std::vector<float> one_float = list_of<float>(message, field::one_float);
        switch (kind) {
        case attribute_kind::one_float:
            attributes.emplace_back(name, one_float.empty() ? 0.F : one_float.back());
            break;
        case attribute_kind::one_int:
            attributes.emplace_back(name, integer_of(message, field::one_int).value_or(0));
            break;
        case attribute_kind::one_string: attributes.emplace_back(name, text_of(message, field::one_string)); break;
        case attribute_kind::floats: attributes.emplace_back(name, list_of<float>(message, field::floats)); break;
        case attribute_kind::ints: attributes.emplace_back(name, list_of<Index>(message, field::ints)); break;
        case attribute_kind::strings:
            attributes.emplace_back(name, list_of<std::string>(message, field::strings));
            break;
        default: unreadable = "\"" + name + "\"";
        }
    }
};

} // namespace tensorloader::onnx::detail
