// Applies a loss to a net's output, and keeps the running sums in the architecture's memory.
#pragma once

#include <tensorloader/nn/feed.hpp>
#include <tensorloader/nn/inputs.hpp>
#include <tensorloader/nn/loss.hpp>
#include <tensorloader/nn/node_pass.hpp>

#include <string>

namespace tensorloader::nn::detail {

/// A device cannot throw, so a label that is out of range is noted beside the sums, and reported when they are next
/// read.
class Scorer {
public:
    Scorer(Math& math, bool weighted_accuracy) : math_(math), weighted_accuracy_(weighted_accuracy) { store({}); }

    /// Adds the batch to the sums, and sets the output's gradient, times `scale`, if it has room for one.
    void score(const Feed& feed, const Objective& loss, const PassTensor& output, float scale) {
        const std::size_t label = needed_field(feed.schema, loss.label);
        const bool soft = loss.kind == LossKind::softmax_cross_entropy && feed.schema[label].shape.elements() > 1;
        const LossKind kind = soft ? LossKind::soft_labels : loss.kind;
        const Index width = checked_width(feed, kind, feed.schema[label], output.shape);
        const float* weights = loss.weight.empty() ? nullptr : weights_in(feed, loss.weight);
        if (feed.rows == 0) return;
        RowScore* scores = scores_.reserve(math_, feed.rows);
        math_.run(Score{.kind = kind,
                        .outputs = output.data,
                        .width = width,
                        .labels = feed.buffers.outputs[label],
                        .label_type = feed.schema[label].dtype,
                        .weights = weights,
                        .gradient = output.gradient,
                        .gradient_scale = scale,
                        .scores = scores,
                        .count = feed.rows});
        const Index classes = kind == LossKind::softmax_cross_entropy ? width : 0;
        math_.run(AddUp{.scores = scores,
                        .weights = weighted_accuracy_ ? weights : nullptr,
                        .rows = feed.rows,
                        .classes = classes,
                        .record = record_.data()});
        if (math_.on_host()) check_labels(); // On the host there is nothing to wait for.
    }

    /// Waits for the work so far, and throws if it met a label that is out of range.
    void check_labels() { tally(); }

    /// The sums, after the same wait and the same check.
    Tally tally() {
        ScoreRecord record;
        math_.download(record_.data(), &record, sizeof record);
        const BadLabel& bad = record.bad_label;
        if (bad.row_from_one == 0) return record.tally;
        store(record.tally); // This clears the note, so that the label is reported once.
        fail({"row ", bad.row_from_one - 1, math_.on_host() ? " of the batch" : " of an earlier batch",
              " has the label ", bad.label, ", but ",
              bad.classes == 0 ? "a label for each output is from 0 to 1."
                               : join({"the graph has ", bad.classes, " outputs. Labels count from 0."})});
    }

    void store(const Tally& tally) {
        ScoreRecord record{tally, {}};
        if (!weighted_accuracy_) {
            record.tally.correct_weight = static_cast<double>(tally.correct);
            record.tally.weight = static_cast<double>(tally.samples);
        }
        math_.upload(&record, record_.reserve(math_, 1), sizeof record);
    }

    void reset() { math_.run(AddUp{.record = record_.data(), .restart = true}); }

private:
    /// Checks that the output fits the label, and returns how many outputs a row has.
    static Index checked_width(const Feed& feed, LossKind kind, const Field& label, const Shape& output) {
        const Index width = output.rank() > 0 ? without_first_axis(output).elements() : 0;
        if (kind == LossKind::softmax_cross_entropy) {
            if (is_float(label.dtype) || label.shape.elements() != 1)
                fail(
                    {"the loss needs one integer a sample, but the batch has ", describe(label), ". Add a cast step."});
            if (output.rank() != 2 || output[0] != feed.rows || width == 0)
                fail({"the loss needs an output of [rows, classes], but ", feed.rows, " rows give ", to_string(output),
                      "."});
            return width;
        }
        const bool has_rows = width > 0 && output[0] == feed.rows;
        const bool rank_fits = kind != LossKind::soft_labels || output.rank() == 2;
        // A label of another rank only needs as many elements, but one of the same rank must have the same shape.
        const bool shape_differs =
            output.rank() > 2 && label.shape.rank() == output.rank() - 1 && label.shape != without_first_axis(output);
        if (!has_rows || !rank_fits || label.shape.elements() != width || shape_differs)
            fail({"the loss needs a label for each output, but ", feed.rows, " rows give ", to_string(output),
                  " and a sample has ", describe(label), "."});
        return width;
    }

    static const float* weights_in(const Feed& feed, const std::string& name) {
        const std::size_t field = needed_field(feed.schema, name);
        if (feed.schema[field].dtype != DType::f32 || feed.schema[field].shape.elements() != 1)
            fail({"the loss needs one f32 weight a sample, but the batch has ", describe(feed.schema[field]),
                  ". Add a cast step."});
        return reinterpret_cast<const float*>(feed.buffers.outputs[field]);
    }

    Math& math_;
    bool weighted_accuracy_;
    MathArray<RowScore> scores_;
    MathArray<ScoreRecord> record_;
};

} // namespace tensorloader::nn::detail
