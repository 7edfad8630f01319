// Work on many files or chunks at once, with the error that working on them in order would give.
#pragma once

#include <tensorloader/core/progress.hpp>
#include <tensorloader/core/system/cores.hpp>
#include <tensorloader/loader/team.hpp>

#include <algorithm>
#include <concepts>
#include <exception>
#include <mutex>

namespace tensorloader::detail {

/// Calls `function(task)` for each task. Once one has thrown, no later one is started. `title` and `unit` are for the
/// reports of progress.
template <std::invocable<Index> Function>
void in_parallel(const char* title, const char* unit, Index tasks, const Function& function) {
    constexpr int most_threads = 16;
    ProgressReport report(title, unit, tasks);
    std::mutex mutex;
    Index first_failed = tasks;
    std::exception_ptr failure;
    Team(std::min(usable_cores(), most_threads)).for_each(tasks, [&](Index task, int /*member*/) {
        std::unique_lock lock(mutex);
        if (task > first_failed) return;
        lock.unlock();
        try {
            function(task);
            report.advance(1);
        } catch (...) {
            lock.lock();
            if (task > first_failed) return;
            first_failed = task;
            failure = std::current_exception();
        }
    });
    if (failure) std::rethrow_exception(failure);
    report.finish();
}

} // namespace tensorloader::detail
