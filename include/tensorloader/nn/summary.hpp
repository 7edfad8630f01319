// A graph as a table.
#pragma once

#include <tensorloader/nn/definition.hpp>
#include <tensorloader/nn/graph_data.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::nn::detail {

/// The columns are a value's name, its operator, its shape and its count of parameters.
inline constexpr std::size_t summary_columns = 4;
using SummaryLine = std::array<std::string, summary_columns>;

/// A parameter counts for the first node that reads it.
inline std::vector<SummaryLine> summary_lines(const GraphData& graph) {
    std::vector<SummaryLine> lines{{"value", "operator", "shape", "parameters"}};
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
        for (const std::size_t output : node.outputs) {
            const Value& value = graph.values[output];
            lines.push_back({value.name, node.op->type, to_string(value.type.shape), join({count})});
            count = 0; // Only the node's first line has them.
        }
    }
    lines.push_back({"total", "", "", join({total})});
    return lines;
}

/// Names come from files, and must not steer a terminal.
inline void hide_control_characters(std::string& text) {
    constexpr unsigned char delete_character = 127;
    const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == delete_character; };
    std::replace_if(text.begin(), text.end(), is_control, '?');
}

inline std::string summarise(const GraphData& graph) {
    constexpr std::size_t widest_column = 60; // A longer text sticks out, and does not widen the other lines.
    std::vector<SummaryLine> lines = summary_lines(graph);
    std::size_t widths[summary_columns] = {};
    for (SummaryLine& line : lines)
        for (std::size_t k = 0; k < summary_columns; ++k) {
            hide_control_characters(line[k]);
            widths[k] = std::max(widths[k], std::min(line[k].size(), widest_column));
        }
    std::string text;
    for (const SummaryLine& line : lines) {
        const auto padding = [&](int k) { return std::string(widths[k] - std::min(widths[k], line[k].size()), ' '); };
        text += join({line[0], padding(0), "  ", line[1], padding(1), "  ", line[2], padding(2), "  ", padding(3),
                      line[3], "\n"});
    }
    return text;
}

} // namespace tensorloader::nn::detail
