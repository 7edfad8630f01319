// Trains on samples as they are pushed, on a thread of its own.
#pragma once

#include <tensorloader/train/training_run.hpp>

#include <chrono>
#include <concepts>
#include <exception>
#include <memory>
#include <thread>

namespace tensorloader {

/// Each epoch is its training samples and then its validation samples, told apart by count. Every member may be called
/// from any thread.
template <Architecture Arch = Cpu> class Trainer {
public:
    /// `schema` describes a sample as it is pushed. The registry is not needed afterwards.
    Trainer(const Schema& schema, const TrainerOptions& options, const FrameworkRegistry<Arch>& registry,
            const Arch& arch = {}) try
        : run_(make_run(schema, options, registry, arch)), thread_([run = run_] { run->run(); }) {
        run_->set_thread(thread_.get_id());
    } catch (...) {
        detail::rethrow_as_error("Trainer");
    }

    Trainer(const Trainer&) = delete;
    Trainer& operator=(const Trainer&) = delete;

    /// Stops and saves. Only `wait` and `stop` can report an error. If an exception is what destroys the trainer, an
    /// unfinished model does not replace a file.
    ~Trainer() {
        if (run_->is_orphaned()) {
            std::construct_at(&thread_); // The thread does not exist in a forked child, so it cannot be joined.
            return;
        }
        if (std::uncaught_exceptions() > exceptions_at_start_) run_->abandon();
        run_->stop();
        // A callback may destroy the trainer, and a thread cannot join itself.
        if (run_->is_own_thread())
            thread_.detach();
        else
            thread_.join();
    }

    /// As PushLoader's. False means that the sample was refused: the last epoch has all of its own, or the training is
    /// over.
    [[nodiscard]] bool push(const PushedSample& sample) {
        return shared_run()->push(sample, {}) == PushResult::accepted;
    }
    [[nodiscard]] PushResult try_push(const PushedSample& sample, std::chrono::duration<double> timeout = {}) {
        return shared_run()->push(sample, detail::deadline_after(timeout));
    }

    /// Ends the stream, without waiting. The samples that were accepted are still trained on, and the model is saved.
    void close() { shared_run()->close(); }
    /// The same, but `wait` then throws an Error with this exception's message.
    void fail(const std::exception_ptr& error) {
        if (!error) detail::fail({"fail: there is no exception. Call it in a catch block, or give it one."});
        shared_run()->close(error);
    }
    template <std::derived_from<std::exception> Exception> void fail(const Exception& error) {
        fail(std::make_exception_ptr(error));
    }

    /// Drops the samples that are queued, and waits only for the batch in hand and the save. In a callback it does not
    /// wait. In a signal handler that has interrupted a call to a trainer, it returns `running` if that call holds it
    /// up.
    TrainerStatus stop() { return shared_run()->stop_and_wait(); }

    /// Starts what `stop` does, and returns at once. It takes no lock, so a signal handler may always call it.
    void request_stop() noexcept { run_->request_stop(); }

    /// Waits until the training is over and the model is saved. Throws if it failed.
    TrainerStatus wait() { return shared_run()->wait(detail::TrainingRun::until_over); }

    /// The nth call waits until n epochs are complete, or as `wait` does if they never will be. If later ones are
    /// complete too, it gives the status as it was after the nth.
    TrainerStatus wait_for_epoch() { return shared_run()->wait_for_next_epoch(); }

    TrainerStatus status() const { return shared_run()->status(); }

private:
    static std::shared_ptr<detail::TrainingRun> make_run(const Schema& schema, const TrainerOptions& options,
                                                         const FrameworkRegistry<Arch>& registry, const Arch& arch) {
        const auto make_backend = [&](const detail::SharedPipeline& pipeline) {
            return detail::ArchTraits<Arch>::make_backend(arch, pipeline);
        };
        const auto make_framework = [&](const Schema& batches) {
            return std::make_unique<detail::FrameworkDriverFor<Arch>>(registry.create(batches, options, arch));
        };
        return std::make_shared<detail::TrainingRun>(schema, options, make_backend, make_framework);
    }

    /// Returns a copy of the pointer, so that a call that is waiting survives the trainer's destruction.
    std::shared_ptr<detail::TrainingRun> shared_run() const {
        if (run_->is_orphaned())
            detail::fail({"this trainer was made before a fork, and its thread stayed in the parent."});
        return run_;
    }

    const int exceptions_at_start_ = std::uncaught_exceptions();
    const std::shared_ptr<detail::TrainingRun> run_;
    std::thread thread_;
};

} // namespace tensorloader
