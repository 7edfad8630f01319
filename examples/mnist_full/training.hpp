// The training loop, on any architecture and any number of ranks.
#pragma once

#include "curves.hpp"
#include "flags.hpp"
#include "progress_bar.hpp"
#include "ranks.hpp"
#include "totals.hpp"

#include <tensorloader/nn/checkpoint.hpp>
#include <tensorloader/nn/model.hpp>
#include <tensorloader/tensorloader.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <span>
#include <sstream>
#include <string>
#include <vector>

/// Trains a model from a loader, and keeps the curves. With --checkpoint it saves the run as it goes, so that another
/// run can resume it. Each rank has one, and all must make the same calls. It refers to all that it is given.
template <tl::Architecture Arch> class Training {
public:
    using Loader = tl::DataLoader<tl::AnyDataset, Arch>;

    /// `samples` is the size of the whole training set, not of this rank's shard.
    Training(const MnistFlags& flags, const Ranks& ranks, nn::Model<Arch>& model, Loader& loader, tl::Index samples)
        : flags_(flags), ranks_(ranks), model_(model), loader_(loader), samples_(samples) {}

    /// Restores the model, the loader and the curves from what save_checkpoint wrote.
    void resume() {
        const nn::Checkpoint saved = nn::load_checkpoint(flags_.checkpoint, model_);
        std::istringstream notes(saved.notes);
        std::string saved_flags;
        std::getline(notes, saved_flags);
        notes >> this_epoch_.samples >> this_epoch_.loss >> this_epoch_.correct >> curves_;
        if (saved_flags != flags_.same_when_resumed())
            throw tl::Error(flags_.checkpoint +
                            ": it is from a run with other flags. Give the --model and --augment of that run.");
        loader_.restore(saved.loader);
        if (ranks_.is_first())
            std::printf("resuming after %.2f epochs\n", curves_.points.empty() ? 0 : curves_.points.back().epoch);
    }

    /// Trains from the loader's position to the end of its epoch.
    void finish_epoch() {
        const auto whole_epochs = static_cast<double>(loader_.epoch());
        const tl::Index start = loader_.state().position();
        if (start == 0) this_epoch_ = {};
        ProgressBar bar("epoch " + std::to_string(loader_.epoch() + 1) + "/" + std::to_string(flags_.epochs));
        std::string status;

        tl::Index position = start;
        for (auto& batch : loader_) {
            train_on(batch, learning_rate_after(whole_epochs + share_of_epoch(position)));
            if (flags_.trace) trace(batch, position);
            position = std::min(position + global_batch_size(), samples_);

            const tl::Index batches_done = position / global_batch_size();
            if (batches_done % batches_between_points == 0 || position == samples_) {
                add_point(whole_epochs + share_of_epoch(position));
                if (!flags_.checkpoint.empty() && ranks_.is_first()) save_checkpoint();
                status = this_epoch_.describe(static_cast<double>(position - start) / bar.seconds());
            }
            if (ranks_.is_first() && !flags_.trace && bar.due()) bar.draw(share_of_epoch(position), status);
        }
        if (ranks_.is_first()) bar.finish(status);
    }

    const Curves& curves() const { return curves_; }

private:
    /// The curves get a point, and the checkpoint is saved, after this many global batches and after an epoch's last.
    static constexpr tl::Index batches_between_points = 50;

    /// The samples in one batch of every rank.
    tl::Index global_batch_size() const { return flags_.batch_size * ranks_.shard().world; }

    double share_of_epoch(tl::Index position) const {
        return static_cast<double>(position) / static_cast<double>(samples_);
    }

    /// The rate falls in a line to zero. It depends only on the progress, so a resumed run needs no saved schedule.
    double learning_rate_after(double epochs) const { return flags_.learning_rate * (1 - epochs / flags_.epochs); }

    void train_on(const tl::Batch<Arch>& batch, double learning_rate) {
        model_.backward(batch, nn::SoftmaxCrossEntropy{.label = "label"});
        if (!ranks_.is_alone())
            model_.edit_gradients([&](std::span<float> gradients) { ranks_.average(gradients, batch.valid()); });
        model_.update(nn::Adam{.learning_rate = learning_rate});
    }

    /// Prints the loss and the samples of the global batch that has just been trained on.
    void trace(const tl::Batch<Arch>& batch, tl::Index position) {
        const Totals totals = take_totals(model_, ranks_);
        since_last_point_.add(totals);
        const std::vector<tl::Index> indices = indices_of_all_ranks(batch);
        if (!ranks_.is_first()) return;
        std::printf("step: epoch %lld position %lld loss %.6f samples", static_cast<long long>(batch.epoch()),
                    static_cast<long long>(position), totals.mean_loss());
        for (const tl::Index index : indices) std::printf(" %lld", static_cast<long long>(index));
        std::printf("\n");
        std::fflush(stdout);
    }

    /// Each rank fills its own places in a list of zeros, so the sum of the lists holds the indices of all. They are
    /// stored plus one, so that a zero marks a place without a sample.
    std::vector<tl::Index> indices_of_all_ranks(const tl::Batch<Arch>& batch) const {
        std::vector<double> places(global_batch_size());
        const tl::Index first_own = flags_.batch_size * ranks_.shard().rank;
        for (tl::Index row = 0; row < batch.valid(); ++row)
            places[first_own + row] = static_cast<double>(batch.indices()[row] + 1);
        ranks_.sum(places);

        std::vector<tl::Index> indices;
        for (const double stored : places)
            if (stored > 0) indices.push_back(static_cast<tl::Index>(stored) - 1);
        return indices;
    }

    /// Adds one point to the curves for all the batches since the last point.
    void add_point(double epochs) {
        since_last_point_.add(take_totals(model_, ranks_));
        if (!std::isfinite(since_last_point_.loss))
            throw tl::Error("the loss is not finite in epoch " + std::to_string(static_cast<int>(std::ceil(epochs))) +
                            ". Try a smaller --learning-rate.");
        curves_.points.push_back(
            {.epoch = epochs, .loss = since_last_point_.mean_loss(), .accuracy = since_last_point_.accuracy()});
        this_epoch_.add(since_last_point_);
        since_last_point_ = {};
    }

    /// The notes are a line of flags, a line with this epoch's totals, and a line for each point of the curves.
    void save_checkpoint() const {
        std::ostringstream notes;
        notes.precision(std::numeric_limits<double>::max_digits10);
        notes << flags_.same_when_resumed() << '\n';
        notes << this_epoch_.samples << ' ' << this_epoch_.loss << ' ' << this_epoch_.correct << '\n';
        notes << curves_;
        nn::save_checkpoint(flags_.checkpoint, model_, {.loader = loader_.state(), .notes = notes.str()});
    }

    const MnistFlags& flags_;
    const Ranks& ranks_;
    nn::Model<Arch>& model_;
    Loader& loader_;
    tl::Index samples_;
    Totals since_last_point_;
    Totals this_epoch_; ///< It counts the batches up to the last point.
    Curves curves_;
};
