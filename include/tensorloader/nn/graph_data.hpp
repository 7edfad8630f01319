// A net as plain data: named values, and the nodes that make some from others.
#pragma once

#include <tensorloader/nn/shape_infer_context.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tensorloader::nn::detail {

struct Definition;
using SharedDefinition = std::shared_ptr<const Definition>;

/// A tensor of the graph. Its id is its place in `GraphData::values`.
struct Value {
    enum class Kind { input, parameter, constant, computed };

    Kind kind;
    std::string name;
    Type type{};
    std::vector<float> values{}; ///< Only parameters and constants have them.
};

/// One use of an operator. It is known by the name of its first output.
struct Node {
    SharedDefinition op;
    Attributes attributes;
    std::vector<std::size_t> inputs{};  ///< The ids of the values that it reads.
    std::vector<std::size_t> outputs{}; ///< The ids of the values that it makes.
};

/// What a Graph holds. The library's own code reaches it through `detail_graph`.
struct GraphData {
    std::uint64_t seed = 0;
    std::vector<Value> values{};
    std::vector<Node> nodes{};                          ///< Each comes after those whose outputs it reads.
    std::unordered_map<std::string, std::size_t> ids{}; ///< Of the values, by name.
    std::optional<std::size_t> output{};
    std::vector<SharedDefinition> registered{};
    Index opset = 0; ///< That of the file, if a registered operator stood in for one of ONNX's when it was loaded.

    /// These give a value's id, and throw if there is no such value.
    std::size_t find(const std::string& name) const;
    std::size_t find_parameter(const std::string& name) const;
    std::size_t result() const;

    std::vector<std::string> names_of(Value::Kind kind) const;

    /// Throws unless a new value may have this name.
    void check_new(const std::string& name) const;
    /// An unused name, such as "relu3", for the value that is added after `later` others.
    std::string fresh_name(std::string_view kind, std::size_t later = 0) const;

    /// Checks the value, adds it and returns its name.
    std::string add(Value value);
    /// Checks a node, adds it and returns the names of its outputs. Outputs that `names` leaves out get fresh ones.
    std::vector<std::string> apply(const SharedDefinition& op, const std::vector<std::string>& inputs,
                                   const Attributes& attributes = {}, std::vector<std::string> names = {});

    /// How messages name a node that is in the graph, such as `relu3 (Relu)`.
    std::string title(const Node& node) const;

    /// The type of every value, given the shape of each input, in order.
    std::vector<Type> infer_all(std::span<const SymbolicShape> inputs) const;
};

} // namespace tensorloader::nn::detail

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/nn/graph_data.ipp>
#endif
