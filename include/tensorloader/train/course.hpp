// One run of a Trainer: the loop on its thread, and the state that other threads wait on.
#pragma once

#include <tensorloader/train/framework.hpp>
#include <tensorloader/train/router.hpp>

namespace tensorloader::detail {

template <Architecture Arch> class Course {
public:
    Course(const Schema& schema, const TrainerOptions& options, const FrameworkRegistry<Arch>& registry,
           const Arch& arch)
        : options_(checked(options, schema)),
          router_(schema, options,
                  [&](const SharedPipeline& pipeline) { return ArchTraits<Arch>::make_backend(arch, pipeline); }),
          framework_(registry.create(router_.training->schema(), options, arch)) {}

    void run() noexcept {
        thread_ = std::this_thread::get_id();
        TrainerState end = TrainerState::failed;
        attempt([&] {
            end = run_epochs() ? TrainerState::completed
                  : stopping_  ? TrainerState::stopped
                               : TrainerState::ended_early;
        });
        router_.cancel();
        const bool stopped = attempt([&] { framework_->stop(); });
        // After a fault of its own in training, the framework's model may be spoiled, and must not replace a good file.
        if (stopped && !framework_failed_) attempt([&] { save(); });
        update([&] { status_.state = error_ ? TrainerState::failed : end; });
        if (options_.on_complete) attempt([&] { options_.on_complete(status()); });
        update([&] { status_.state = error_ ? TrainerState::failed : end, finished_ = true; });
    }

    PushResult push(const PushedSample& sample, Deadline deadline) {
        refuse_own_thread("push");
        return router_.push(sample, deadline);
    }

    void close(const std::exception_ptr& error = nullptr) const { router_.close(error); }

    /// It does not wait.
    void stop() noexcept { stopping_ = true, router_.cancel(); }

    TrainerStatus status() const {
        const Lock lock(mutex_);
        return status_;
    }

    /// Until `epochs` are complete, or the run is over.
    TrainerStatus wait(Index epochs) const {
        refuse_own_thread("wait");
        Lock lock(mutex_);
        changed_.wait(lock, [&] { return finished_ || announced_ >= epochs; });
        if (announced_ < epochs && error_) std::rethrow_exception(error_);
        return status_;
    }

    Index next_awaited() { return ++awaited_; }
    bool is_own_thread() const { return thread_.load() == std::this_thread::get_id(); }
    bool is_orphaned() const { return fork_.forked(); }

private:
    /// Whether all were completed.
    bool run_epochs() {
        for (Index epoch = 0; epoch < options_.epochs; ++epoch) {
            const std::optional<nn::Metrics> training =
                run_phase(Phase::training, epoch, *router_.training, options_.training_samples);
            if (!training) return false;
            const std::optional<nn::Metrics> validation =
                run_phase(Phase::validation, epoch, *router_.validation, options_.validation_samples);
            if (!validation) return false;
            update([&] { ++status_.epochs, status_.training = *training, status_.validation = *validation; });
            if (options_.on_epoch) options_.on_epoch(status());
            update([&] { ++announced_; });
        }
        router_.training->take(nullptr); // It is empty, but a producer may have failed since its last sample.
        return true;
    }

    /// A model that has seen no sample does not replace a file.
    void save() {
        if (!options_.save_path.empty() && (status().samples > 0 || !std::filesystem::exists(options_.save_path)))
            framework_->save(options_.save_path);
    }

    /// Nothing, if the stream ends first.
    std::optional<nn::Metrics> run_phase(Phase phase, Index epoch, PushStream& stream, Index samples) {
        nn::Metrics metrics;
        for (Index taken = 0; taken < samples;) {
            Lease lease = stream.take(nullptr);
            if (!lease || stopping_) return std::nullopt;
            const Batch<Arch> batch(std::move(lease));
            framework_failed_ = phase == Phase::training;
            if (taken == 0) framework_->start(phase, epoch);
            framework_->take(batch);
            taken += batch.valid();
            if (taken == samples) metrics = framework_->status();
            framework_failed_ = false;
            const Lock lock(mutex_);
            status_.samples += batch.valid();
        }
        return metrics;
    }

    /// Keeps the first exception, as an Error.
    template <std::invocable Action> bool attempt(Action action) noexcept {
        try {
            try {
                return action(), true;
            } catch (...) {
                fail_nested({"the training failed after ", status().epochs, " epochs"});
            }
        } catch (...) {
            update([&] { error_ = error_ ? error_ : std::current_exception(); });
            return false;
        }
    }

    template <std::invocable Change> void update(Change change) {
        const Lock lock(mutex_);
        change();
        changed_.notify_all();
    }

    void refuse_own_thread(const char* call) const {
        if (is_own_thread())
            fail({call, ": a callback or the framework cannot do that, because the trainer would wait for itself."});
    }

    const TrainerOptions options_;
    Router router_;
    const std::unique_ptr<Framework<Arch>> framework_;
    bool framework_failed_ = false;
    std::atomic<bool> stopping_ = false;
    std::atomic<Index> awaited_ = 0;
    std::atomic<std::thread::id> thread_{};
    ForkDetector fork_;

    mutable std::mutex mutex_; ///< Guards the rest.
    mutable std::condition_variable changed_;
    TrainerStatus status_;
    Index announced_ = 0; ///< Epochs whose callback has returned.
    bool finished_ = false;
    std::exception_ptr error_;
};

} // namespace tensorloader::detail
