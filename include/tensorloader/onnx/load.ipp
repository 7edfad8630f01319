// Defines the entry points of load.hpp.
#pragma once

#include <tensorloader/core/system/mapped_file.hpp>
#include <tensorloader/onnx/load.hpp>
#include <tensorloader/onnx/node_order.hpp>
#include <tensorloader/onnx/rows.hpp>
#include <tensorloader/onnx/translator.hpp>

#include <protozero/exception.hpp>

#include <algorithm>
#include <concepts>
#include <filesystem>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace tensorloader::onnx {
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

/// Whether the first extent is a 1 that the symbol N could stand for.
inline bool is_batch_of_one(const nn::SymbolicShape& shape) {
    return shape.size() > 1 && shape[0] == 1 && std::count(shape.begin(), shape.end(), "N") == 0;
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
    for (const std::string& name : file.inputs) {
        try {
            if (scope.stored(name) != nullptr || scope.integers(name) != nullptr) continue;
            const nn::SymbolicShape shape = declared_shape(file.origin_of(name).message);
            check_size(shape);
            if (!is_batch_of_one(shape)) free_batch = false;
            inputs.emplace_back(name, shape);
        } catch (const Error&) {
            fail_within({"the input \"", name, "\""});
        }
    }
    for (auto& [name, shape] : inputs) {
        if (free_batch) shape[0] = "N";
        graph.input_tensor(name, shape);
    }
    return free_batch;
}

/// The name of the value that the graph is to compute.
inline const std::string& chosen_output(const ModelFile& file, const LoadOptions& options) {
    if (!options.output.empty()) return options.output;
    if (file.outputs.empty()) fail({"it has no output."});
    if (file.outputs.size() > 1)
        refuse({"it has ", file.outputs.size(), " outputs. Choose one with LoadOptions::output, such as \"",
                file.outputs[0], "\"."});
    return file.outputs[0];
}

/// With `free_batch`, it first tries to make a batch of one the symbol N, and starts again without that if the nodes do
/// not allow it.
inline nn::Graph build_graph(const ModelFile& file, const std::filesystem::path& path, const LoadOptions& options,
                             bool free_batch) {
    const std::string& output = chosen_output(file, options);
    const std::vector<std::size_t> order = node_order(file, output);

    nn::Graph graph(options.seed);
    for (const nn::Operator& op : options.operators) graph.register_operator(op);
    Scope scope(file, path, graph);
    free_batch = add_inputs(file, options, free_batch, scope, graph);
    Translator translator(file, scope, graph, free_batch, options.tie_copies);
    // A graph that this library saved gets its parameters back in their old order.
    if (file.is_ours)
        for (const std::string& name : file.initializers) scope.value(name);
    try {
        for (const std::size_t node : order) translator.translate(file.nodes[node]);
    } catch (const Unsupported&) {
        if (!free_batch) throw;
        return build_graph(file, path, options, false);
    }
    if (free_batch && !keeps_rows(detail_graph(graph))) return build_graph(file, path, options, false);

    const std::string result = scope.value(output);
    const GraphData& data = detail_graph(graph);
    // A graph's output must be an operator's result, and a file's may be an input or a stored tensor.
    const bool is_computed = data.values[data.find(result)].kind == Value::Kind::computed;
    graph.output(is_computed ? result : nn::identity(graph, result));
    return graph;
}

} // namespace detail

TENSORLOADER_ENTRY nn::Graph load(const std::filesystem::path& path, const LoadOptions& options) {
    return detail::read_file(path, "model", [&](std::string_view bytes) {
        const detail::ModelFile file(bytes);
        return detail::build_graph(file, path, options, options.free_batch && !file.is_ours);
    });
}

TENSORLOADER_ENTRY Tensor load_tensor(const std::filesystem::path& path) {
    return detail::read_file(path, "tensor",
                             [&](std::string_view bytes) { return detail::TensorReader(path).read(bytes); });
}

} // namespace tensorloader::onnx
