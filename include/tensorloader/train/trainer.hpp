// Trains on samples as they are pushed, on a thread of its own.
#pragma once

#include <tensorloader/train/course.hpp>

namespace tensorloader {

/// Each epoch is its training samples and then its validation samples, told apart by count. Every member may be called
/// from any thread.
template <Architecture Arch = Cpu> class Trainer {
public:
    /// `schema` describes a sample as it is pushed. The registry is not needed afterwards.
    Trainer(const Schema& schema, const TrainerOptions& options, const FrameworkRegistry<Arch>& registry,
            const Arch& arch = {})
        : course_(std::make_shared<detail::Course<Arch>>(schema, options, registry, arch)),
          thread_([course = course_] { course->run(); }) {}

    Trainer(const Trainer&) = delete;
    Trainer& operator=(const Trainer&) = delete;

    /// Stops and saves. Only `wait` and `stop` can report an error.
    ~Trainer() {
        if (course_->is_orphaned()) {
            std::construct_at(&thread_); // The thread does not exist in a forked child, so it cannot be joined.
            return;
        }
        course_->stop();
        course_->is_own_thread() ? thread_.detach() : thread_.join();
    }

    /// As PushLoader's. False means that the sample was refused: the last epoch has all of its own, or the training is
    /// over.
    [[nodiscard]] bool push(const PushedSample& sample) { return course()->push(sample, {}) == PushResult::accepted; }
    [[nodiscard]] PushResult try_push(const PushedSample& sample, std::chrono::duration<double> timeout = {}) {
        return course()->push(sample, detail::deadline_after(timeout));
    }

    /// Ends the stream, without waiting. The samples that were accepted are still trained on, and the model is saved.
    void close() { course()->close(); }
    /// The same, but `wait` then throws an Error with this exception's message.
    void fail(const std::exception_ptr& error) {
        if (!error) detail::fail({"fail: there is no exception. Call it in a catch block, or give it one."});
        course()->close(error);
    }
    template <std::derived_from<std::exception> Exception> void fail(const Exception& error) {
        fail(std::make_exception_ptr(error));
    }

    /// Drops the samples that are queued, and waits only for the batch in hand and the save. In a callback it does not
    /// wait.
    TrainerStatus stop() {
        const auto kept = course();
        kept->stop();
        return kept->is_own_thread() ? kept->status() : kept->wait(INT64_MAX);
    }

    /// Waits until the training is over and the model is saved. Throws if it failed.
    TrainerStatus wait() { return course()->wait(INT64_MAX); }

    /// The nth call waits until n epochs are complete, or as `wait` does if they never will be.
    TrainerStatus wait_for_epoch() {
        const auto kept = course();
        return kept->wait(kept->next_awaited());
    }

    TrainerStatus status() const { return course()->status(); }

private:
    /// A copy, so that a call that is waiting survives the trainer.
    std::shared_ptr<detail::Course<Arch>> course() const {
        if (course_->is_orphaned())
            detail::fail({"this trainer was made before a fork, and its thread stayed in the parent."});
        return course_;
    }

    const std::shared_ptr<detail::Course<Arch>> course_;
    std::thread thread_;
};

} // namespace tensorloader
