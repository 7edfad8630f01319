// The ways in which a Python thread waits for the library: without the GIL, and so that Ctrl-C ends the wait.
#pragma once

#include "gil.hpp"

#include <tensorloader/loader/interrupter.hpp>

#include <concepts>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace tensorloader::python {

/// Interrupts a Python thread's waits for batches when a signal handler raises, as that for Ctrl-C does.
class SignalWatch final : public detail::Interrupter {
public:
    void check() override;

    /// For a KeyboardInterrupt or a SystemExit in a user's function. The library would keep it until its batch's turn,
    /// so this has the next check throw it.
    static void hurry(const std::exception_ptr& exception);

private:
    Deadline next_look_ = std::chrono::steady_clock::now() + interval;
    std::exception_ptr urgent_;
};

/// Throws if this thread's work is no longer wanted. It is for the moment between two samples.
void give_up_if_unwanted();

/// Runs `work` on this thread.
template <std::invocable Work> std::invoke_result_t<Work> without_gil(Work work) {
    const SignalWatch watch;
    const WithoutGil released;
    return work();
}

/// Runs `work` on a thread of its own, because even a read from a file may never return. On Ctrl-C that thread is left
/// behind, and ends at its next batch or when it is done. So `work` must own all that it uses.
void run_aside(std::function<void()> work);

/// The same, for work that has a result.
template <std::invocable Work> std::invoke_result_t<Work> aside(Work work) {
    const auto result = std::make_shared<std::optional<std::invoke_result_t<Work>>>();
    run_aside([result, work = std::move(work)]() mutable { result->emplace(work()); });
    return std::move(**result);
}

/// Drops a loader, which waits for its workers. If one is stuck in a read, this returns after a while all the same, and
/// the loader ends when that read does. The caller holds the GIL.
void drop_aside(std::shared_ptr<void> loader) noexcept;

/// If this is the thread of a `run_aside`, it keeps the warning for the Python thread that waits, and returns true.
bool keep_warning_for_caller(std::string_view warning);

} // namespace tensorloader::python
