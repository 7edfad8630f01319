// A Trainer's properties, and what it reports.
#pragma once

#include <tensorloader/nn/loss.hpp>
#include <tensorloader/transform/steps.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tensorloader {

enum class TrainerState {
    running,
    completed,   ///< Every epoch is done.
    ended_early, ///< The stream was closed before that.
    stopped,
    failed
};

/// The order of the members is part of the interface: new ones go last.
struct TrainerStatus {
    TrainerState state = TrainerState::running;
    Index epochs = 0;         ///< Those that are complete.
    Index samples = 0;        ///< Those that the framework has taken, in both phases.
    nn::Metrics training{};   ///< Of the last complete epoch.
    nn::Metrics validation{}; ///< Of the last complete epoch.
    Index epoch_samples = 0;  ///< Those of `samples` that belong to the epoch that is not complete.
    /// Of that epoch. Each is zeros until its phase is over, or is cut short by `close` or `stop`.
    nn::Metrics partial_training{};
    nn::Metrics partial_validation{};
};

/// The order of the members is part of the interface: new ones go last.
struct TrainerOptions {
    std::string framework = "tensorloader"; ///< Its name in the registry.
    std::vector<std::string> inputs{};
    std::vector<std::string> labels{};
    Index training_samples = 0;   ///< In each epoch.
    Index validation_samples = 0; ///< In each epoch, after the training samples.
    Index epochs = 1;
    std::filesystem::path load_path{};
    std::filesystem::path save_path{};
    Index batch_size = 32;
    Index shuffle_buffer = 0; ///< For the training samples only.
    std::uint64_t seed = 0;   ///< For the shuffle, the transforms and, unless it is 0, the net's dropout.
    std::vector<Transform> transforms{};
    /// By default `transforms`. Give these to keep random crops and flips out of the validation.
    std::optional<std::vector<Transform>> validation_transforms{};
    /// These run on the trainer's thread. `on_complete` runs once, after the save, however the training ends.
    std::function<void(const TrainerStatus&)> on_epoch{};
    std::function<void(const TrainerStatus&)> on_complete{};
};

} // namespace tensorloader
