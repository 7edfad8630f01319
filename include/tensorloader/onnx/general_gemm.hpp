// From opset 29 on, a Gemm's first input may have any rank. Such a node becomes a MatMul and what goes around it, which
// older runtimes can read when the graph is saved.
#pragma once

#include <tensorloader/nn/built_in.hpp>
#include <tensorloader/onnx/scope.hpp>

#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tensorloader::onnx::detail {

/// Adds the nodes of one such Gemm, whose inputs are in the graph already.
class GeneralGemm {
public:
    GeneralGemm(const FileNode& node, const Scope& scope, nn::Graph& graph)
        : node_(node), scope_(scope), graph_(graph) {}

    void add() {
        if (graph_.shape(node_.input(1)).size() != 2 || node_.inputs.size() > 3)
            fail({"it takes two or three inputs, of which the second is a matrix."});
        const std::string a = operand(0, "transA");
        const std::string b = operand(1, "transB");
        std::string y = scaled(apply("MatMul", {a, b}), "alpha");
        if (node_.inputs.size() > 2 && node_.settings().attr_float("beta", 1) != 0) {
            const nn::SymbolicShape shape = graph_.shape(y);
            y = apply("Add", {y, scaled(node_.input(2), "beta")});
            if (!may_equal(graph_.shape(y), shape)) fail({"the third input must broadcast to ", to_string(shape), "."});
        }
        graph_.rename(y, node_.outputs[0]);
    }

private:
    std::string apply(std::string_view type, const std::vector<std::string>& inputs,
                      const nn::Attributes& attributes = {}) {
        return detail_graph(graph_).apply(built_in(type), inputs, attributes, {scope_.fresh(node_.outputs[0])})[0];
    }

    /// An input, with its last two axes swapped if that attribute is set. A vector stays as it is.
    std::string operand(std::size_t input, const char* attribute) {
        const std::string& x = node_.input(input);
        std::vector<Index> order(graph_.shape(x).size());
        if (order.size() < 2 || node_.settings().attr_int(attribute, 0) == 0) return x;
        std::iota(order.begin(), order.end(), 0);
        std::swap(order.end()[-1], order.end()[-2]);
        return apply("Transpose", {x}, {{"perm", order}});
    }

    std::string scaled(const std::string& x, const char* attribute) {
        if (!node_.settings().has_attr(attribute)) return x;
        const float factor = node_.settings().attr_float(attribute);
        return apply("Mul", {x, graph_.constant(scope_.fresh(node_.outputs[0]), {}, {factor})});
    }

    const FileNode& node_;
    const Scope& scope_;
    nn::Graph& graph_;
};

} // namespace tensorloader::onnx::detail
