// Every built-in operator, and the way to add a node by its operator's name.
#pragma once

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

namespace tensorloader::nn {
namespace detail {

/// Null if there is none.
inline SharedDefinition find_operator(const GraphData& graph, std::string_view type,
                                      std::optional<std::string_view> domain = {}) {
    static const SharedDefinition built_in[] = {define_add(),      define_average_pool(), define_batch_normalization(),
                                                define_conv(),     define_div(),          define_dropout(),
                                                define_flatten(),  define_gemm(),         define_global_average_pool(),
                                                define_identity(), define_log_softmax(),  define_matmul(),
                                                define_max_pool(), define_mul(),          define_relu(),
                                                define_reshape(),  define_sigmoid(),      define_softmax(),
                                                define_sub(),      define_tanh(),         define_transpose()};
    for (const std::span<const SharedDefinition> list :
         {std::span(graph.registered), std::span<const SharedDefinition>(built_in)})
        for (const SharedDefinition& op : list)
            if (op->type == type && op->domain == domain.value_or(op->domain)) return op;
    return nullptr;
}

} // namespace detail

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
