// Reports from the calls that may take minutes, such as opening a folder of images or `pack`.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/index.hpp>

#include <functional>
#include <memory>
#include <string_view>

namespace tensorloader {

/// How far one pass has come. The order of the members is part of the interface: new ones go last.
struct PassProgress {
    std::string_view task{}; ///< Such as "pack" or "open_images: checking". It lasts only for the call.
    std::string_view unit{}; ///< What `done` and `total` count, such as "samples" or "files".
    Index done = 0;
    Index total = 0;
};

/// Sets the handler of the whole process. By default, or with an empty one, nothing is reported. A handler is called on
/// the thread that called the library: at the start of a pass, at its end, and at most ten times a second in between.
/// It may throw to cancel the pass.
void set_progress_handler(std::function<void(const PassProgress&)> handler);

namespace detail {

/// The reports of one pass. It gives the first when it is made.
class ProgressReport {
public:
    /// The two texts are literals.
    ProgressReport(const char* task, const char* unit, Index total);

    /// Any thread may call this, but only the one that made the report calls the handler.
    void advance(Index count);
    /// Gives the last report.
    void finish();

private:
    struct State;

    std::shared_ptr<State> state_; ///< It is null if there is no handler.
};

} // namespace detail
} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/core/progress.ipp>
#endif
