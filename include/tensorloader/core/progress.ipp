// Defines the entry points of progress.hpp.
#pragma once

#include <tensorloader/core/process_handler.hpp>
#include <tensorloader/core/progress.hpp>

#include <atomic>
#include <chrono>
#include <thread>

namespace tensorloader {
namespace detail {

inline ProcessHandler<const PassProgress&>& progress_handler() {
    static ProcessHandler<const PassProgress&> handler;
    return handler;
}

struct ProgressReport::State {
    void report(Index count) {
        constexpr std::chrono::milliseconds interval{100};
        progress.done = count;
        (*handler)(progress);
        next_report = std::chrono::steady_clock::now() + interval;
    }

    std::shared_ptr<const std::function<void(const PassProgress&)>> handler;
    PassProgress progress;
    std::atomic<Index> done{0};
    std::thread::id reporting_thread = std::this_thread::get_id();
    std::chrono::steady_clock::time_point next_report;
};

TENSORLOADER_ENTRY ProgressReport::ProgressReport(const char* task, const char* unit, Index total) {
    const auto handler = progress_handler().get();
    if (!handler || total == 0) return;
    state_ = std::make_shared<State>();
    state_->handler = handler;
    state_->progress = {.task = task, .unit = unit, .total = total};
    state_->report(0);
}

TENSORLOADER_ENTRY void ProgressReport::advance(Index count) {
    if (!state_) return;
    const Index done = state_->done.fetch_add(count) + count;
    // Only the last report says that all is done.
    if (std::this_thread::get_id() != state_->reporting_thread || done >= state_->progress.total) return;
    if (std::chrono::steady_clock::now() >= state_->next_report) state_->report(done);
}

TENSORLOADER_ENTRY void ProgressReport::finish() {
    if (state_) state_->report(state_->progress.total);
}

} // namespace detail

TENSORLOADER_ENTRY void set_progress_handler(std::function<void(const PassProgress&)> handler) {
    detail::progress_handler().set(std::move(handler));
}

} // namespace tensorloader
