// Defines the entry points of training_run.hpp.
#pragma once

#include <tensorloader/loader/signal.hpp>
#include <tensorloader/train/router.hpp>
#include <tensorloader/train/training_run.hpp>

#include <concepts>
#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>

namespace tensorloader::detail {

/// Refuses now what would otherwise fail only after the training.
inline const TrainerOptions& checked_trainer_options(const TrainerOptions& options, const Schema& schema) {
    const auto in_range = [](const char* name, Index value, Index least) {
        if (value < least || value > max_size / 2)
            fail({"Trainer: ", name, " is ", value, ". It must be from ", least, " to 2^61."});
    };
    in_range("training_samples", options.training_samples, 1);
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

template <std::invocable Change> void TrainingRun::publish(Change change) {
    const Lock lock(mutex_);
    change();
    changed_.notify_all();
}

template <std::invocable Action> bool TrainingRun::attempt(Action action) noexcept {
    try {
        try {
            action();
            return true;
        } catch (...) {
            fail_nested({"the training failed after ", status().epochs, " epochs"});
        }
    } catch (...) {
        publish([&] {
            if (!error_) error_ = std::current_exception();
        });
        return false;
    }
}

TENSORLOADER_ENTRY TrainingRun::TrainingRun(const Schema& schema, const TrainerOptions& options,
                                            const BackendMaker& make_backend, const FrameworkMaker& make_framework)
    : options_(checked_trainer_options(options, schema)),
      router_(std::make_unique<Router>(schema, options, make_backend)),
      framework_(make_framework(router_->training().schema())) {}

TENSORLOADER_ENTRY TrainingRun::~TrainingRun() = default;

TENSORLOADER_ENTRY void TrainingRun::run() noexcept {
    thread_ = std::this_thread::get_id();
    TrainerState end = TrainerState::failed;
    attempt([&] { end = run_epochs(); });
    router_->cancel();

    const bool stopped = attempt([&] { framework_->stop(); });
    // A model that may be half updated must not replace a good file.
    if (stopped && !inside_training_batch_) attempt([&] { save(); });

    // The state is set twice, because `on_complete` reads it and may itself fail.
    publish([&] { status_.state = error_ ? TrainerState::failed : end; });
    if (options_.on_complete) attempt([&] { options_.on_complete(status()); });
    publish([&] {
        status_.state = error_ ? TrainerState::failed : end;
        finished_ = true;
    });
}

TENSORLOADER_ENTRY PushResult TrainingRun::push(const PushedSample& sample, Deadline deadline) {
    refuse_own_thread("push");
    return router_->push(sample, deadline);
}

TENSORLOADER_ENTRY void TrainingRun::close(const std::exception_ptr& error) const { router_->close(error); }

TENSORLOADER_ENTRY void TrainingRun::stop() noexcept {
    stopping_ = true;
    router_->cancel();
}

TENSORLOADER_ENTRY TrainerStatus TrainingRun::status() const {
    const Lock lock(mutex_);
    return status_;
}

TENSORLOADER_ENTRY TrainerStatus TrainingRun::wait(Index epochs) const {
    refuse_own_thread("wait");
    Lock lock(mutex_);
    changed_.wait(lock, [&] { return finished_ || announced_epochs_ >= epochs; });
    if (announced_epochs_ < epochs && error_) std::rethrow_exception(error_);
    return status_;
}

TENSORLOADER_ENTRY TrainerStatus TrainingRun::wait_for_next_epoch() {
    const Index epochs = awaited_epochs_.fetch_add(1) + 1;
    return wait(epochs);
}

TENSORLOADER_ENTRY TrainerState TrainingRun::run_epochs() {
    const auto cut_short = [&] { return stopping_ ? TrainerState::stopped : TrainerState::ended_early; };
    for (Index epoch = 0; epoch < options_.epochs; ++epoch) {
        const std::optional<nn::Metrics> training = run_phase(Phase::training, epoch);
        if (!training) return cut_short();
        const std::optional<nn::Metrics> validation = run_phase(Phase::validation, epoch);
        if (!validation) return cut_short();
        publish([&] {
            ++status_.epochs;
            status_.training = *training;
            status_.validation = *validation;
        });
        if (options_.on_epoch) options_.on_epoch(status());
        publish([&] { ++announced_epochs_; });
    }
    // The stream has no batch left, but this throws if a producer has failed since its last sample.
    router_->training().take(nullptr);
    return TrainerState::completed;
}

TENSORLOADER_ENTRY std::optional<nn::Metrics> TrainingRun::run_phase(Phase phase, Index epoch) {
    const bool is_training = phase == Phase::training;
    PushStream& stream = is_training ? router_->training() : router_->validation();
    const Index samples = is_training ? options_.training_samples : options_.validation_samples;
    nn::Metrics metrics;
    Index taken = 0;
    while (taken < samples) {
        Lease lease = stream.take(nullptr);
        if (!lease || stopping_) return std::nullopt;
        const Index rows = lease.info().valid;
        const BatchPlace place{
            .phase = phase, .epoch = epoch, .starts_phase = taken == 0, .ends_phase = taken + rows == samples};
        inside_training_batch_ = is_training;
        metrics = framework_->take(std::move(lease), place);
        inside_training_batch_ = false;
        taken += rows;
        const Lock lock(mutex_);
        status_.samples += rows;
    }
    return metrics;
}

TENSORLOADER_ENTRY void TrainingRun::save() {
    if (options_.save_path.empty()) return;
    // A model that has seen no sample does not replace a file.
    if (status().samples > 0 || !std::filesystem::exists(options_.save_path)) framework_->save(options_.save_path);
}

TENSORLOADER_ENTRY void TrainingRun::refuse_own_thread(const char* call) const {
    if (is_own_thread())
        fail({call, ": a callback or the framework cannot do that, because the trainer would wait for itself."});
}

} // namespace tensorloader::detail
