// Keeps the ring filled with the batches that come next, on worker threads and in the caller's.
#pragma once

#include <tensorloader/loader/ring.hpp>

#include <thread>

namespace tensorloader::detail {

/// The caller of each member but the constructor and the destructor holds the ring's lock. Members that take the lock
/// release it while they run users' code.
class Prefetcher {
public:
    Prefetcher(Ring& ring, const Backend& backend, const LoaderOptions& options, const Body& data, int workers,
               int slots)
        : ring_(ring), backend_(backend), sampler_(options.sampler), schedule_(options), seed_(options.seed),
          data_(data), dataset_size_(data->size), guides_(is_large(*data)), order_(make_order(0)), threads_(workers) {
        for (int i = 0; i < slots; ++i) ring_.pool().add(backend_.allocate(schedule_.most_rows(order_->size())));
        ring_.pool().has_threads = workers > 0;
        int started = 0;
        try {
            for (; started < workers; ++started) threads_[started] = std::thread([this] { work(); });
        } catch (...) {
            stop();
            fail_nested({"only ", started, " of ", workers, " workers could be started, so ask for fewer"});
        }
    }

    ~Prefetcher() { stop(); }

    const Schedule& schedule() const { return schedule_; }

    /// Needs no lock.
    std::shared_ptr<const AnyOrder> make_order(Index epoch) const {
        return sampler_.make_order({dataset_size_, seed_, epoch});
    }

    /// Discards what was prefetched and goes on from `at`. `order` is that epoch's, if it is known.
    void seek(Position at, std::shared_ptr<const AnyOrder> order = nullptr) {
        ring_.discard();
        move_cursor(at);
        moved_ = true;
        if (order) order_ = std::move(order);
        ring_.pool().to_producers.notify_all();
        ring_.pool().to_consumers.notify_all();
    }

    /// Tells how long the caller took over its last batch.
    void set_pace(Clock::duration pace) { pace_ = pace; }

    /// The samples in the epoch of the first batch that is not claimed yet, or -1 if that epoch has no order yet.
    Index cursor_epoch_size() const { return order_ ? order_->size() : -1; }

    /// Does one piece of work, if there is any: orders an epoch or fills a slot. A sampler's exception is thrown to
    /// the caller whose turn it is, who says so with `is_due`; anyone else leaves that epoch alone.
    bool help(Lock& lock, bool is_due) {
        if (!order_) {
            if (ordering_ || (order_failed_ && !is_due)) return false;
            order_epoch(lock, is_due);
            return true;
        }
        if (!ring_.pool().has_free() || !schedule_.has_step(order_->size() - cursor_.offset)) return false;
        fill_next(lock);
        return true;
    }

private:
    static constexpr std::chrono::milliseconds longest_nap{20};

    /// Smaller data is left where it is: releasing it would only cost faults.
    static bool is_large(const DatasetBody& data) {
        Index bytes = 1;
        for (const Field& field : data.schema) bytes += bytes_of(field);
        return data.size > (Index{256} << 20) / bytes;
    }

    void work() {
        backend_.start_worker();
        Lock lock = ring_.lock();
        for (int naps = 0; !stopping_;) {
            if (help(lock, false))
                naps = 0;
            else if (naps < 3 && !ring_.pool().is_watched && pace_ > Signal::spin && pace_ < longest_nap)
                ++naps, nap(lock);
            else
                ring_.pool().to_producers.wait(lock, pace_ <= Signal::spin);
        }
    }

    /// Waking a worker costs the caller up to 25 microseconds, which is too much for a short step. So while the caller
    /// keeps such a pace, one worker wakes by its own clock, and wakes the others.
    void nap(Lock& lock) {
        SlotPool& pool = ring_.pool();
        pool.is_watched = true;
        pool.to_producers.wait_until(lock, Clock::now() + pace_);
        pool.is_watched = false;
        for (int slot = 1; slot < pool.free_count(); ++slot) pool.to_producers.notify_one();
    }

    void stop() noexcept {
        Lock lock = ring_.lock();
        stopping_ = true;
        ring_.pool().to_producers.notify_all();
        lock.unlock();
        for (std::thread& thread : threads_) {
            // A dataset that calls exit() destroys a static loader on one of that loader's own threads.
            if (thread.get_id() == std::this_thread::get_id())
                thread.detach();
            else if (thread.joinable())
                thread.join();
        }
        lock.lock();
        ring_.discard();
        ring_.pool().close();
    }

    void move_cursor(Position to) {
        if (to.epoch != cursor_.epoch) order_ = nullptr;
        order_failed_ = false;
        cursor_ = to;
    }

    void order_epoch(Lock& lock, bool is_due) {
        const Index epoch = cursor_.epoch;
        std::shared_ptr<const AnyOrder> order;
        std::exception_ptr error;
        ordering_ = true;
        lock.unlock();
        try {
            order = make_order(epoch);
        } catch (...) {
            error = std::current_exception();
        }
        relock(lock);
        ordering_ = false;
        ring_.pool().to_producers.notify_all();
        ring_.pool().to_consumers.notify_all();
        if (epoch != cursor_.epoch || order_) return;
        order_ = std::move(order);
        order_failed_ = error != nullptr;
        if (error && is_due) std::rethrow_exception(error);
    }

    void fill_next(Lock& lock) {
        std::shared_ptr<const AnyOrder> order = order_;
        Slot& slot = ring_.claim();
        slot.info = schedule_.share(cursor_, order->size());
        const Progress step =
            schedule_.progress(cursor_, order->size(), ring_.pool().size(), std::exchange(moved_, false));
        move_cursor(slot.info.next);
        if (!order_) ring_.pool().to_producers.notify_one();
        lock.unlock();
        try {
            if (guides_) order->guide(*data_, step);
            fill(slot, *order);
        } catch (...) {
            slot.error = std::current_exception();
        }
        order = nullptr;
        relock(lock);
        ring_.publish(slot);
    }

    void fill(Slot& slot, const AnyOrder& order) const {
        const BatchInfo& share = slot.info;
        // Only a user's sampler whose epochs grow makes a slot grow.
        if (share.size > slot.buffers->capacity) slot.buffers = backend_.allocate(schedule_.most_rows(order.size()));
        const std::span<Index> indices(slot.buffers->indices, share.valid);
        const BatchJob job{seed_, share.epoch, share.first, indices, share.size, order.permutation()};
        try {
            if (!indices.empty()) order.fill(share.first, indices);
        } catch (...) {
            fail_nested({"the sampler failed at position ", share.first, " of epoch ", share.epoch});
        }
        if (job.permutation == nullptr || order.size() > dataset_size_) check_indices(job);
        backend_.fill(*slot.buffers, job);
    }

    void check_indices(const BatchJob& job) const {
#pragma GCC unroll 8
        for (const Index& index : job.indices)
            if (static_cast<std::uint64_t>(index) >= static_cast<std::uint64_t>(dataset_size_))
                fail_index(job, &index - job.indices.data());
    }

    [[noreturn]] void fail_index(const BatchJob& job, Index row) const {
        fail({"the sampler asked for ", job.describe(row), ", but the dataset has ", dataset_size_, " samples."});
    }

    Ring& ring_;
    const Backend& backend_;
    AnySampler sampler_;
    Schedule schedule_;
    std::uint64_t seed_;
    Body data_;
    Index dataset_size_;
    bool guides_;
    Position cursor_;                       ///< Of the first step that has no slot yet.
    std::shared_ptr<const AnyOrder> order_; ///< Of the cursor's epoch, once it is made.
    Clock::duration pace_{};
    bool ordering_ = false, order_failed_ = false, stopping_ = false, moved_ = false;
    std::vector<std::thread> threads_;
};

} // namespace tensorloader::detail
