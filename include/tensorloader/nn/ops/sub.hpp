// Sub: a - b, with broadcasting.
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>

namespace tensorloader::nn {

inline std::string sub(Graph& graph, const std::string& a, const std::string& b) {
    return detail::add_node(graph, "Sub", {a, b});
}

} // namespace tensorloader::nn
