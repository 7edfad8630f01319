// The one representation of a net, for training, inference and ONNX.
#pragma once

#include <tensorloader/nn/feed.hpp>
#include <tensorloader/nn/operator.hpp>
#include <tensorloader/nn/summary.hpp>

namespace tensorloader::nn {

/// Values are known by name. The functions in `nn/ops/` each add an operator, check its shapes and return the name of
/// its result.
class Graph {
public:
    /// `seed` decides the first values of the parameters that layers add, and what dropout drops.
    explicit Graph(std::uint64_t seed = 0) : data_{seed} {}

    /// The f32 field `name` of a batch. `shape` is one sample's, and the symbol N stands before it.
    std::string input(const std::string& name, const Shape& shape) {
        return input_tensor(name, detail::batch_of(shape));
    }

    /// The same with the whole shape, such as {"N", 3, "H", "W"}.
    std::string input_tensor(const std::string& name, SymbolicShape shape) {
        return data_.add({Kind::input, name, {std::move(shape)}});
    }

    /// A tensor that training changes.
    std::string parameter(const std::string& name, const Shape& shape, std::vector<float> values) {
        if (values.empty()) detail::fail({"the parameter \"", name, "\" has no values. Give it at least one."});
        return stored(Kind::parameter, name, shape, std::move(values));
    }

    /// A tensor that training leaves alone: ONNX's Constant.
    std::string constant(const std::string& name, const Shape& shape, std::vector<float> values) {
        return stored(Kind::constant, name, shape, std::move(values));
    }

    /// Makes a parameter a constant.
    void freeze(const std::string& parameter) { data_.values[data_.find_parameter(parameter)].kind = Kind::constant; }

    /// Makes a computed value the graph's result.
    void output(const std::string& value) {
        const detail::Value& found = data_.values[data_.find(value)];
        if (found.kind != Kind::computed || found.type.dtype != DType::f32)
            detail::fail({"the output \"", value, "\" must be an operator's result, and f32."});
        data_.output = data_.find(value);
    }
    std::string output() const { return data_.values[data_.result()].name; }

    /// For example, to give a loaded model's input the name of a field.
    void rename(const std::string& value, const std::string& name) {
        const std::size_t number = data_.find(value);
        if (name == value) return;
        data_.check_new(name);
        data_.numbers.erase(value), data_.numbers[name] = number;
        data_.values[number].name = name;
    }

    /// Lets `apply` find the operator by its type, before any built-in one.
    void register_operator(const Operator& op) {
        for (const detail::SharedDefinition& known : data_.registered)
            if (known->type == op.type) detail::fail({"the operator \"", op.type, "\" is registered already."});
        data_.registered.push_back(detail::define_for_user(op));
    }

    /// These are in the order added.
    std::vector<std::string> inputs() const { return data_.names_of(Kind::input); }
    std::vector<std::string> parameters() const { return data_.names_of(Kind::parameter); }

    SymbolicShape shape(const std::string& value) const { return data_.values[data_.find(value)].type.shape; }

    /// A parameter's or a constant's values, in row-major order.
    std::span<float> values(const std::string& name) & { return data_.values[find_stored(name)].values; }
    std::span<const float> values(const std::string& name) const& { return data_.values[find_stored(name)].values; }
    /// A temporary graph gives a copy, which cannot dangle.
    std::vector<float> values(const std::string& name) const&& { return data_.values[find_stored(name)].values; }

    /// Throws unless a loader with this schema can feed the graph. A model's first step checks the same.
    void check(const Schema& schema) const { detail::check_against(data_, schema); }

    /// A table of the layers, their shapes and their parameter counts.
    std::string summary() const { return detail::summarise(data_); }

    /// For the library's own code.
    friend detail::GraphData& detail_graph(Graph& graph) { return graph.data_; }
    friend const detail::GraphData& detail_graph(const Graph& graph) { return graph.data_; }

private:
    using Kind = detail::Value::Kind;

    std::string stored(Kind kind, const std::string& name, const Shape& shape, std::vector<float> values) {
        if (std::ssize(values) != shape.elements())
            detail::fail({"\"", name, "\" has the shape ", to_string(shape), " and ", values.size(),
                          " values. Give one an element."});
        return data_.add({kind, name, {detail::symbolic(shape)}, std::move(values)});
    }

    std::size_t find_stored(const std::string& name) const {
        return data_.values[data_.find(name)].kind == Kind::constant ? data_.find(name) : data_.find_parameter(name);
    }

    detail::GraphData data_;
};

namespace detail {

inline std::string add_node(Graph& graph, const SharedDefinition& op, const std::vector<std::string>& inputs,
                            const Attributes& attributes = {}) {
    return detail_graph(graph).apply(op, inputs, attributes)[0];
}

} // namespace detail
} // namespace tensorloader::nn
