// The losses of a batch's rows, their gradients, and the running sums.
#pragma once

#include <tensorloader/nn/jobs/softmax.hpp>
#include <tensorloader/nn/loss.hpp>

#include <cmath>
#include <cstddef>

namespace tensorloader::nn::detail {

/// Whether a label is from 0 to 1.
TENSORLOADER_HOST_DEVICE inline bool is_share(double label) { return !is_nan(label) && label >= 0 && label <= 1; }

struct RowScore {
    double loss = 0;
    bool correct = false;
    bool refused = false; ///< The label is out of range, and `loss` holds it.
};

/// Scores each row of a batch, and sets the gradient of its outputs. An element of this job is a row.
struct Score {
    LossKind kind;
    const float* outputs;
    Index width; ///< The outputs in a row.
    const std::byte* labels;
    DType label_type;
    const float* weights; ///< Null means ones.
    float* gradient;      ///< Of the mean over the rows. Null if it is not wanted.
    float gradient_scale; ///< It multiplies the gradient, and not the loss.
    RowScore* scores;
    Index count;

    TENSORLOADER_HOST_DEVICE void operator()(Index row) const {
        const float weight = weights != nullptr ? weights[row] : 1;
        RowScore score = unweighted_score(row, gradient_scale * weight / static_cast<float>(count));
        if (score.refused)
            for (Index k = 0; k < width; ++k) set_gradient(row * width + k, 0);
        else
            score.loss *= weight;
        scores[row] = score;
    }

    /// These also set the row's gradient, multiplied by `share`, which is the row's part in the batch's mean.
    TENSORLOADER_HOST_DEVICE RowScore unweighted_score(Index row, float share) const {
        if (kind == LossKind::softmax_cross_entropy) return by_class(row, share);
        if (kind == LossKind::soft_labels) return by_shares(row, share);
        return by_element(row, share);
    }

    /// The label is the index of a class.
    TENSORLOADER_HOST_DEVICE RowScore by_class(Index row, float share) const {
        const double stored = read_number(labels, label_type, row);
        if (stored < 0 || stored >= static_cast<double>(width)) return {.loss = stored, .refused = true};
        const auto label = static_cast<Index>(stored);
        const float* logits = outputs + row * width;
        const Normaliser log_of(logits, width, 1);
        for (Index k = 0; gradient != nullptr && k < width; ++k)
            set_gradient(row * width + k, share * (expf(log_of(logits[k])) - (k == label ? 1.F : 0.F)));
        return {.loss = -log_of(logits[label]), .correct = log_of.best == label};
    }

    /// The label is a share for each class, such as a one-hot row.
    TENSORLOADER_HOST_DEVICE RowScore by_shares(Index row, float share) const {
        const float* logits = outputs + row * width;
        const Normaliser log_of(logits, width, 1);
        double loss = 0;
        double total = 0;
        double most = 0;
        for (Index k = 0; k < width; ++k) {
            const double wanted = read_number(labels, label_type, row * width + k);
            if (!is_share(wanted)) return {.loss = wanted, .refused = true};
            if (wanted > 0) {
                loss -= wanted * log_of(logits[k]);
                total += wanted;
                most = fmax(most, wanted);
            }
        }
        for (Index k = 0; gradient != nullptr && k < width; ++k)
            set_gradient(row * width + k, share * static_cast<float>(total * expf(log_of(logits[k])) -
                                                                     read_number(labels, label_type, row * width + k)));
        return {.loss = loss,
                .correct = most > 0 && read_number(labels, label_type, row * width + log_of.best) == most};
    }

    /// The label has an element for each output.
    TENSORLOADER_HOST_DEVICE RowScore by_element(Index row, float share) const {
        const bool binary = kind == LossKind::binary_cross_entropy;
        RowScore score{.correct = binary};
        for (Index at = row * width; at < (row + 1) * width; ++at) {
            const double x = outputs[at];
            const double wanted = read_number(labels, label_type, at);
            if (binary && !is_share(wanted)) return {.loss = wanted, .refused = true};
            score.loss += binary ? fmax(x, 0.) - x * wanted + log1p(exp(-fabs(x))) : (x - wanted) * (x - wanted);
            score.correct = score.correct && (x > 0) == (wanted > 0.5);
            const double derivative = binary ? 1 / (1 + exp(-x)) - wanted : 2 * (x - wanted);
            set_gradient(at, static_cast<float>(share * derivative / static_cast<double>(width)));
        }
        score.loss /= static_cast<double>(width);
        return score;
    }

    /// Tiny values become zero, or the backward pass would meet subnormals, which are many times slower.
    TENSORLOADER_HOST_DEVICE void set_gradient(Index at, float value) const {
        constexpr float tiny = 1e-20F;
        if (gradient != nullptr) gradient[at] = !is_nan(value) && fabsf(value) < tiny ? 0 : value;
    }
};

/// Sums over the rows that a loss has seen.
struct Tally {
    double loss = 0;
    Index correct = 0;
    Index samples = 0;
    /// The accuracy is the first of these over the second. They equal the two counts unless it is weighted.
    double correct_weight = 0;
    double weight = 0;
};

/// The first label that was out of range. A device cannot throw, so the label is kept until the host asks.
struct BadLabel {
    Index row_from_one = 0; ///< The row, counted from 1. It is 0 while there is no bad label.
    double label = 0;
    Index classes = 0; ///< 0 for a label that is a share.
};

/// What a Scorer keeps in the architecture's memory.
struct ScoreRecord {
    Tally tally;
    BadLabel bad_label;
};

/// Adds the rows' scores to the record. The job has one element, which takes the rows in order, so that the sum is the
/// same in every run. A batch with a refused row adds nothing.
struct AddUp {
    const RowScore* scores = nullptr;
    const float* weights = nullptr; ///< The rows' parts in the accuracy. Null means ones.
    Index rows = 0;
    Index classes = 0; ///< For a BadLabel.
    ScoreRecord* record = nullptr;
    bool restart = false; ///< Whether the tally starts from nothing.
    Index count = 1;

    TENSORLOADER_HOST_DEVICE void operator()(Index /*i*/) const {
        if (restart) record->tally = {};
        Tally tally = record->tally;
        for (Index row = 0; row < rows; ++row) {
            if (scores[row].refused) {
                note_bad_label(row);
                return;
            }
            add_row(tally, row);
        }
        tally.samples += rows;
        record->tally = tally;
    }

    /// It leaves the count of samples to the caller.
    TENSORLOADER_HOST_DEVICE void add_row(Tally& tally, Index row) const {
        tally.loss += scores[row].loss;
        tally.correct += scores[row].correct ? 1 : 0;
        const double weight = weights != nullptr ? weights[row] : 1;
        tally.correct_weight += scores[row].correct ? weight : 0;
        tally.weight += weight;
    }

    /// A bad label that is already noted stays.
    TENSORLOADER_HOST_DEVICE void note_bad_label(Index row) const {
        if (record->bad_label.row_from_one == 0)
            record->bad_label = BadLabel{.row_from_one = row + 1, .label = scores[row].loss, .classes = classes};
    }
};

} // namespace tensorloader::nn::detail
