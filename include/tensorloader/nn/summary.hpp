// A graph as a table.
#pragma once

#include <tensorloader/nn/graph_data.hpp>

namespace tensorloader::nn::detail {

/// A parameter counts for the first node that reads it.
inline std::string summarise(const GraphData& graph) {
    std::vector<std::array<std::string, 4>> lines{{"value", "operator", "shape", "parameters"}};
    std::vector<std::size_t> uncounted;
    std::size_t total = 0;
    for (const Value& value : graph.values) {
        if (value.kind == Value::Kind::input) lines.push_back({value.name, "input", to_string(value.type.shape), "0"});
        uncounted.push_back(value.kind == Value::Kind::parameter ? value.values.size() : 0);
        total += uncounted.back();
    }
    for (const Node& node : graph.nodes) {
        std::size_t count = 0;
        for (const std::size_t input : node.inputs) count += std::exchange(uncounted[input], 0);
        for (const std::size_t output : node.outputs)
            lines.push_back({graph.values[output].name, node.op->type, to_string(graph.values[output].type.shape),
                             join({std::exchange(count, 0)})});
    }
    lines.push_back({"total", "", "", join({total})});

    std::size_t widths[4] = {};
    for (auto& line : lines)
        for (int k = 0; k < 4; ++k) {
            // Names come from files, and must not steer a terminal.
            std::replace_if(
                line[k].begin(), line[k].end(), [](unsigned char c) { return c < ' ' || c == 127; }, '?');
            widths[k] = std::max(widths[k], std::min<std::size_t>(line[k].size(), 60));
        }
    std::string text;
    for (const auto& line : lines) {
        const auto padding = [&](int k) { return std::string(widths[k] - std::min(widths[k], line[k].size()), ' '); };
        text += join({line[0], padding(0), "  ", line[1], padding(1), "  ", line[2], padding(2), "  ", padding(3),
                      line[3], "\n"});
    }
    return text;
}

} // namespace tensorloader::nn::detail
