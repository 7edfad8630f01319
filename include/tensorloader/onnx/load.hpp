// Reads ONNX models and tensors.
#pragma once

#include <tensorloader/onnx/translator.hpp>

namespace tensorloader::onnx {

/// The order of the members is part of the interface: new ones go last.
struct LoadOptions {
    /// The value to compute. It is needed only if the file has several outputs.
    std::string output{};
    /// Registered with the graph, and found by their type and domain.
    std::vector<nn::Operator> operators{};
    /// Fixed values for the inputs of the same names, such as a Reshape's target.
    std::vector<Tensor> constants{};
    /// Makes a batch of one the symbol N, where every node keeps the rows as its first axis.
    bool free_batch = true;
    std::uint64_t seed = 0; ///< The graph's.
};

namespace detail {

/// Calls `read` on the file's bytes, and names the file in every error.
template <std::invocable<std::string_view> Read>
std::invoke_result_t<Read, std::string_view> read_file(const std::filesystem::path& path, const char* kind, Read read) {
    try {
        const MappedFile file(path.c_str());
        if (file.bytes().size() > max_file_bytes)
            fail({"it has ", file.bytes().size(), " bytes, over ONNX's limit of 2 GiB."});
        if (file.bytes().starts_with("version https://git-lfs")) fail({"it is a Git LFS pointer. Run git lfs pull."});
        return read(file.bytes());
    } catch (const protozero::exception&) {
        fail({path.string(), ": it is cut short, damaged, or not an ONNX ", kind, "."});
    } catch (...) {
        fail_within({path.string()});
    }
}

/// Adds the inputs that are not fixed. Returns whether their batch of one became N.
inline bool add_inputs(const ModelFile& file, const LoadOptions& options, bool free_batch, Scope& scope,
                       nn::Graph& graph) {
    for (const Tensor& fixed : options.constants) {
        if (std::find(file.inputs.begin(), file.inputs.end(), fixed.name) == file.inputs.end())
            fail({"it has no input \"", fixed.name, "\" to fix."});
        scope.define(fixed.name, fixed, false);
    }
    std::vector<std::pair<std::string, nn::SymbolicShape>> inputs;
    for (const std::string& name : file.inputs) try {
            if (scope.stored(name) != nullptr || scope.integers(name) != nullptr) continue;
            const nn::SymbolicShape& shape =
                inputs.emplace_back(name, declared_shape(file.source_of(name).message)).second;
            check_size(shape);
            free_batch =
                free_batch && shape.size() > 1 && shape[0] == 1 && std::count(shape.begin(), shape.end(), "N") == 0;
        } catch (const Error&) {
            fail_within({"the input \"", name, "\""});
        }
    for (auto& [name, shape] : inputs) {
        if (free_batch) shape[0] = "N";
        graph.input_tensor(name, shape);
    }
    return free_batch;
}

/// Whether each value that depends on an input has N as its first extent and nowhere else, and no node works along it.
inline bool keeps_rows(const GraphData& graph) {
    std::vector<bool> has_rows;
    for (const Value& value : graph.values) has_rows.push_back(value.kind == Value::Kind::input);
    for (const Node& node : graph.nodes)
        for (const std::size_t output : node.outputs) {
            has_rows[output] =
                std::any_of(node.inputs.begin(), node.inputs.end(), [&](std::size_t i) -> bool { return has_rows[i]; });
            const nn::SymbolicShape& shape = graph.values[output].type.shape;
            if (!has_rows[output]) continue;
            const auto has_n = [](const nn::Extent& extent) { return extent / "N" != nn::Extent::unknown(); };
            if (shape.empty() || shape[0] != "N" || std::any_of(shape.begin() + 1, shape.end(), has_n)) return false;
            if (!node.op->from_user && node.op->type.ends_with("Softmax") &&
                axis_in(AttributeReader(node.attributes).attr_int("axis", -1), shape.size()) == 0)
                return false;
        }
    return true;
}

inline nn::Graph build(const ModelFile& file, const std::filesystem::path& path, const LoadOptions& options,
                       bool free_batch) {
    if (options.output.empty() && file.outputs.empty()) fail({"it has no output."});
    if (options.output.empty() && file.outputs.size() > 1)
        refuse({"it has ", file.outputs.size(), " outputs. Choose one with LoadOptions::output, such as \"",
                file.outputs[0], "\"."});
    const std::string& output = options.output.empty() ? file.outputs[0] : options.output;
    const std::vector<std::size_t> order = file.order_for(output);

    nn::Graph graph(options.seed);
    for (const nn::Operator& op : options.operators) graph.register_operator(op);
    Scope scope(file, path, graph);
    free_batch = add_inputs(file, options, free_batch, scope, graph);
    Translator translator(file, scope, graph, free_batch);
    for (std::size_t i = 0; file.is_ours && i < file.initializers.size(); ++i)
        scope.value(file.initializers[i]); // In their order.
    try {
        for (const std::size_t node : order) translator.translate(file.nodes[node]);
    } catch (const Unsupported&) {
        if (!free_batch) throw;
        return build(file, path, options, false);
    }
    if (free_batch && !keeps_rows(detail_graph(graph))) return build(file, path, options, false);

    const std::string result = scope.value(output);
    const GraphData& data = detail_graph(graph);
    graph.output(data.values[data.find(result)].kind == Value::Kind::computed ? result : nn::identity(graph, result));
    return graph;
}

} // namespace detail

/// Initializers become parameters, so the graph can be trained further. Throws `Unsupported`, with its name, for what
/// ONNX allows and the net does not do.
inline nn::Graph load(const std::filesystem::path& path, const LoadOptions& options = {}) {
    return detail::read_file(path, "model", [&](std::string_view bytes) {
        const detail::ModelFile file(bytes);
        return detail::build(file, path, options, options.free_batch && !file.is_ours);
    });
}

/// A .pb file such as those in ONNX's test cases.
inline Tensor load_tensor(const std::filesystem::path& path) {
    return detail::read_file(path, "tensor",
                             [&](std::string_view bytes) { return detail::TensorReader(path).read(bytes); });
}

} // namespace tensorloader::onnx
