// The part of a Trainer that is not a template: the loop on its thread, and the state that other threads wait on.
#pragma once

#include <tensorloader/core/system/cores.hpp>
#include <tensorloader/core/system/semaphore.hpp>
#include <tensorloader/loader/push_stream.hpp>
#include <tensorloader/train/framework_driver.hpp>

#include <atomic>
#include <concepts>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

namespace tensorloader::detail {

class Router;

/// Producers push samples through a Router into two streams, one for each phase. `run` takes each epoch's batches from
/// those, and gives them to the framework. Every other member may be called from any thread.
class TrainingRun {
public:
    using BackendMaker = std::function<std::unique_ptr<Backend>(const SharedPipeline&)>;
    /// Its argument is the schema of the batches, after the transforms.
    using FrameworkMaker = std::function<std::unique_ptr<FrameworkDriver>(const Schema&)>;

    /// A count of epochs that is never reached, for `wait`.
    static constexpr Index until_over = INT64_MAX;

    TrainingRun(const Schema& schema, const TrainerOptions& options, const BackendMaker& make_backend,
                const FrameworkMaker& make_framework);
    ~TrainingRun();

    /// The body of the trainer's thread: trains, stops the framework, saves the model and reports how it all ended.
    void run() noexcept;

    PushResult push(const PushedSample& sample, Deadline deadline);
    void close(const std::exception_ptr& error = nullptr) const;
    /// Asks `run` to end after the batch in hand. It does not wait.
    void stop() noexcept;
    /// The same without a lock, for a signal handler. It leaves the waking of other threads to `stopper_`.
    void request_stop() noexcept;
    /// As Trainer's `stop`.
    TrainerStatus stop_and_wait();
    /// From now on, a model whose training is not complete does not replace a file.
    void abandon() noexcept { abandoned_ = true; }

    TrainerStatus status() const;
    /// Waits until `epochs` are complete, or the run is over. If it failed before they were, throws its error.
    TrainerStatus wait(Index epochs) const;
    /// The nth call waits for n epochs.
    TrainerStatus wait_for_next_epoch();

    /// Tells which thread calls `run`. It comes before any call of the user's.
    void set_thread(std::thread::id thread) { thread_ = thread; }
    bool is_own_thread() const { return thread_.load() == std::this_thread::get_id(); }
    /// Whether this process is a forked child, in which the trainer's thread does not exist.
    bool is_orphaned() const { return fork_.forked(); }

private:
    struct EpochMetrics {
        nn::Metrics training;
        nn::Metrics validation;
    };

    /// How far `wait_for_next_epoch` may fall behind. An endless stream must not fill the memory with its past.
    static constexpr Index remembered_epochs = 65536;

    /// Returns how the training ended.
    TrainerState run_epochs();
    /// Returns false if the stream ends or is stopped before the phase is over.
    bool run_phase(Phase phase, Index epoch);
    void complete_epoch();
    void save(bool is_complete);
    void run_stopper() noexcept;
    void end_stopper() noexcept;
    TrainerStatus wait_within_a_call() const noexcept;
    void refuse_own_thread(const char* call) const;

    /// Returns whether `action` ended without an exception. The first exception is kept, as an Error.
    template <std::invocable Action> bool attempt(Action action) noexcept;
    /// Calls `change` under the lock, and wakes the threads that wait.
    template <std::invocable Change> void publish(Change change);

    const TrainerOptions options_;
    const std::unique_ptr<Router> router_;
    const std::unique_ptr<FrameworkDriver> framework_;
    /// True while the framework has a training batch. It stays true if the framework throws then, which may leave the
    /// model half updated.
    bool inside_training_batch_ = false;
    std::atomic<bool> stopping_ = false;
    std::atomic<bool> abandoned_ = false;
    Semaphore stop_requested_;
    std::atomic<bool> stopper_done_ = false; ///< Whether `stopper_` has got past every lock.
    std::atomic<Index> awaited_epochs_ = 0;
    std::atomic<std::thread::id> thread_{};
    ForkDetector fork_;

    mutable std::mutex mutex_; ///< Guards the rest.
    mutable std::condition_variable changed_;
    TrainerStatus status_;                 ///< Only the trainer's thread changes it, and not once `finished_` is set.
    std::deque<EpochMetrics> past_epochs_; ///< The last of those that are complete.
    Index announced_epochs_ = 0;           ///< Those whose `on_epoch` has returned.
    std::atomic<bool> finished_ = false;   ///< Whether `on_complete` has returned.
    std::exception_ptr error_;
    bool warned_of_lost_epochs_ = false;

    std::thread stopper_; ///< It sleeps until `request_stop`.
};

} // namespace tensorloader::detail

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/train/training_run.ipp>
#endif
