// Counts a trainer's samples, and sends each to its phase's stream. The streams are separate, so the phases cannot mix.
#pragma once

#include <tensorloader/loader/push_stream.hpp>
#include <tensorloader/loader/signal.hpp>
#include <tensorloader/train/options.hpp>

#include <algorithm>
#include <concepts>
#include <exception>
#include <memory>
#include <mutex>

namespace tensorloader::detail {

class Router {
public:
    template <std::invocable<const SharedPipeline&> MakeBackend>
    Router(const Schema& schema, const TrainerOptions& options, const MakeBackend& make_backend)
        : training_(PushStream::make(schema, training_options(options), make_backend)),
          validation_(PushStream::make(schema, validation_options(options), make_backend)),
          training_samples_(options.training_samples),
          epoch_samples_(options.training_samples + options.validation_samples), epochs_left_(options.epochs) {
        check_alike(training_->schema(), validation_->schema());
    }

    PushStream& training() const { return *training_; }
    PushStream& validation() const { return *validation_; }

    /// Producers take turns, because a sample's phase depends on the count before it. Only one waits for room, without
    /// the lock, and meanwhile the ring is full for the others too.
    PushResult push(const PushedSample& sample, Deadline deadline) {
        Lock lock(mutex_);
        if (!wait_for_turn(lock, deadline)) return PushResult::full;
        PushStream& stream = place_in_epoch_ < training_samples_ ? training() : validation();
        const Clock::time_point already_past{};
        PushResult result = stream.push(sample, already_past);
        if (result == PushResult::full && (!deadline || Clock::now() < *deadline)) {
            one_waits_for_room_ = true;
            lock.unlock();
            result = stream.push(sample, deadline); // The sample has passed its check, so this does not throw.
            relock(lock);
            one_waits_for_room_ = false;
            turn_ended_.notify_all();
        }
        if (result == PushResult::accepted) count_sample(stream);
        return result;
    }

    void close(const std::exception_ptr& error = nullptr) const {
        training_->close(error);
        validation_->close(error);
    }

    void cancel() const noexcept {
        training_->cancel();
        validation_->cancel();
    }

private:
    static PushOptions training_options(const TrainerOptions& options) {
        return {.batch_size = std::min(options.batch_size, options.training_samples),
                .shuffle_buffer = std::min(options.shuffle_buffer, options.training_samples),
                .seed = options.seed,
                .transforms = options.transforms};
    }

    static PushOptions validation_options(const TrainerOptions& options) {
        return {.batch_size = std::min(options.batch_size, std::max<Index>(options.validation_samples, 1)),
                .seed = options.seed,
                .transforms = options.validation_transforms.value_or(options.transforms)};
    }

    /// The framework is made for one schema, so the batches of both phases must have the same types and shapes.
    static void check_alike(const Schema& trained, const Schema& validated) {
        for (std::size_t i = 0; i < trained.size(); ++i)
            if (trained[i].dtype != validated[i].dtype || trained[i].shape != validated[i].shape)
                fail({"Trainer: the transforms give ", describe(trained[i]), ", but validation_transforms give ",
                      describe(validated[i]), "."});
    }

    /// Waits until no other producer is waiting for room. False if the deadline comes first.
    bool wait_for_turn(Lock& lock, const Deadline& deadline) {
        while (one_waits_for_room_) {
            if (!deadline)
                turn_ended_.wait(lock);
            else if (Clock::now() < *deadline)
                turn_ended_.wait_until(lock, *deadline);
            else
                return false;
        }
        return true;
    }

    /// A phase's last sample sends on what its stream still holds, and the last epoch's last one closes both streams.
    void count_sample(PushStream& stream) {
        ++place_in_epoch_;
        if (place_in_epoch_ == training_samples_ || place_in_epoch_ == epoch_samples_) stream.flush();
        if (place_in_epoch_ == epoch_samples_) {
            place_in_epoch_ = 0;
            --epochs_left_;
        }
        if (epochs_left_ == 0) close();
    }

    const std::shared_ptr<PushStream> training_;
    const std::shared_ptr<PushStream> validation_;
    const Index training_samples_;
    const Index epoch_samples_;

    std::mutex mutex_; ///< Guards the rest.
    Signal turn_ended_;
    bool one_waits_for_room_ = false;
    Index epochs_left_;
    Index place_in_epoch_ = 0; ///< That of the next sample.
};

} // namespace tensorloader::detail
