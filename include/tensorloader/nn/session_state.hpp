// All that a model holds, for any architecture.
#pragma once

#include <tensorloader/nn/ending.hpp>
#include <tensorloader/nn/executor.hpp>
#include <tensorloader/nn/moments.hpp>
#include <tensorloader/nn/scorer.hpp>

#include <memory>
#include <utility>
#include <vector>

namespace tensorloader::nn::detail {

struct SessionState {
    SessionState(Graph graph, std::shared_ptr<Math> arithmetic, bool weighted_accuracy)
        : math(std::move(arithmetic)), executor(std::move(graph), *math), scorer(*math, weighted_accuracy) {}

    std::shared_ptr<Math> math; ///< It comes first, so that it outlives the members that use it.
    Executor executor;
    Scorer scorer;
    OptimizerMoments moments{};
    Ending ending = ending_of(executor.data());
    bool warned_of_ending = false;
    Index backward_passes = 0;
    bool gradients_pending = false;          ///< Whether a backward pass has left gradients that no update has used.
    std::vector<MathArray<float>> uploads{}; ///< The copies of the inputs that `Model::run` was given.
};

} // namespace tensorloader::nn::detail
