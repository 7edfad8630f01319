// Every built-in operator, and the way to add a node by its operator's name.
#pragma once

#include <tensorloader/nn/built_in.hpp>
#include <tensorloader/nn/ops/add.hpp>
#include <tensorloader/nn/ops/average_pool.hpp>
#include <tensorloader/nn/ops/batch_normalization.hpp>
#include <tensorloader/nn/ops/conv.hpp>
#include <tensorloader/nn/ops/div.hpp>
#include <tensorloader/nn/ops/dropout.hpp>
#include <tensorloader/nn/ops/flatten.hpp>
#include <tensorloader/nn/ops/gemm.hpp>
#include <tensorloader/nn/ops/global_average_pool.hpp>
#include <tensorloader/nn/ops/identity.hpp>
#include <tensorloader/nn/ops/log_softmax.hpp>
#include <tensorloader/nn/ops/matmul.hpp>
#include <tensorloader/nn/ops/max_pool.hpp>
#include <tensorloader/nn/ops/mul.hpp>
#include <tensorloader/nn/ops/relu.hpp>
#include <tensorloader/nn/ops/reshape.hpp>
#include <tensorloader/nn/ops/sigmoid.hpp>
#include <tensorloader/nn/ops/softmax.hpp>
#include <tensorloader/nn/ops/sub.hpp>
#include <tensorloader/nn/ops/tanh.hpp>
#include <tensorloader/nn/ops/transpose.hpp>

#include <string>
#include <vector>

namespace tensorloader::nn {

/// Adds a node of a registered or built-in operator, by ONNX's names, and returns the names of its outputs.
inline std::vector<std::string> apply_all(Graph& graph, const std::string& type, const std::vector<std::string>& inputs,
                                          const Attributes& attributes = {}) {
    const detail::SharedDefinition op = detail::find_operator(detail_graph(graph), type);
    if (!op)
        detail::refuse({"the operator \"", type, "\" is not supported. Check its spelling, or register your own."});
    return detail_graph(graph).apply(op, inputs, attributes);
}

/// The same, for the first output.
inline std::string apply(Graph& graph, const std::string& type, const std::vector<std::string>& inputs,
                         const Attributes& attributes = {}) {
    return apply_all(graph, type, inputs, attributes)[0];
}

} // namespace tensorloader::nn
