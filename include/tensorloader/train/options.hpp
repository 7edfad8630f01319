// A Trainer's properties, and what it reports.
#pragma once

#include <tensorloader/nn/loss.hpp>
#include <tensorloader/transform/steps.hpp>

#include <filesystem>
#include <functional>
#include <optional>

namespace tensorloader {

enum class TrainerState {
    running,
    completed,   ///< Every epoch is done.
    ended_early, ///< The stream was closed before that.
    stopped,
    failed
};

struct TrainerStatus {
    TrainerState state = TrainerState::running;
    Index epochs = 0;  ///< Those that are complete.
    Index samples = 0; ///< Those that the framework has taken, in both phases.
    /// Of the last complete epoch.
    nn::Metrics training{}, validation{};
};

/// The order of the members is part of the interface: new ones go last.
struct TrainerOptions {
    std::string framework = "tensorloader"; ///< Its name in the registry.
    std::vector<std::string> inputs{}, labels{};
    Index training_samples = 0, validation_samples = 0; ///< In each epoch, and in that order.
    Index epochs = 1;
    std::filesystem::path load_path{}, save_path{};
    Index batch_size = 32;
    Index shuffle_buffer = 0; ///< For the training samples only.
    std::uint64_t seed = 0;
    std::vector<Transform> transforms{};
    /// By default `transforms`. Give these to keep random crops and flips out of the validation.
    std::optional<std::vector<Transform>> validation_transforms{};
    /// These run on the trainer's thread. `on_complete` runs once, after the save, however the training ends.
    std::function<void(const TrainerStatus&)> on_epoch{}, on_complete{};
};

namespace detail {

/// Refuses now what would otherwise fail only after the training.
inline const TrainerOptions& checked(const TrainerOptions& options, const Schema& schema) {
    const auto in_range = [](const char* name, Index value, Index least) {
        if (value < least || value > max_size / 2)
            fail({"Trainer: ", name, " is ", value, ". It must be from ", least, " to 2^61."});
    };
    in_range("training_samples", options.training_samples, 1),
        in_range("validation_samples", options.validation_samples, 0);
    in_range("epochs", options.epochs, 1);
    if (options.inputs.empty()) fail({"Trainer: there are no inputs. Name some of ", list_names(schema), "."});
    for (const auto* names : {&options.inputs, &options.labels})
        for (const std::string& name : *names)
            if (find_field(schema, name) < 0)
                fail({"Trainer: there is no field \"", name, "\". The schema has ", list_names(schema), "."});
    const std::filesystem::path& path = options.save_path;
    if (path.has_parent_path() && !std::filesystem::is_directory(path.parent_path()))
        fail({"Trainer: save_path is ", path.string(), ", but that folder does not exist."});
    return options;
}

} // namespace detail
} // namespace tensorloader
