// A net as plain data: named values, and the operators that make some from others.
#pragma once

#include <tensorloader/core/random.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/nn/operator.hpp>

#include <string>
#include <vector>

namespace tensorloader::nn {
namespace detail {

inline constexpr Index max_parameter_elements = Index{1} << 31;

/// One value. Inputs and parameters have no operator.
struct Node {
    enum class Kind { input, parameter, computed };

    Kind kind;
    std::string name;
    Shape shape; ///< For a batch of one.
    std::vector<float> values{};
    std::shared_ptr<const Operator> op{};
    std::vector<std::size_t> inputs{}; ///< Earlier nodes.
};

struct GraphData {
    std::uint64_t seed = 0;
    std::vector<Node> nodes{};
    std::string output{};

    std::size_t find(const std::string& name) const {
        for (const Node& node : nodes)
            if (node.name == name) return &node - nodes.data();
        fail({"the graph has no value \"", name, "\". Use the names that its functions return."});
    }

    std::size_t find_parameter(const std::string& name) const {
        const std::size_t node = find(name);
        if (nodes[node].kind != Node::Kind::parameter) fail({"the value \"", name, "\" is not a parameter."});
        return node;
    }

    std::string add(Node node) {
        if (node.name.empty()) fail({"a value of the graph has no name. Give it one."});
        for (const Node& known : nodes)
            if (known.name == node.name)
                fail({"the graph already has a value \"", node.name, "\". Choose another name."});
        nodes.push_back(std::move(node));
        return nodes.back().name;
    }

    /// Such as "relu3".
    std::string fresh_name(const char* kind) const { return join({kind, nodes.size()}); }

    std::string apply(const char* kind, std::shared_ptr<const Operator> op, std::initializer_list<std::string> inputs) {
        Node node{Node::Kind::computed, fresh_name(kind), {}, {}, std::move(op)};
        std::vector<Tensor> tensors;
        std::vector<const Tensor*> pointers;
        tensors.reserve(inputs.size());
        for (const std::string& input : inputs) {
            node.inputs.push_back(find(input));
            pointers.push_back(&tensors.emplace_back(Tensor{nodes[node.inputs.back()].shape}));
        }
        try {
            node.op->infer({pointers, node.shape});
        } catch (const Error& error) {
            fail({node.name, " on \"", *inputs.begin(), "\", for a batch of one: ", error.what()});
        }
        return add(std::move(node));
    }
};

} // namespace detail

/// Values are known by name. The functions in `nn/ops/` each add an operator, check its shapes and return the name of
/// its result.
class Graph {
public:
    /// `seed` decides the first values of the parameters that layers add.
    explicit Graph(std::uint64_t seed = 0) : data_{seed} {}

    /// The f32 field `name` of a batch. `shape` is one sample's.
    std::string input(const std::string& name, const Shape& shape) {
        return data_.add({detail::Node::Kind::input, name, detail::with_first_axis(1, shape)});
    }

    /// A tensor that training changes.
    std::string parameter(const std::string& name, const Shape& shape, std::vector<float> values) {
        if (std::ssize(values) != shape.elements() || values.empty())
            detail::fail({"the parameter \"", name, "\" has the shape ", to_string(shape), " and ", values.size(),
                          " values. Give one an element, and at least one."});
        return data_.add({detail::Node::Kind::parameter, name, shape, std::move(values)});
    }

    /// Makes a computed value the graph's result.
    void output(const std::string& value) {
        if (!data_.nodes[data_.find(value)].op)
            detail::fail({"the output \"", value, "\" must be an operator's result."});
        data_.output = value;
    }

    /// The parameters' names, in the order added.
    std::vector<std::string> parameters() const {
        std::vector<std::string> names;
        for (const detail::Node& node : data_.nodes)
            if (node.kind == detail::Node::Kind::parameter) names.push_back(node.name);
        return names;
    }

    /// A parameter's values, in row-major order.
    std::span<float> values(const std::string& name) & { return data_.nodes[data_.find_parameter(name)].values; }
    std::span<const float> values(const std::string& name) const& {
        return data_.nodes[data_.find_parameter(name)].values;
    }
    /// A temporary graph gives a copy, which cannot dangle.
    std::vector<float> values(const std::string& name) const&& {
        return data_.nodes[data_.find_parameter(name)].values;
    }

    /// For the library's own code.
    friend detail::GraphData& detail_graph(Graph& graph) { return graph.data_; }
    friend const detail::GraphData& detail_graph(const Graph& graph) { return graph.data_; }

private:
    detail::GraphData data_;
};

} // namespace tensorloader::nn
