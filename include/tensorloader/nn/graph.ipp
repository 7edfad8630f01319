// Defines the entry points of graph.hpp.
#pragma once

#include <tensorloader/nn/definition.hpp>
#include <tensorloader/nn/graph.hpp>
#include <tensorloader/nn/inputs.hpp>
#include <tensorloader/nn/summary.hpp>

#include <string>
#include <utility>
#include <vector>

namespace tensorloader::nn {

TENSORLOADER_ENTRY std::string Graph::input(const std::string& name, const Shape& shape) {
    return input_tensor(name, detail::batch_of(shape));
}

TENSORLOADER_ENTRY std::string Graph::input_tensor(const std::string& name, SymbolicShape shape) {
    return data_.add({.kind = Kind::input, .name = name, .type = {std::move(shape)}});
}

TENSORLOADER_ENTRY std::string Graph::parameter(const std::string& name, const Shape& shape,
                                                std::vector<float> values) {
    if (values.empty()) detail::fail({"the parameter \"", name, "\" has no values. Give it at least one."});
    return add_stored(Kind::parameter, name, shape, std::move(values));
}

TENSORLOADER_ENTRY std::string Graph::constant(const std::string& name, const Shape& shape, std::vector<float> values) {
    return add_stored(Kind::constant, name, shape, std::move(values));
}

TENSORLOADER_ENTRY void Graph::freeze(const std::string& parameter) {
    data_.values[data_.find_parameter(parameter)].kind = Kind::constant;
}

TENSORLOADER_ENTRY void Graph::output(const std::string& value) {
    const detail::Value& found = data_.values[data_.find(value)];
    if (found.kind != Kind::computed || found.type.dtype != DType::f32)
        detail::fail({"the output \"", value, "\" must be an operator's result, and f32."});
    data_.output = data_.find(value);
}

TENSORLOADER_ENTRY std::string Graph::output() const { return data_.values[data_.result()].name; }

TENSORLOADER_ENTRY void Graph::rename(const std::string& value, const std::string& name) {
    const std::size_t id = data_.find(value);
    if (name == value) return;
    data_.check_new(name);
    data_.ids.erase(value);
    data_.ids[name] = id;
    data_.values[id].name = name;
}

TENSORLOADER_ENTRY void Graph::register_operator(const Operator& op) {
    for (const detail::SharedDefinition& known : data_.registered)
        if (known->type == op.type) detail::fail({"the operator \"", op.type, "\" is registered already."});
    data_.registered.push_back(detail::define_for_user(op));
}

TENSORLOADER_ENTRY std::vector<std::string> Graph::inputs() const { return data_.names_of(Kind::input); }

TENSORLOADER_ENTRY std::vector<std::string> Graph::parameters() const { return data_.names_of(Kind::parameter); }

TENSORLOADER_ENTRY SymbolicShape Graph::shape(const std::string& value) const {
    return data_.values[data_.find(value)].type.shape;
}

TENSORLOADER_ENTRY void Graph::check(const Schema& schema) const try {
    detail::check_against(data_, schema);
} catch (...) {
    detail::rethrow_as_error("Graph::check");
}

TENSORLOADER_ENTRY std::string Graph::summary() const try { return detail::summarise(data_); } catch (...) {
    detail::rethrow_as_error("Graph::summary");
}

TENSORLOADER_ENTRY std::string Graph::add_stored(Kind kind, const std::string& name, const Shape& shape,
                                                 std::vector<float> values) {
    if (std::ssize(values) != shape.elements())
        detail::fail({"\"", name, "\" has the shape ", to_string(shape), " and ", values.size(),
                      " values. Give one an element."});
    return data_.add({.kind = kind, .name = name, .type = {detail::symbolic(shape)}, .values = std::move(values)});
}

TENSORLOADER_ENTRY std::size_t Graph::find_stored(const std::string& name) const {
    const std::size_t id = data_.find(name);
    return data_.values[id].kind == Kind::constant ? id : data_.find_parameter(name);
}

} // namespace tensorloader::nn
