// The part of a PushLoader that is not a template: a ring that producers and consumers fill between them.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/loader/push_options.hpp>
#include <tensorloader/loader/range_loop.hpp>
#include <tensorloader/loader/ring.hpp>
#include <tensorloader/loader/staging.hpp>
#include <tensorloader/loader/stats.hpp>

#include <optional>

namespace tensorloader::detail {

/// The time at which waiting must end, or nothing to wait for as long as it takes.
using Deadline = std::optional<Clock::time_point>;

inline Deadline deadline_after(std::chrono::duration<double> timeout) {
    constexpr double never = 1e9; // In seconds. A much longer timeout would overflow the clock.
    if (is_nan(timeout.count())) return Clock::now();
    if (timeout.count() > never) return {};
    return Clock::now() + std::chrono::duration_cast<Clock::duration>(timeout.count() > 0 ? timeout : timeout.zero());
}

/// It has no threads of its own: whoever finds a batch's samples and a free slot makes the batch. Every member may be
/// called from any thread, and does what the PushLoader's of the same name does.
class PushStream {
public:
    /// What a stream needs before it can have a backend.
    struct Prepared {
        Staging staging;
        SharedPipeline pipeline; ///< Its dataset is the rows of `staging`.
    };

    template <std::invocable<const SharedPipeline&> MakeBackend>
    static std::shared_ptr<PushStream> make(const Schema& schema, const PushOptions& options,
                                            MakeBackend make_backend) try {
        Prepared prepared = prepare(schema, options);
        std::unique_ptr<Backend> backend = make_backend(prepared.pipeline);
        return std::make_shared<PushStream>(std::move(prepared), std::move(backend), options);
    } catch (...) {
        rethrow_as_error("PushLoader");
    }

    PushStream(Prepared prepared, std::unique_ptr<Backend> backend, PushOptions options);

    const Schema& schema() const { return pool().schema; }

    /// For a thread of the library's own that will take batches.
    void start_worker() const noexcept { backend_->start_worker(); }

    PushResult push(const PushedSample& sample, Deadline deadline);
    void flush();
    /// If several calls give an error, the first is kept.
    void close(const std::exception_ptr& error = nullptr);
    void cancel() noexcept;

    /// A loop over a stream ends only with the stream, so it needs no state.
    static RangeLoop begin_loop() { return {}; }
    /// The next batch, or an empty lease at the end of the stream.
    Lease take(const RangeLoop* loop);

    LoaderStats stats() const;

private:
    static Prepared prepare(const Schema& schema, const PushOptions& options);

    SlotPool& pool() const { return ring_.pool(); }
    Lock take_lock() const;

    // The caller of these holds the lock.
    bool has_room() const;
    bool has_ended() const;
    void flush_staging();
    bool try_make_batch(Lock& lock);
    void throw_producers_error() const;

    const PushOptions options_;
    Staging staging_;
    const std::unique_ptr<Backend> backend_;
    Ring ring_;
    Meter meter_;
    Index position_ = 0; ///< The samples that have been given to batches.
    bool closed_ = false;
    bool cancelled_ = false;
    std::exception_ptr error_;
};

} // namespace tensorloader::detail

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/loader/push_stream.ipp>
#endif
