// The part of a PushLoader that is not a template: a ring that producers and consumers fill between them.
#pragma once

#include <tensorloader/loader/engine.hpp>
#include <tensorloader/loader/staging.hpp>
#include <tensorloader/transform/fold.hpp>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct PushOptions {
    Index batch_size = 1;
    /// Samples that are held back, of which a random one leaves as each new one comes. With 0 the order is kept.
    Index shuffle_buffer = 0;
    std::uint64_t seed = 0;
    std::vector<Transform> transforms{};
    Tail tail = Tail::keep; ///< For the short batch that `close` or `flush` leaves.
    int slots = 5;          ///< Buffers in the ring, which is also the most batches that can be held at once.
};

enum class PushResult {
    accepted,
    full,  ///< There was no room in time.
    closed ///< No more samples are taken.
};

namespace detail {

using Deadline = std::optional<Clock::time_point>;

inline Deadline deadline_after(std::chrono::duration<double> timeout) {
    if (timeout.count() > 1e9) return {};
    return Clock::now() + std::chrono::duration_cast<Clock::duration>(timeout.count() > 0 ? timeout : timeout.zero());
}

/// It has no threads of its own: whoever finds a batch's samples and a free slot makes the batch. Every member may be
/// called from any thread.
class PushStream {
public:
    template <std::invocable<const SharedPipeline&> MakeBackend>
    static std::shared_ptr<PushStream> make(const Schema& schema, const PushOptions& options,
                                            MakeBackend make_backend) {
        check_options({.batch_size = options.batch_size, .slots = options.slots});
        if (options.shuffle_buffer < 0)
            fail({"shuffle_buffer is ", options.shuffle_buffer, ". It must be at least 0."});
        const Index rows =
            std::min(options.shuffle_buffer, max_bytes) + options.slots * std::min(options.batch_size, max_bytes);
        check_schema(schema);
        std::vector<Plan> plans = fold(schema, options.transforms);
        Staging staging(schema, rows, options.shuffle_buffer, options.seed);
        const SharedPipeline pipeline(new Pipeline{staging.data, std::move(plans), true});
        return std::make_shared<PushStream>(std::move(staging), output_schema(pipeline->plans), make_backend(pipeline),
                                            options);
    }

    PushStream(Staging staging, Schema output, std::unique_ptr<Backend> backend, PushOptions options)
        : options_(std::move(options)), staging_(std::move(staging)), backend_(std::move(backend)),
          ring_(std::move(output), backend_->reuse) {
        for (int i = 0; i < options_.slots; ++i) pool().add(backend_->allocate(options_.batch_size));
        pool().has_threads = true;
        meter_.stats.slots = options_.slots;
    }

    const Schema& schema() const { return pool().schema; }

    PushResult push(const PushedSample& sample, Deadline deadline) {
        staging_.check(sample);
        Lock lock = locked();
        bool waited = false;
        while (!closed_ && !has_room()) {
            if (make_batch(lock)) continue;
            if (deadline && Clock::now() >= *deadline) return PushResult::full;
            deadline ? pool().to_producers.wait_until(lock, *deadline) : pool().to_producers.wait(lock);
            waited = true;
        }
        if (closed_) return PushResult::closed;
        const Index row = staging_.reserve();
        if (waited) pool().to_producers.notify_one(); // A free slot wakes only one.
        if (!staging_.is_small()) lock.unlock();
        staging_.write(row, sample);
        if (!lock) relock(lock);
        staging_.commit(row);
        if (closed_) end_if_written();
        make_batch(lock); // Here, where the rows are in cache. Leaving it to a waiting consumer is a third slower.
        return PushResult::accepted;
    }

    void flush() {
        const Lock lock = locked();
        cut();
    }

    /// The first error is kept.
    void close(const std::exception_ptr& error = nullptr) {
        const Lock lock = locked();
        closed_ = true;
        if (!error_) error_ = error;
        end_if_written();
        pool().to_producers.notify_all();
    }

    void cancel() noexcept {
        if (pool().is_orphaned()) return;
        const Lock lock = ring_.lock();
        closed_ = cancelled_ = true;
        ring_.discard();
        pool().close();
        pool().to_producers.notify_all(), pool().to_consumers.notify_all();
    }

    static Pass begin_pass() { return {}; }

    /// The next batch, or an empty lease at the end.
    Lease take(const Pass* /*pass*/) {
        const Clock::time_point asked = Clock::now();
        Lock lock = locked();
        while (!ring_.has_ready()) {
            if (cancelled_ || (closed_ && staging_.is_empty() && !ring_.has_claimed())) return report_error(), Lease();
            ring_.require_unleased_slot();
            if (!make_batch(lock)) pool().to_consumers.wait(lock);
        }
        Lease lease = ring_.deliver();
        meter_.count(lease.info().valid, asked);
        if (closed_) pool().to_consumers.notify_all(); // That may have been the last batch.
        lock.unlock();
        lease.buffers().hand_over();
        return lease;
    }

    LoaderStats stats() const {
        const Lock lock = locked();
        return meter_.stats;
    }

private:
    SlotPool& pool() const { return ring_.pool(); }

    Lock locked() const {
        if (pool().is_orphaned())
            fail({"this PushLoader was made before a fork, and stayed in the parent. Make a new one in the child."});
        return ring_.lock();
    }

    /// Slots that are being filled hold at most a batch of rows each, so a row is then free too.
    bool has_room() const { return staging_.backlog() < pool().free_count() * options_.batch_size; }

    /// Samples that were accepted before the close are still delivered.
    void end_if_written() {
        if (!staging_.is_writing()) cut();
    }

    void cut() {
        staging_.cut(options_.tail == Tail::drop ? options_.batch_size : 1);
        pool().to_consumers.notify_all(), pool().to_producers.notify_all();
    }

    bool make_batch(Lock& lock) {
        if (cancelled_ || !staging_.has_batch(options_.batch_size) || !pool().has_free()) return false;
        Slot& slot = ring_.claim();
        const std::span<Index> rows(slot.buffers->indices,
                                    staging_.take_batch(options_.batch_size, slot.buffers->indices));
        const Index valid = std::ssize(rows);
        slot.info = {0, position_, valid, options_.tail == Tail::pad ? options_.batch_size : valid};
        position_ += valid;
        lock.unlock();
        try {
            backend_->fill(*slot.buffers, {options_.seed, 0, slot.info.first, rows, slot.info.size, nullptr, true});
        } catch (...) {
            slot.error = std::current_exception();
        }
        relock(lock);
        staging_.release(rows);
        ring_.publish(slot);
        return true;
    }

    void report_error() const try {
        if (error_) std::rethrow_exception(error_);
    } catch (...) {
        fail_nested({"a producer failed"});
    }

    const PushOptions options_;
    Staging staging_;
    const std::unique_ptr<Backend> backend_;
    Ring ring_;
    Meter meter_;
    Index position_ = 0;
    bool closed_ = false, cancelled_ = false;
    std::exception_ptr error_;
};

} // namespace detail
} // namespace tensorloader
