// The one representation of a net, for training, inference and ONNX.
#pragma once

#include <tensorloader/nn/graph_data.hpp>
#include <tensorloader/nn/operator.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tensorloader::nn {

/// Values are known by name. The functions in `nn/ops/` each add an operator, check its shapes and return the name of
/// its result.
class Graph {
public:
    /// `seed` decides the first values of the parameters that layers add, and what dropout drops.
    explicit Graph(std::uint64_t seed = 0) : data_{seed} {}

    /// A copy has its own parameters. These are written out so that a lack of memory for them is an Error.
    Graph(const Graph& other) try : data_(other.data_) {
    } catch (...) {
        detail::rethrow_as_error("a copy of a graph");
    }
    Graph& operator=(const Graph& other) {
        *this = Graph(other);
        return *this;
    }
    Graph(Graph&&) noexcept = default;
    Graph& operator=(Graph&&) noexcept = default;

    /// The f32 field `name` of a batch. `shape` is one sample's, and the symbol N stands before it.
    std::string input(const std::string& name, const Shape& shape);

    /// The same with the whole shape, such as {"N", 3, "H", "W"}.
    std::string input_tensor(const std::string& name, SymbolicShape shape);

    /// A tensor that training changes.
    std::string parameter(const std::string& name, const Shape& shape, std::vector<float> values);

    /// A tensor that training leaves alone: ONNX's Constant.
    std::string constant(const std::string& name, const Shape& shape, std::vector<float> values);

    /// Makes a parameter a constant.
    void freeze(const std::string& parameter);

    /// Makes a computed value the graph's result.
    void output(const std::string& value);
    std::string output() const;

    /// Renames a value, for example to give a loaded model's input the name of a field.
    void rename(const std::string& value, const std::string& name);

    /// Lets `apply` find the operator by its type, before any built-in one.
    void register_operator(const Operator& op);

    /// These are in the order added.
    std::vector<std::string> inputs() const;
    std::vector<std::string> parameters() const;

    SymbolicShape shape(const std::string& value) const;

    /// A parameter's or a constant's values, in row-major order.
    std::span<float> values(const std::string& name) & { return data_.values[find_stored(name)].values; }
    std::span<const float> values(const std::string& name) const& { return data_.values[find_stored(name)].values; }
    /// A temporary graph gives a copy, which cannot dangle.
    std::vector<float> values(const std::string& name) const&& { return data_.values[find_stored(name)].values; }

    /// Throws unless a loader with this schema can feed the graph. A model's first pass checks the same.
    void check(const Schema& schema) const;

    /// A table of the layers, their shapes and their parameter counts.
    std::string summary() const;

    /// For the library's own code.
    friend detail::GraphData& detail_graph(Graph& graph) { return graph.data_; }
    friend const detail::GraphData& detail_graph(const Graph& graph) { return graph.data_; }

private:
    using Kind = detail::Value::Kind;

    /// A stored value is a parameter or a constant.
    std::string add_stored(Kind kind, const std::string& name, const Shape& shape, std::vector<float> values);

    std::size_t find_stored(const std::string& name) const;

    detail::GraphData data_;
};

} // namespace tensorloader::nn

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/nn/graph.ipp>
#endif
