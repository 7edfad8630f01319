// Defines the entry points of net_framework.hpp.
#pragma once

#include <tensorloader/core/system/replacement.hpp>
#include <tensorloader/train/net_framework.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

namespace tensorloader::detail {

TENSORLOADER_ENTRY nn::Graph graph_for(const NetSettings& settings, const Schema& schema,
                                       const TrainerOptions& options) {
    if (settings.graph.has_value() == !options.load_path.empty())
        fail({"the built-in framework needs a graph or a load_path, and not both."});
    if (options.labels.size() != 1)
        fail({"the built-in framework has one output, and so takes one label, not ", options.labels.size(), "."});
    nn::Graph graph = settings.graph ? *settings.graph : onnx::load(options.load_path, {.seed = options.seed});
    const std::vector<std::string> own = graph.inputs();
    if (own.size() != options.inputs.size())
        fail({"the model has ", own.size(), " inputs, but the trainer names ", options.inputs.size(), "."});
    if (!std::is_permutation(own.begin(), own.end(), options.inputs.begin())) {
        // Each input is renamed twice, because a new name may be another input's old one.
        for (const std::string& name : own) graph.rename(name, "input " + name);
        for (std::size_t i = 0; i < own.size(); ++i) graph.rename("input " + own[i], options.inputs[i]);
    }
    graph.check(schema);
    return graph;
}

TENSORLOADER_ENTRY void check_writable(const std::filesystem::path& path) {
    const Replacement trial(path); // It makes a temporary file, and removes that since it is never committed.
}

TENSORLOADER_ENTRY void check_parameters_finite(const nn::Graph& graph) {
    for (const std::string& name : graph.parameters())
        for (const float value : graph.values(name))
            if (!std::isfinite(value)) fail({"the parameter \"", name, "\" is not finite. Lower the learning rate."});
}

} // namespace tensorloader::detail
