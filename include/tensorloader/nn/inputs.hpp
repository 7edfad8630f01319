// Matches a graph's inputs with a loader's fields.
#pragma once

#include <tensorloader/nn/graph_data.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace tensorloader::nn::detail {

/// The field's index in the schema. Throws if it is missing, or variable.
inline std::size_t needed_field(const Schema& schema, const std::string& name) {
    const Index field = find_field(schema, name);
    if (field < 0) fail({"the model needs the field \"", name, "\", but the batch has ", list_names(schema), "."});
    tensorloader::detail::require_fixed(schema[field], "the model");
    return field;
}

/// Whether a shape has the numbers that the input was declared with.
inline bool fits(const Value& input, const Shape& shape) {
    return std::equal(
        input.type.shape.begin(), input.type.shape.end(), shape.begin(), shape.end(),
        [](const Extent& declared, Index given) { return !declared.is_number() || declared.number() == given; });
}

/// Reports an input that does not fit, in the name of the first node that reads it.
[[noreturn]] inline void fail_input(const GraphData& graph, const Value& input, const std::string& given) {
    std::string reader = "the model";
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node)
        if (std::count(node->inputs.begin(), node->inputs.end(), graph.find(input.name)) > 0)
            reader = graph.title(*node);
    fail({reader, " needs \"", input.name, "\" f32 ", to_string(input.type.shape), ", but ", given});
}

/// The shape that `rows` of a field have as an input. A field of one element serves for a scalar.
inline Shape input_shape(const GraphData& graph, const Value& input, const Field& field, Index rows) {
    const bool scalar = input.type.shape.size() == 1 && field.shape.elements() == 1;
    const Shape shape = scalar ? Shape{rows} : with_first_axis(rows, field.shape);
    if (field.dtype == DType::f32 && fits(input, shape)) return shape;

    SymbolicShape given = batch_of(field.shape);
    const bool fixed_rows = !input.type.shape.empty() && input.type.shape[0].is_number();
    if (fixed_rows) given[0] = rows;
    const char* ending = fixed_rows ? ", or use that batch size with Tail::drop." : ".";
    fail_input(graph, input,
               join({"the batch has ", to_string(field.dtype), " ", to_string(given),
                     ". Add a scale, cast or reshape step", ending}));
}

/// Throws unless batches of this schema fit the inputs, and then every node.
inline void check_against(const GraphData& graph, const Schema& schema) {
    std::vector<SymbolicShape> shapes;
    for (const Value& input : graph.values) {
        if (input.kind != Value::Kind::input) continue;
        const Extent rows = input.type.shape.empty() ? 1 : input.type.shape[0];
        const Field& field = schema[needed_field(schema, input.name)];
        shapes.push_back(symbolic(input_shape(graph, input, field, rows.is_number() ? rows.number() : 1)));
        shapes.back()[0] = rows;
    }
    graph.infer_all(shapes);
}

} // namespace tensorloader::nn::detail
