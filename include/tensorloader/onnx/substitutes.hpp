// Uses of other operators that exporters write for what the net's own can do.
#pragma once

#include <tensorloader/nn/operators.hpp>
#include <tensorloader/onnx/scope.hpp>

namespace tensorloader::onnx::detail {

/// A list that is an attribute in older opsets and the second input in newer ones. Empty if it is neither.
inline std::vector<Index> listed(const FileNode& node, const char* name, Scope& scope) {
    std::vector<Index> list;
    if (node.reader().has_attr(name))
        list.assign(node.reader().attr_ints(name).begin(), node.reader().attr_ints(name).end());
    if (node.inputs.size() > 1 && scope.integers(node.input(1)) != nullptr)
        for (const Integer& value : scope.integers(node.input(1))->values) list.push_back(plain(value));
    return list;
}

inline std::vector<bool> marked_axes(const std::vector<Index>& axes, std::size_t rank) {
    std::vector<bool> marks(rank);
    for (const Index axis : axes) marks[axis_in(axis, rank)] = true;
    if (std::count(marks.begin(), marks.end(), true) != std::ssize(axes)) fail({"it names an axis twice."});
    return marks;
}

/// The target of a Squeeze or an Unsqueeze.
inline std::vector<Index> squeezed(const nn::SymbolicShape& x, const std::vector<Index>& axes, bool adds) {
    const std::vector<bool> marks = marked_axes(axes, x.size() + (adds ? axes.size() : 0));
    std::vector<Integer> target;
    auto next = x.begin();
    for (const bool marked : marks) {
        if (!marked) target.emplace_back(*next++);
        if (marked && adds) target.emplace_back(Index{1});
        if (marked && !adds && !next++->may_equal(1))
            fail({"it squeezes an axis of ", to_string(x), " that is not 1."});
    }
    return plain_target(x, target);
}

/// Rewrites the node for the operator that it returns, which is null if there is none.
inline SharedDefinition substitute(FileNode& node, Scope& scope, nn::Graph& graph) {
    if (node.type != "Pad" && node.type != "ReduceMean" && node.type != "Squeeze" && node.type != "Unsqueeze")
        return nullptr;
    const std::vector<Index> list = listed(node, node.type == "Pad" ? "pads" : "axes", scope);
    const nn::SymbolicShape x = graph.shape(scope.value(node.input(0)));
    const auto become = [&](const SharedDefinition& op, nn::Attributes attributes = {}) {
        node.inputs.resize(1), node.attributes = std::move(attributes);
        return op;
    };
    if (list.empty()) return nullptr;
    if (node.type == "Pad")
        return std::count(list.begin(), list.end(), 0) == std::ssize(list) ? become(define_identity()) : nullptr;
    if (node.type != "ReduceMean")
        return become(define_reshape(), {{"shape", squeezed(x, list, node.type == "Unsqueeze")}});

    if (marked_axes(list, x.size()) != std::vector{false, false, true, true}) return nullptr;
    if (node.reader().attr_int("keepdims", 1) != 0) return become(define_global_average_pool());
    node.inputs[0] = detail_graph(graph).apply(define_global_average_pool(), {scope.value(node.input(0))}, {},
                                               {scope.fresh(node.outputs[0])})[0];
    return become(define_flatten());
}

} // namespace tensorloader::onnx::detail
