// A loader's own threads.
#pragma once

#include <tensorloader/loader/interrupter.hpp>
#include <tensorloader/loader/prefetcher.hpp>

#include <thread>
#include <vector>

namespace tensorloader::detail {

/// Each thread does the prefetcher's work while there is any, and idles when there is none.
class Workers {
public:
    Workers(Ring& ring, Prefetcher& prefetcher, const Backend& backend, int count)
        : ring_(ring), prefetcher_(prefetcher), backend_(backend), threads_(count) {
        ring_.pool().has_threads = count > 0;
        int started = 0;
        try {
            for (; started < count; ++started) threads_[started] = std::thread([this, started] { run(started + 1); });
        } catch (...) {
            stop();
            fail_nested({"only ", started, " of ", count, " workers could be started, so ask for fewer"});
        }
    }
    Workers(const Workers&) = delete;
    Workers& operator=(const Workers&) = delete;
    ~Workers() { stop(); }

    bool is_own_thread() const {
        for (const std::thread& thread : threads_)
            if (thread.get_id() == std::this_thread::get_id()) return true;
        return false;
    }

    /// For a loader that a dataset or a sampler destroys on one of these threads, which is then still in the middle of
    /// its work. This stops the other threads, and the calling one releases `engine` as the last thing that it does.
    void stop_from_own_thread(std::shared_ptr<void> engine) {
        stop();
        engine_to_release_ = std::move(engine);
    }

private:
    void run(int number) {
        backend_.start_worker();
        own_loader_is_stopping = &stopping_;
        Lock lock = ring_.lock();
        int naps = 0;
        while (!stopping_) {
            if (prefetcher_.try_work(lock, Volunteer::worker, number) || prefetcher_.try_idle_work(lock))
                naps = 0;
            else
                prefetcher_.pacer().idle(lock, naps);
        }
        own_loader_is_stopping = nullptr;
        // Releasing the engine destroys this object and the mutex, so the lock goes first.
        const std::shared_ptr<void> engine = std::move(engine_to_release_);
        lock.unlock();
    }

    /// Waits for the batches that are being made. Nothing will be filled after that, so it closes the pool too.
    void stop() noexcept {
        // An error's destructor is a user's code, and must not hold up a thread that is giving a batch back.
        std::vector<std::exception_ptr> errors;
        Lock lock = ring_.lock();
        stopping_ = true;
        ring_.discard(&errors);
        ring_.pool().to_producers.notify_all();
        lock.unlock();
        for (std::thread& thread : threads_) {
            if (thread.get_id() == std::this_thread::get_id())
                thread.detach();
            else if (thread.joinable())
                thread.join();
        }
        lock.lock();
        ring_.pool().close();
        lock.unlock();
    }

    Ring& ring_;
    Prefetcher& prefetcher_;
    const Backend& backend_;
    std::atomic<bool> stopping_{false}; ///< It is atomic because a dataset may read it without the lock.
    std::shared_ptr<void> engine_to_release_;
    std::vector<std::thread> threads_;
};

} // namespace tensorloader::detail
