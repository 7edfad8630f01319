// The order in which a file's nodes can run.
#pragma once

#include <tensorloader/onnx/model_file.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace tensorloader::onnx::detail {

/// The indices of the nodes that a value depends on, each after those that it reads. They keep the file's order if that
/// is such an order. The search is depth first, with a stack of its own, so a graph of any depth is safe.
inline std::vector<std::size_t> node_order(const ModelFile& file, const std::string& value) {
    enum class Mark { unseen, on_path, done };
    struct Visit {
        std::size_t node;
        std::size_t next_input = 0;
    };
    std::vector<Mark> marks(file.nodes.size(), Mark::unseen);
    std::vector<Visit> path;
    std::vector<std::size_t> order;
    bool file_is_sorted = true;

    const auto enter = [&](const std::string& name) {
        const ValueOrigin& origin = file.origin_of(name);
        if (origin.kind != ValueOrigin::Kind::node) return;
        if (!path.empty() && origin.node >= path.back().node) file_is_sorted = false;
        if (marks[origin.node] == Mark::done) return;
        if (marks[origin.node] == Mark::on_path) fail({"the graph has a cycle through \"", name, "\"."});
        marks[origin.node] = Mark::on_path;
        path.push_back({origin.node});
    };

    enter(value);
    while (!path.empty()) {
        Visit& visit = path.back();
        const std::vector<std::string>& inputs = file.nodes[visit.node].inputs;
        if (visit.next_input == inputs.size()) {
            marks[visit.node] = Mark::done;
            order.push_back(visit.node);
            path.pop_back();
        } else {
            const std::string& input = inputs[visit.next_input];
            ++visit.next_input;
            if (!input.empty()) enter(input);
        }
    }
    if (file_is_sorted) std::sort(order.begin(), order.end());
    return order;
}

} // namespace tensorloader::onnx::detail
