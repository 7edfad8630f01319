// All that a training run needs to go on: the weights, the optimizer's moments, the metrics and the loader's position.
// docs/net.md gives the format.
#pragma once

#include <tensorloader/io/replace_file.hpp>
#include <tensorloader/loader/state.hpp>
#include <tensorloader/nn/model.hpp>

#include <filesystem>
#include <string>

namespace tensorloader::nn {
namespace detail {

/// Stands in a checkpoint that has no loader. It is a state like any other in the file, and no loader restores it.
inline LoaderState state_of_no_loader() { return LoaderState(StateFields{.sampler = "no-loader"}); }

} // namespace detail

/// What a checkpoint holds beside the model's own state.
struct Checkpoint {
    LoaderState loader = detail::state_of_no_loader();
    std::string notes{}; ///< Any bytes of yours, such as settings or a history.

    /// False if `loader` was left out.
    bool has_loader() const { return loader != detail::state_of_no_loader(); }
};

namespace detail {

void save_session(const std::filesystem::path& path, Session& session, const Checkpoint& rest);
/// Checks everything before it changes the session.
Checkpoint load_session(const std::filesystem::path& path, Session& session);

} // namespace detail

/// Replaces the file atomically. Call it between training steps, with the state of the loader that feeds the model, if
/// there is one.
template <Architecture Arch>
void save_checkpoint(const std::filesystem::path& path, const Model<Arch>& model, const Checkpoint& rest = {}) {
    detail::save_session(path, detail_session(model), rest);
}

/// The model must have the same parameters, on any architecture. After an error it is unchanged.
template <Architecture Arch>
[[nodiscard]] Checkpoint load_checkpoint(const std::filesystem::path& path, Model<Arch>& model) try {
    return detail::load_session(path, detail_session(model));
} catch (...) {
    detail::fail_within({path.string()});
}

} // namespace tensorloader::nn

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/nn/checkpoint.ipp>
#endif
