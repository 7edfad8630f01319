// Turns a file's nodes into the graph's, which have the newest opset's meaning and hold their settings as attributes.
#pragma once

#include <tensorloader/nn/built_in.hpp>
#include <tensorloader/nn/definition.hpp>
#include <tensorloader/onnx/copies.hpp>
#include <tensorloader/onnx/general_gemm.hpp>
#include <tensorloader/onnx/rows.hpp>
#include <tensorloader/onnx/substitutes.hpp>

#include <algorithm>
#include <initializer_list>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::onnx::detail {

class Translator {
public:
    /// With `free_batch`, the file's batch of one has become the symbol N. `tie_copies` is LoadOptions'.
    Translator(const ModelFile& file, Scope& scope, nn::Graph& graph, bool free_batch, std::optional<bool> tie_copies)
        : file_(file), scope_(scope), graph_(graph), free_batch_(free_batch), tie_copies_(tie_copies) {}

    /// The nodes that it reads must have been translated.
    void translate(FileNode node) {
        SharedDefinition op = find_operator(detail_graph(graph_), node.type, node.domain);
        const bool registered = op && op->from_user;
        try {
            if (!registered && node.domain.empty() && fold_away(node)) return;
            if (!op && node.domain.empty()) op = substitute(node, scope_, graph_);
            if (!op) refuse({"the operator is not supported."});
            if (registered && std::count(node.inputs.begin(), node.inputs.end(), "") > 0)
                refuse({"an input that is left out is not supported."});
            if (registered && node.domain.empty()) detail_graph(graph_).opset = file_.opset;
            if (!node.unreadable.empty()) refuse({"the kind of the attribute ", node.unreadable, " is not supported."});
            if (!registered && file_.opset < 1) fail({"the file does not say which of ONNX's opsets it uses."});
            if (!registered && node.type == "Reshape") take_target(node);
            if (!registered && node.type == "Dropout") take_ratio(node);
            resolve_inputs(node);
            if (!registered && !upgrade(node)) return;
            if (!registered && free_batch_ && is_arithmetic(node.type)) align_rows(node);
        } catch (const Error&) {
            fail_within({node.outputs[0], " (", node.domain, node.domain.empty() ? "" : ".", node.type, ")"});
        }
        add(op, node);
    }

private:
    /// The opsets in which the meaning of an operator changed.
    static constexpr Index reshape_takes_input_from = 5;
    static constexpr Index numpy_broadcasting_from = 7;
    static constexpr Index softmax_has_one_axis_from = 13;
    static constexpr Index gemm_takes_any_rank_from = 29;

    /// Replaces the file's names by the graph's. A BatchNormalization's mean and variance are never trained.
    void resolve_inputs(FileNode& node) {
        constexpr std::size_t first_statistic = 3;
        for (std::size_t i = 0; i < node.inputs.size(); ++i) {
            const bool frozen = node.type == "BatchNormalization" && i >= first_statistic;
            node.inputs[i] = scope_.value(node.input(i), frozen);
        }
    }

    /// Adds the node to the graph, and returns the name of its first output.
    std::string add(const SharedDefinition& op, FileNode& node) {
        node.outputs.resize(op->outputs);
        for (std::size_t i = 0; i < node.outputs.size(); ++i)
            if (node.outputs[i].empty())
                node.outputs[i] = scope_.fresh(join({node.type, detail_graph(graph_).values.size() + i}));
        return detail_graph(graph_).apply(op, node.inputs, node.attributes, node.outputs)[0];
    }

    std::string add_reshape(const std::string& x, const std::vector<Index>& target, const std::string& name) {
        return detail_graph(graph_).apply(built_in("Reshape"), {x}, {{"shape", target}}, {name})[0];
    }

    /// If the node's result is known without a node in the graph, defines it in the scope and returns true.
    bool fold_away(const FileNode& node) {
        const std::string& name = node.outputs[0];
        if (node.type == "Constant") {
            scope_.define(name, constant(node), false);
            return true;
        }
        if (node.inputs.empty() || node.inputs[0].empty()) return false;
        if (is_foldable(node.type) && scope_.integers(node.input(0)) != nullptr) {
            std::vector<Integers> inputs;
            for (std::size_t i = 0; i < node.inputs.size(); ++i) {
                const bool is_left_out = node.type == "Slice" && node.inputs[i].empty();
                inputs.push_back(is_left_out ? Integers{} : integers(node.input(i)));
            }
            scope_.define(name, fold_integers(node, inputs));
            return true;
        }
        if (node.type == "Shape") {
            scope_.define(name, shape_as_integers(node, graph_.shape(scope_.value(node.input(0)))));
            return true;
        }
        const bool only_copies = casts_to_float(node) || (node.type == "Identity" && !file_.is_ours);
        if (!only_copies || scope_.stored(node.input(0)) == nullptr) return false;
        if (node.type == "Cast" || ties(name, node.input(0)))
            scope_.define_alias(name, node.input(0));
        else
            scope_.define_copy(name, node.input(0));
        return true;
    }

    /// Whether an Identity of a stored tensor is to be one parameter with it.
    bool ties(const std::string& copy, const std::string& original) {
        if (!scope_.is_trained(original)) return false;
        return tie_copies_ ? *tie_copies_ : is_same_weight(file_, *scope_.stored(original), copy);
    }

    const Integers& integers(const std::string& name) {
        if (scope_.integers(name) == nullptr) fail({"\"", name, "\" must be an integer tensor."});
        return *scope_.integers(name);
    }

    Tensor constant(const FileNode& node) {
        if (node.tensor) return scope_.read_tensor(*node.tensor);
        const AttributeReader value = node.settings();
        if (value.has_attr("value_float")) return {.floats = {value.attr_float("value_float")}};
        if (value.has_attr("value_int")) return {.integers = {value.attr_int("value_int")}, .is_float = false};
        if (value.has_attr("value_floats")) {
            const std::span<const float> list = value.attr_floats("value_floats");
            return {.shape = {list.size()}, .floats = {list.begin(), list.end()}};
        }
        if (!value.has_attr("value_ints")) refuse({"a constant of strings, or a sparse one, is not supported."});
        const std::span<const Index> list = value.attr_ints("value_ints");
        return {.shape = {list.size()}, .integers = {list.begin(), list.end()}, .is_float = false};
    }

    /// Makes a Reshape's second input its attribute "shape".
    void take_target(FileNode& node) {
        if (file_.opset < reshape_takes_input_from) return;
        const nn::SymbolicShape x = graph_.shape(scope_.value(node.input(0)));
        std::vector<Integer> target = integers(node.input(1)).values;
        const bool has_zero = std::any_of(target.begin(), target.end(),
                                          [](const Integer& value) { return !value.symbol && value.number == 0; });
        std::vector<Index> numbers;
        if (has_zero && node.settings().attr_int("allowzero", 0) != 0) {
            for (const Integer& value : target) numbers.push_back(plain(value));
        } else {
            // The file's batch of one is now N, so a target that starts with 1 must keep the rows.
            if (free_batch_ && !x.empty() && x[0] == "N" && !target.empty() && target[0].number == 1) target[0] = 0;
            numbers = plain_target(x, target);
            node.drop("allowzero");
        }
        node.attributes.emplace_back("shape", numbers);
        node.inputs.erase(node.inputs.begin() + 1);
    }

    /// Makes a Dropout's second input its attribute "ratio".
    void take_ratio(FileNode& node) {
        const bool has_ratio = node.inputs.size() > 1 && !node.inputs[1].empty();
        const Tensor* stored = has_ratio ? scope_.stored(node.inputs[1]) : nullptr;
        // A ratio that is known only at run time plays no part in inference.
        if (has_ratio)
            node.attributes.emplace_back("ratio",
                                         stored != nullptr && stored->floats.size() == 1 ? stored->floats[0] : 0.F);
        if (node.inputs.size() > 2)
            for (const Integer& training : integers(node.inputs[2]).values)
                if (plain(training) != 0) refuse({"training_mode is not supported. Export the model for inference."});
        node.inputs.resize(1);
        node.drop("seed");
        node.drop("is_test");
    }

    /// Gives the node the meaning that the net's operator has. False if it has been added already, as several nodes.
    bool upgrade(FileNode& node) {
        const auto is = [&](std::initializer_list<std::string_view> types) {
            return std::count(types.begin(), types.end(), node.type) > 0;
        };
        if (is({"BatchNormalization"})) {
            if (node.settings().attr_int("spatial", 1) == 0) refuse({"spatial = 0 is not supported."});
            if (node.outputs.size() > 1) refuse({"training mode is not supported. Export the model for inference."});
            node.drop("spatial");
            node.drop("is_test");
        }
        if (file_.opset < numpy_broadcasting_from && is({"Add", "Sub", "Mul", "Div", "Gemm"})) {
            if (!is({"Gemm"})) align_second_input(node);
            node.drop("broadcast");
            node.drop("axis");
        }
        if (file_.opset < softmax_has_one_axis_from && is({"Softmax", "LogSoftmax"})) return upgrade_softmax(node);
        if (file_.opset >= gemm_takes_any_rank_from && is({"Gemm"}) && graph_.shape(node.input(0)).size() != 2) {
            GeneralGemm(node, scope_, graph_).add();
            return false;
        }
        return true;
    }

    /// If both inputs have rows and one has fewer axes, a broadcast would line its rows up with some other axis. Axes
    /// of 1 after its first keep row with row, and change nothing for a batch of one.
    void align_rows(FileNode& node) {
        const nn::SymbolicShape a = graph_.shape(node.input(0));
        const nn::SymbolicShape b = graph_.shape(node.input(1));
        if (a.size() == b.size() || !has_rows_first(a) || !has_rows_first(b)) return;
        const nn::SymbolicShape& shorter = a.size() < b.size() ? a : b;
        std::string& input = node.inputs[a.size() < b.size() ? 0 : 1];
        std::vector<Index> added(std::max(a.size(), b.size()) - shorter.size());
        std::iota(added.begin(), added.end(), 1);
        input = add_reshape(input, unsqueezed(shorter, added), scope_.fresh(node.outputs[0]));
    }

    /// In old opsets, the second input could line up with the first from an axis on. Axes of 1 after its own make
    /// NumPy's rule do the same.
    void align_second_input(FileNode& node) {
        if (node.settings().attr_int("broadcast", 0) == 0 || !node.settings().has_attr("axis")) return;
        const std::size_t rank = graph_.shape(node.input(0)).size();
        const std::size_t axis = axis_in(node.settings().attr_int("axis"), rank);
        std::vector<Index> target(graph_.shape(node.input(1)).size(), 0);
        if (axis + target.size() > rank) fail({"the second input does not fit the first from axis ", axis, " on."});
        target.resize(rank - axis, 1);
        node.inputs[1] = add_reshape(node.inputs[1], target, scope_.fresh(node.outputs[0]));
    }

    /// In old opsets it ran over all the axes from its own on, so those are merged before it and split after it. The
    /// result is as for `upgrade`.
    bool upgrade_softmax(FileNode& node) {
        const nn::SymbolicShape x = graph_.shape(node.input(0));
        const std::size_t axis = axis_in(node.settings().attr_int("axis", 1), x.size());
        node.drop("axis");
        if (axis + 1 == x.size()) return true;
        std::vector<Index> merged(axis, 0);
        merged.push_back(-1);
        const std::string name = node.outputs[0];
        node.inputs[0] = add_reshape(node.inputs[0], merged, scope_.fresh(name));
        node.outputs = {scope_.fresh(name)};
        const std::string lines = add(built_in(node.type), node);
        add_reshape(lines, plain_target(graph_.shape(lines), {x.begin(), x.end()}), name);
        return false;
    }

    const ModelFile& file_;
    Scope& scope_;
    nn::Graph& graph_;
    bool free_batch_;
    std::optional<bool> tie_copies_;
};

} // namespace tensorloader::onnx::detail
