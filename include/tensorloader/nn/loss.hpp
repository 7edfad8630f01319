// The losses, and what they report.
#pragma once

#include <tensorloader/core/index.hpp>

#include <string>

namespace tensorloader::nn {

/// The mean over a batch's valid rows of weight * -log(softmax(output)[label]).
struct SoftmaxCrossEntropy {
    std::string label = "label"; ///< A field of one integer a sample.
    std::string weight{};        ///< A field of one f32 a sample. Left empty, every weight is 1.
};

/// Means over `samples` rows, or zeros if there were none.
struct Metrics {
    Index samples = 0;
    double loss = 0;
    double accuracy = 0; ///< The share of rows whose largest output is their label's. Weights do not count.
};

} // namespace tensorloader::nn
