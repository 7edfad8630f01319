// Dropout: in training, zeroes a share of the elements and scales up the rest. Otherwise it copies.
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>

namespace tensorloader::nn {

/// What is dropped is keyed by the graph's seed, the node and the count of backward passes, on every architecture. The
/// shards of a batch drop what the whole batch would.
inline std::string dropout(Graph& graph, const std::string& x, double ratio = 0.5) {
    return detail::add_node(graph, "Dropout", {x}, {{"ratio", ratio}});
}

} // namespace tensorloader::nn
