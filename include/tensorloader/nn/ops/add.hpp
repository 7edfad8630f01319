// Add: a + b, with broadcasting.
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>

namespace tensorloader::nn {

inline std::string add(Graph& graph, const std::string& a, const std::string& b) {
    return detail::add_node(graph, "Add", {a, b});
}

} // namespace tensorloader::nn
