// The model's metrics as sums, which unlike means can be added up over batches and over ranks.
#pragma once

#include "ranks.hpp"

#include <tensorloader/nn/model.hpp>

#include <cstdio>
#include <string>

namespace nn = tensorloader::nn;

struct Totals {
    double samples = 0;
    double loss = 0;
    double correct = 0;

    void add(const Totals& more) {
        samples += more.samples;
        loss += more.loss;
        correct += more.correct;
    }

    double mean_loss() const { return loss / samples; }
    double accuracy() const { return correct / samples; }

    std::string describe(double samples_a_second) const {
        char text[160];
        std::snprintf(text, sizeof text, "loss %.4f, accuracy %.4f, %.0f samples/s", mean_loss(), accuracy(),
                      samples_a_second);
        return text;
    }
};

/// Returns the totals of all ranks since the last call, and resets the model's metrics. Every rank must call it. On a
/// GPU, it waits for the batches that it counts.
template <tl::Architecture Arch> Totals take_totals(nn::Model<Arch>& model, const Ranks& ranks) {
    const nn::Metrics own = model.metrics();
    const auto samples = static_cast<double>(own.samples);
    double sums[] = {samples, samples * own.loss, samples * own.accuracy};
    ranks.sum(sums);
    model.reset_metrics();
    return {.samples = sums[0], .loss = sums[1], .correct = sums[2]};
}
