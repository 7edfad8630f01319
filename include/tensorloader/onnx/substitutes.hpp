// Rewrites some uses of Cast, Pad, ReduceMean, Squeeze and Unsqueeze, which exporters write, as the net's own
// operators.
#pragma once

#include <tensorloader/nn/built_in.hpp>
#include <tensorloader/onnx/scope.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tensorloader::onnx::detail {

/// A list that is an attribute in older opsets and the second input in newer ones. Empty if it is neither.
inline std::vector<Index> listed(const FileNode& node, const char* name, Scope& scope) {
    std::vector<Index> list;
    if (node.settings().has_attr(name))
        list.assign(node.settings().attr_ints(name).begin(), node.settings().attr_ints(name).end());
    if (node.inputs.size() > 1 && scope.integers(node.input(1)) != nullptr)
        for (const Integer& value : scope.integers(node.input(1))->values) list.push_back(plain(value));
    return list;
}

/// For each axis, whether the list has it.
inline std::vector<bool> marked_axes(const std::vector<Index>& axes, std::size_t rank) {
    std::vector<bool> marks(rank);
    for (const Index axis : axes) marks[axis_in(axis, rank)] = true;
    if (std::count(marks.begin(), marks.end(), true) != std::ssize(axes)) fail({"it names an axis twice."});
    return marks;
}

/// The target of the Reshape that does what a Squeeze does.
inline std::vector<Index> squeezed(const nn::SymbolicShape& x, const std::vector<Index>& axes) {
    const std::vector<bool> removed = marked_axes(axes, x.size());
    std::vector<Integer> target;
    for (std::size_t axis = 0; axis < x.size(); ++axis) {
        if (!removed[axis])
            target.emplace_back(x[axis]);
        else if (!x[axis].may_equal(1))
            fail({"it squeezes an axis of ", to_string(x), " that is not 1."});
    }
    return plain_target(x, target);
}

/// The target of the Reshape that does what an Unsqueeze does.
inline std::vector<Index> unsqueezed(const nn::SymbolicShape& x, const std::vector<Index>& axes) {
    std::vector<Integer> target;
    auto next = x.begin();
    for (const bool added : marked_axes(axes, x.size() + axes.size())) {
        if (added) {
            target.emplace_back(Index{1});
        } else {
            target.emplace_back(*next);
            ++next;
        }
    }
    return plain_target(x, target);
}

/// Leaves the node with its first input and these attributes, and returns the built-in operator that takes them.
inline SharedDefinition rewrite_as(FileNode& node, std::string_view type, nn::Attributes attributes = {}) {
    node.inputs.resize(1);
    node.attributes = std::move(attributes);
    return built_in(type);
}

/// A ReduceMean over the height and the width of images is a GlobalAveragePool, and then a Flatten if it drops them.
inline SharedDefinition rewrite_image_mean(FileNode& node, Scope& scope, nn::Graph& graph) {
    if (node.settings().attr_int("keepdims", 1) != 0) return rewrite_as(node, "GlobalAveragePool");
    const std::string images = scope.value(node.input(0));
    node.inputs[0] =
        detail_graph(graph).apply(built_in("GlobalAveragePool"), {images}, {}, {scope.fresh(node.outputs[0])})[0];
    return rewrite_as(node, "Flatten");
}

/// Whether the node is a Cast to float32, which is the type of every value of the graph already.
inline bool casts_to_float(const FileNode& node) {
    return node.type == "Cast" && node.settings().attr_int("to", 0) == element_type::f32;
}

/// Rewrites the node for the operator that it returns, which is null if there is none.
inline SharedDefinition substitute(FileNode& node, Scope& scope, nn::Graph& graph) {
    if (casts_to_float(node)) return rewrite_as(node, "Identity");
    if (node.type != "Pad" && node.type != "ReduceMean" && node.type != "Squeeze" && node.type != "Unsqueeze")
        return nullptr;
    const std::vector<Index> list = listed(node, node.type == "Pad" ? "pads" : "axes", scope);
    const nn::SymbolicShape x = graph.shape(scope.value(node.input(0)));
    if (list.empty()) return nullptr;
    if (node.type == "Squeeze") return rewrite_as(node, "Reshape", {{"shape", squeezed(x, list)}});
    if (node.type == "Unsqueeze") return rewrite_as(node, "Reshape", {{"shape", unsqueezed(x, list)}});
    if (node.type == "Pad") {
        const bool adds_nothing = std::count(list.begin(), list.end(), 0) == std::ssize(list);
        return adds_nothing ? rewrite_as(node, "Identity") : nullptr;
    }
    const bool over_image = marked_axes(list, x.size()) == std::vector{false, false, true, true};
    return over_image ? rewrite_image_mean(node, scope, graph) : nullptr;
}

} // namespace tensorloader::onnx::detail
