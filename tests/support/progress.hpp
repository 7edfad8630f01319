// Catches the library's reports of progress.
#pragma once

#include "support/check.hpp"

#include <tensorloader/core/progress.hpp>

#include <functional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

/// Sets the handler for as long as it lives.
struct ProgressListener {
    explicit ProgressListener(std::function<void(const tl::PassProgress&)> handler) {
        tl::set_progress_handler(std::move(handler));
    }
    ~ProgressListener() { tl::set_progress_handler({}); }
};

/// A line such as "pack: 5 samples" for each pass that `function` makes. Every pass must go from 0 up to its total, on
/// this thread.
template <class Function> std::vector<std::string> passes_of(Function function) {
    std::vector<std::string> finished;
    tl::Index last = -1;
    const std::thread::id own = std::this_thread::get_id();
    const ProgressListener listener([&](const tl::PassProgress& progress) {
        CHECK(std::this_thread::get_id() == own);
        CHECK((last < 0 ? progress.done == 0 : progress.done > last));
        last = progress.done < progress.total ? progress.done : -1;
        if (last < 0) finished.push_back(tl::detail::join({progress.task, ": ", progress.total, " ", progress.unit}));
    });
    function();
    CHECK(last == -1);
    return finished;
}
