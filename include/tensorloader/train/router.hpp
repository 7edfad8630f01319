// Counts a trainer's samples, and sends each to its phase's stream. The streams are separate, so the phases cannot mix.
#pragma once

#include <tensorloader/loader/push_stream.hpp>
#include <tensorloader/train/options.hpp>

namespace tensorloader::detail {

class Router {
public:
    template <std::invocable<const SharedPipeline&> MakeBackend>
    Router(const Schema& schema, const TrainerOptions& options, MakeBackend make_backend)
        : training(PushStream::make(schema,
                                    {std::min(options.batch_size, options.training_samples),
                                     std::min(options.shuffle_buffer, options.training_samples), options.seed,
                                     options.transforms},
                                    make_backend)),
          validation(PushStream::make(schema,
                                      {std::min(options.batch_size, std::max<Index>(options.validation_samples, 1)), 0,
                                       options.seed, options.validation_transforms.value_or(options.transforms)},
                                      make_backend)),
          training_samples_(options.training_samples),
          epoch_samples_(options.training_samples + options.validation_samples), epochs_left_(options.epochs) {
        const auto alike = [](const Field& a, const Field& b) { return a.dtype == b.dtype && a.shape == b.shape; };
        const auto [a, b] =
            std::mismatch(training->schema().begin(), training->schema().end(), validation->schema().begin(), alike);
        if (a != training->schema().end())
            fail({"Trainer: the transforms give ", describe(*a), ", but validation_transforms give ", describe(*b),
                  "."});
    }

    /// Producers take turns, because a sample's phase depends on the count before it. Only one waits for room, without
    /// the lock, and meanwhile the ring is full for the others too.
    PushResult push(const PushedSample& sample, Deadline deadline) {
        Lock lock(mutex_);
        while (waiting_) {
            if (deadline && Clock::now() >= *deadline) return PushResult::full;
            deadline ? turn_.wait_until(lock, *deadline) : turn_.wait(lock);
        }
        PushStream& stream = place_ < training_samples_ ? *training : *validation;
        PushResult result = stream.push(sample, Clock::time_point());
        if (result == PushResult::full && (!deadline || Clock::now() < *deadline)) {
            waiting_ = true;
            lock.unlock();
            result = stream.push(sample, deadline); // The sample has passed its check, so this does not throw.
            relock(lock);
            waiting_ = false;
            turn_.notify_all();
        }
        if (result != PushResult::accepted) return result;
        if (++place_ == training_samples_ || place_ == epoch_samples_) stream.flush();
        if (place_ == epoch_samples_) place_ = 0, --epochs_left_;
        if (epochs_left_ == 0) close();
        return result;
    }

    void close(const std::exception_ptr& error = nullptr) const { training->close(error), validation->close(error); }
    void cancel() const noexcept { training->cancel(), validation->cancel(); }

    const std::shared_ptr<PushStream> training, validation;

private:
    std::mutex mutex_;
    Signal turn_;
    bool waiting_ = false;
    Index training_samples_, epoch_samples_, epochs_left_, place_ = 0;
};

} // namespace tensorloader::detail
