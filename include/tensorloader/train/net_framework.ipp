// Defines the entry points of net_framework.hpp.
#pragma once

#include <tensorloader/core/system/replacement.hpp>
#include <tensorloader/train/net_framework.hpp>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

namespace tensorloader::detail {

TENSORLOADER_ENTRY nn::Graph graph_for(const NetSettings& settings, const TrainerOptions& options) {
    if (settings.graph.has_value() == !options.load_path.empty())
        fail({"the built-in framework needs a graph or a load_path, and not both."});
    if (options.labels.size() != 1)
        fail({"the built-in framework has one output, and so takes one label, not ", options.labels.size(), "."});
    nn::Graph graph = settings.graph ? *settings.graph : onnx::load(options.load_path);
    if (options.seed != 0) detail_graph(graph).seed = options.seed;
    return graph;
}

TENSORLOADER_ENTRY std::vector<std::string> fields_for(const nn::Graph& graph, const TrainerOptions& options) {
    std::vector<std::string> fields = graph.inputs();
    if (fields.size() != options.inputs.size())
        fail({"the model has ", fields.size(), " inputs, but the trainer names ", options.inputs.size(), "."});
    std::vector<std::string> unclaimed = options.inputs;
    std::vector<std::size_t> unmatched;
    for (std::size_t input = 0; input < fields.size(); ++input) {
        const auto namesake = std::find(unclaimed.begin(), unclaimed.end(), fields[input]);
        if (namesake == unclaimed.end())
            unmatched.push_back(input);
        else
            unclaimed.erase(namesake);
    }
    for (std::size_t i = 0; i < unmatched.size(); ++i) fields[unmatched[i]] = unclaimed[i];
    return fields;
}

TENSORLOADER_ENTRY nn::Graph with_input_names(nn::Graph graph, const std::vector<std::string>& names) {
    const std::vector<std::string> old_names = graph.inputs();
    for (std::size_t input = 0; input < names.size(); ++input) graph.rename(old_names[input], names[input]);
    return graph;
}

TENSORLOADER_ENTRY void check_writable(const std::filesystem::path& path) {
    const Replacement trial(path); // It makes a temporary file, and removes that since it is never committed.
}

TENSORLOADER_ENTRY void check_parameters_finite(const nn::Graph& graph) {
    for (const std::string& name : graph.parameters())
        for (const float value : graph.values(name))
            if (!is_finite(value)) fail({"the parameter \"", name, "\" is not finite. Lower the learning rate."});
}

} // namespace tensorloader::detail
