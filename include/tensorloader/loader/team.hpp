// Threads that share the tasks of one job with the caller.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/cores.hpp>
#include <tensorloader/core/system/fork_detector.hpp>
#include <tensorloader/loader/signal.hpp>

#include <algorithm>
#include <concepts>
#include <exception>
#include <memory>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace tensorloader::detail {

/// Jobs are cut into tasks by their sizes alone, so the results do not depend on the number of threads. The threads
/// start with the first job that has two tasks. In a forked child, the caller works alone.
class Team {
public:
    explicit Team(int size) : size_(size) {}
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;
    ~Team() {
        if (fork_.forked()) {
            [[maybe_unused]] const Shared* abandoned = shared_.release(); // Its threads do not exist here.
            return;
        }
        Lock lock(shared_->mutex);
        shared_->stopping = true;
        shared_->posted.notify_all();
        lock.unlock();
        for (std::thread& thread : shared_->threads) thread.join();
    }

    int size() const { return size_; }

    /// Calls `function(task, member)` for each task, with `member` below `size()`. If calls throw, the other
    /// tasks still run, and then one of the exceptions is thrown here.
    template <std::invocable<Index, int> Function> void for_each(Index tasks, const Function& function) {
        run(tasks, &function,
            [](const void* erased, Index task, int member) { (*static_cast<const Function*>(erased))(task, member); });
    }

    /// Calls `function(first, length)` on pieces of [0, count).
    template <std::invocable<Index, Index> Function>
    void for_pieces(Index count, Index piece, const Function& function) {
        for_each(divide_up(count, piece),
                 [&](Index task, int /*member*/) { function(task * piece, std::min(piece, count - task * piece)); });
    }

private:
    /// Calls the job's function, whose type has been erased, with a task and a member.
    using Call = void (*)(const void*, Index, int);

    /// What the threads use. `mutex` guards it all.
    struct Shared {
        std::mutex mutex;
        Signal posted;   ///< There is a new job, or the team is stopping.
        Signal finished; ///< The job's last task is done.
        const void* function = nullptr;
        Call call = nullptr;
        Index tasks = 0;
        Index taken = 0;
        Index done = 0;
        std::exception_ptr error;
        bool stopping = false;
        std::vector<std::thread> threads;

        /// Returns when every task has been taken, though others may still be running theirs.
        void run_tasks(Lock& lock, int member) {
            while (taken < tasks) {
                const Index task = taken;
                ++taken;
                lock.unlock();
                std::exception_ptr thrown;
                try {
                    call(function, task, member);
                } catch (...) {
                    thrown = std::current_exception();
                }
                relock(lock);
                if (!error) error = std::move(thrown);
                ++done;
                if (done == tasks) finished.notify_one();
            }
        }

        void run_thread(int member) {
            Lock lock(mutex);
            while (true) {
                run_tasks(lock, member);
                if (stopping) return;
                posted.wait(lock);
            }
        }
    };

    __attribute__((noinline)) void run(Index tasks, const void* function, Call call) {
        if (tasks <= 1 || size_ == 1 || fork_.forked()) {
            for (Index task = 0; task < tasks; ++task) call(function, task, 0);
            return;
        }
        Shared& shared = *shared_;
        start_threads(std::min<Index>(size_, tasks) - 1);
        Lock lock = lock_briefly(shared.mutex);
        shared.function = function;
        shared.call = call;
        shared.tasks = tasks;
        shared.taken = 0;
        shared.done = 0;
        shared.posted.notify_all();
        shared.run_tasks(lock, 0);
        while (shared.done < tasks) shared.finished.wait(lock);
        if (shared.error) std::rethrow_exception(std::exchange(shared.error, nullptr));
    }

    /// If the system refuses a thread, the team goes on with those that it has, which changes no result.
    void start_threads(Index wanted) {
        std::vector<std::thread>& threads = shared_->threads;
        try {
            while (std::ssize(threads) < std::min(wanted, most_threads_))
                threads.emplace_back(&Shared::run_thread, shared_.get(), static_cast<int>(threads.size()) + 1);
        } catch (const std::system_error&) {
            most_threads_ = std::ssize(threads);
        }
    }

    int size_;
    Index most_threads_ = size_ - 1; ///< Beside the caller's.
    std::unique_ptr<Shared> shared_ = std::make_unique<Shared>();
    ForkDetector fork_;
};

} // namespace tensorloader::detail
