// Defines the entry points of training_run.hpp.
#pragma once

#include <tensorloader/core/system/signals_blocked.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/loader/signal.hpp>
#include <tensorloader/train/call_marker.hpp>
#include <tensorloader/train/router.hpp>
#include <tensorloader/train/training_run.hpp>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <concepts>
#include <exception>
#include <filesystem>
#include <memory>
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
      framework_(make_framework(router_->training().schema())) {
    const SignalsBlocked blocked; // A handler on that thread would keep it from its work.
    stopper_ = std::thread([this] { run_stopper(); });
}

TENSORLOADER_ENTRY TrainingRun::~TrainingRun() { end_stopper(); }

TENSORLOADER_ENTRY void TrainingRun::run() noexcept {
    router_->training().start_worker();
    TrainerState end = TrainerState::failed;
    attempt([&] { end = run_epochs(); });
    router_->cancel();

    const bool stopped = attempt([&] { framework_->stop(); });
    // A model that may be half updated must not replace a good file.
    if (stopped && !inside_training_batch_) attempt([&] { save(end == TrainerState::completed); });

    // The state is set twice, because `on_complete` reads it and may itself fail.
    publish([&] { status_.state = error_ ? TrainerState::failed : end; });
    if (options_.on_complete) attempt([&] { options_.on_complete(status()); });
    publish([&] {
        status_.state = error_ ? TrainerState::failed : end;
        finished_ = true;
    });
    end_stopper();
}

TENSORLOADER_ENTRY PushResult TrainingRun::push(const PushedSample& sample, Deadline deadline) {
    refuse_own_thread("push");
    if (stopping_) return PushResult::closed;
    const CallMarker marker;
    return router_->push(sample, deadline);
}

TENSORLOADER_ENTRY void TrainingRun::close(const std::exception_ptr& error) const {
    const CallMarker marker;
    router_->close(error);
}

TENSORLOADER_ENTRY void TrainingRun::stop() noexcept {
    const CallMarker marker;
    stopping_ = true;
    router_->cancel();
}

TENSORLOADER_ENTRY void TrainingRun::request_stop() noexcept {
    stopping_ = true;
    stop_requested_.post();
}

TENSORLOADER_ENTRY TrainerStatus TrainingRun::stop_and_wait() {
    request_stop(); // This may be a signal handler, which must not free the queued samples itself.
    if (is_own_thread()) return status_;
    return CallMarker::is_set() ? wait_within_a_call() : wait(until_over);
}

/// A signal handler has interrupted another call, which may hold a lock that the trainer needs before it can end. So
/// this takes no lock, and gives up waiting if the trainer is stuck. The trainer then stops once the handler has
/// returned.
TENSORLOADER_ENTRY TrainerStatus TrainingRun::wait_within_a_call() const noexcept {
    constexpr std::chrono::milliseconds time_for_locks{250};
    constexpr std::chrono::seconds time_for_saving{10};
    const auto becomes_true = [](const std::atomic<bool>& flag, Clock::duration patience) {
        const Clock::time_point deadline = Clock::now() + patience;
        while (!flag && Clock::now() < deadline) std::this_thread::sleep_for(std::chrono::milliseconds(1));
        return flag.load();
    };
    const int interrupted_errno = errno;
    const bool is_over = becomes_true(stopper_done_, time_for_locks) && becomes_true(finished_, time_for_saving);
    errno = interrupted_errno;
    return is_over ? status_ : TrainerStatus{};
}

TENSORLOADER_ENTRY void TrainingRun::run_stopper() noexcept {
    const CallMarker marker;
    stop_requested_.wait();
    stop();
    // Getting this lock, like those that `stop` took, shows that no interrupted call holds it.
    const Lock lock(mutex_);
    stopper_done_ = true;
}

TENSORLOADER_ENTRY void TrainingRun::end_stopper() noexcept {
    stop_requested_.post();
    if (stopper_.joinable()) stopper_.join();
}

TENSORLOADER_ENTRY TrainerStatus TrainingRun::status() const {
    const CallMarker marker;
    const Lock lock(mutex_);
    return status_;
}

TENSORLOADER_ENTRY TrainerStatus TrainingRun::wait(Index epochs) const {
    refuse_own_thread("wait");
    const CallMarker marker;
    Lock lock(mutex_);
    changed_.wait(lock, [&] { return finished_ || announced_epochs_ >= epochs; });
    if (announced_epochs_ < epochs && error_) std::rethrow_exception(error_);
    return status_;
}

TENSORLOADER_ENTRY TrainerStatus TrainingRun::wait_for_next_epoch() {
    const Index epochs = awaited_epochs_.fetch_add(1) + 1;
    const TrainerStatus now = wait(epochs);
    if (now.epochs <= epochs) return now;

    const CallMarker marker;
    Lock lock(mutex_);
    const Index oldest = status_.epochs + 1 - std::ssize(past_epochs_);
    const Index given = std::max(epochs, oldest);
    const EpochMetrics metrics = past_epochs_[given - oldest];
    const bool warns = given > epochs && !std::exchange(warned_of_lost_epochs_, true);
    lock.unlock();
    if (warns)
        warn({"wait_for_epoch: epoch ", epochs, " is more than ", remembered_epochs, " epochs ago, so this is epoch ",
              given, ". Use on_epoch to see every one."});
    return {.epochs = given,
            .samples = given * (options_.training_samples + options_.validation_samples),
            .training = metrics.training,
            .validation = metrics.validation};
}

TENSORLOADER_ENTRY TrainerState TrainingRun::run_epochs() {
    for (Index epoch = 0; epoch < options_.epochs; ++epoch) {
        const bool is_whole = run_phase(Phase::training, epoch) && run_phase(Phase::validation, epoch);
        if (!is_whole) return stopping_ ? TrainerState::stopped : TrainerState::ended_early;
        complete_epoch();
    }
    // The stream has no batch left, but this throws if a producer has failed since its last sample.
    router_->training().take(nullptr);
    return TrainerState::completed;
}

TENSORLOADER_ENTRY bool TrainingRun::run_phase(Phase phase, Index epoch) {
    const bool is_training = phase == Phase::training;
    PushStream& stream = is_training ? router_->training() : router_->validation();
    const Index samples = is_training ? options_.training_samples : options_.validation_samples;
    Index taken = 0;
    while (taken < samples) {
        Lease lease = stream.take(nullptr);
        if (!lease || stopping_) break;
        const Index rows = lease.info().valid;
        inside_training_batch_ = is_training;
        framework_->take(std::move(lease), {.phase = phase, .epoch = epoch, .starts_phase = taken == 0});
        inside_training_batch_ = false;
        taken += rows;
        const Lock lock(mutex_);
        status_.samples += rows;
        status_.epoch_samples += rows;
    }
    if (taken > 0) {
        inside_training_batch_ = is_training; // A framework may find out only now that a batch went wrong.
        const nn::Metrics metrics = framework_->status();
        inside_training_batch_ = false;
        const Lock lock(mutex_);
        (is_training ? status_.partial_training : status_.partial_validation) = metrics;
    }
    return taken == samples;
}

TENSORLOADER_ENTRY void TrainingRun::complete_epoch() {
    publish([&] {
        past_epochs_.push_back({status_.partial_training, status_.partial_validation});
        if (std::ssize(past_epochs_) > remembered_epochs) past_epochs_.pop_front();
        ++status_.epochs;
        status_.epoch_samples = 0;
        status_.training = std::exchange(status_.partial_training, {});
        status_.validation = std::exchange(status_.partial_validation, {});
    });
    if (options_.on_epoch) options_.on_epoch(status());
    publish([&] { ++announced_epochs_; });
}

TENSORLOADER_ENTRY void TrainingRun::save(bool is_complete) {
    if (options_.save_path.empty()) return;
    const bool may_replace = is_complete || (status().samples > 0 && !abandoned_);
    if (may_replace || !std::filesystem::exists(options_.save_path)) framework_->save(options_.save_path);
}

TENSORLOADER_ENTRY void TrainingRun::refuse_own_thread(const char* call) const {
    if (is_own_thread())
        fail({call, ": a callback or the framework cannot do that, because the trainer would wait for itself."});
}

} // namespace tensorloader::detail
