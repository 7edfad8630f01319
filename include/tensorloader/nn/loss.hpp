// The losses, and what they report. A loss is the weighted sum over a batch's valid rows, divided by their count.
#pragma once

#include <tensorloader/nn/common.hpp>

#include <optional>
#include <string>

namespace tensorloader::nn {

/// A row's loss is -log(softmax(output)[label]).
struct SoftmaxCrossEntropy {
    std::string label = "label"; ///< A field of one integer a sample, or of a share for each class.
    std::string weight{};        ///< A field of one f32 a sample. Left empty, every weight is 1.
    /// This matters for a net that ends in Softmax. False takes the outputs for the probabilities that they are. True
    /// applies the softmax a second time, and so does leaving it out, but with a warning.
    std::optional<bool> from_logits{};
};

/// The outputs are logits. A row's loss is the mean of their cross-entropies, each against a label from 0 to 1.
struct BinaryCrossEntropy {
    std::string label = "label"; ///< A field of any type, with an element for each output.
    std::string weight{};
    std::optional<bool> from_logits{}; ///< As SoftmaxCrossEntropy's, for a net that ends in Sigmoid.
};

/// A row's loss is the mean of (output - label)^2.
struct MeanSquaredError {
    std::string label = "label"; ///< A field of any type, with an element for each output.
    std::string weight{};
};

template <class T>
concept Loss = detail::OneOf<T, SoftmaxCrossEntropy, BinaryCrossEntropy, MeanSquaredError>;

/// Means over `samples` rows, or zeros if there were none.
struct Metrics {
    Index samples = 0;
    double loss = 0;
    /// The share of rows whose largest output is their label's, or whose binary outputs are all on the right side.
    /// Weights count only with `ModelOptions::weighted_accuracy`. It is 0 for MeanSquaredError.
    double accuracy = 0;
};

namespace detail {

/// `soft_labels` is SoftmaxCrossEntropy with a label that has a share for each class.
enum class LossKind { softmax_cross_entropy, soft_labels, binary_cross_entropy, mean_squared_error };

/// A view of any of the losses, for code that is not a template.
struct Objective {
    template <Loss L> Objective(const L& loss) : kind(kind_of(loss)), label(loss.label), weight(loss.weight) {
        if constexpr (requires { loss.from_logits; }) from_logits = loss.from_logits;
    }

    static LossKind kind_of(const SoftmaxCrossEntropy& /*loss*/) { return LossKind::softmax_cross_entropy; }
    static LossKind kind_of(const BinaryCrossEntropy& /*loss*/) { return LossKind::binary_cross_entropy; }
    static LossKind kind_of(const MeanSquaredError& /*loss*/) { return LossKind::mean_squared_error; }

    LossKind kind;
    const std::string& label;
    const std::string& weight;
    std::optional<bool> from_logits{};
};

} // namespace detail
} // namespace tensorloader::nn
