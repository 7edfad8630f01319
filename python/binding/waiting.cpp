#include "waiting.hpp"
#include "callback.hpp"

#include <atomic>
#include <future>
#include <system_error>
#include <thread>
#include <utility>

namespace tensorloader::python {
namespace {

/// What a Python thread shares with the thread that works for it.
struct Errand {
    std::atomic<bool> is_abandoned{false};
    std::vector<std::string> warnings;
    std::exception_ptr error;
    std::promise<void> done;
};

class ErrandWatch final : public detail::Interrupter {
public:
    explicit ErrandWatch(Errand& watched) : errand(watched) {}

    void check() override {
        if (errand.is_abandoned) detail::fail({"the call was interrupted."});
    }

    Errand& errand;
};

void run_errand(const std::shared_ptr<Errand>& errand, std::function<void()> work) {
    try {
        const ErrandWatch watch(*errand);
        work();
    } catch (...) {
        errand->error = std::current_exception();
    }
    work = nullptr;
    errand->done.set_value();
}

} // namespace

void SignalWatch::check() {
    if (urgent_) std::rethrow_exception(urgent_);
    const Deadline now = std::chrono::steady_clock::now();
    if (now < next_look_) return;
    next_look_ = now + interval;
    if (is_exiting_elsewhere()) return;
    const WithGil gil;
    if (signal_handler_raised()) throw_raised();
}

void SignalWatch::hurry(const std::exception_ptr& exception) {
    auto* watch = dynamic_cast<SignalWatch*>(of_this_thread());
    if (watch != nullptr) watch->urgent_ = exception;
}

void give_up_if_unwanted() {
    const bool is_stopping = detail::own_loader_is_stopping != nullptr && *detail::own_loader_is_stopping;
    if (is_stopping || is_exiting_elsewhere()) detail::fail({"the loader is being destroyed."});
    auto* watch = dynamic_cast<ErrandWatch*>(detail::Interrupter::of_this_thread());
    if (watch != nullptr) watch->check();
}

void run_aside(std::function<void()> work) try {
    const auto errand = std::make_shared<Errand>();
    const std::future<void> done = errand->done.get_future();
    std::thread thread(run_errand, errand, std::move(work));
    try {
        SignalWatch watch;
        const WithoutGil released;
        while (done.wait_for(SignalWatch::interval) != std::future_status::ready) watch.check();
        thread.join();
    } catch (...) {
        errand->is_abandoned = true;
        thread.detach();
        throw;
    }
    for (const std::string& warning : errand->warnings) detail::warn({warning});
    if (errand->error) std::rethrow_exception(errand->error);
} catch (...) {
    detail::rethrow_as_error("tensorloader");
}

void drop_aside(std::shared_ptr<void> loader) noexcept {
    const WithoutGil released;
    try {
        std::packaged_task<void()> drop([last = std::move(loader)]() mutable { last = nullptr; });
        const std::future<void> done = drop.get_future();
        std::thread thread(std::move(drop));
        if (done.wait_until(end_of_patience()) == std::future_status::ready)
            thread.join();
        else
            thread.detach();
    } catch (const std::exception&) {
        return; // No thread could be started, so the loader has been dropped on this one.
    }
}

bool keep_warning_for_caller(std::string_view warning) {
    auto* watch = dynamic_cast<ErrandWatch*>(detail::Interrupter::of_this_thread());
    if (watch != nullptr) watch->errand.warnings.emplace_back(warning);
    return watch != nullptr;
}

} // namespace tensorloader::python
