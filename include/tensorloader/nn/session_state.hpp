// All that a model holds, for any architecture.
#pragma once

#include <tensorloader/nn/executor.hpp>
#include <tensorloader/nn/moments.hpp>
#include <tensorloader/nn/scorer.hpp>

#include <memory>
#include <utility>
#include <vector>

namespace tensorloader::nn::detail {

struct SessionState {
    SessionState(Graph graph, std::shared_ptr<Math> arithmetic)
        : math(std::move(arithmetic)), executor(std::move(graph), *math), scorer(*math) {}

    std::shared_ptr<Math> math; ///< It comes first, so that it outlives the members that use it.
    Executor executor;
    Scorer scorer;
    OptimizerMoments moments{};
    Index backward_passes = 0;
    std::vector<MathArray<float>> uploads{}; ///< The copies of the inputs that `Model::run` was given.
};

} // namespace tensorloader::nn::detail
