// All that a training run needs to go on: the weights, the optimizer's moments, the metrics and the loader's position.
// docs/net.md gives the format.
#pragma once

#include <tensorloader/io/replace_file.hpp>
#include <tensorloader/loader/state.hpp>
#include <tensorloader/nn/model.hpp>

#include <filesystem>
#include <string>

namespace tensorloader::nn {

/// What a checkpoint holds beside the model's own state.
struct Checkpoint {
    LoaderState loader;
    std::string notes{}; ///< Any bytes of yours, such as settings or a history.
};

namespace detail {

void save_session(const std::filesystem::path& path, Session& session, const Checkpoint& rest);
/// Checks everything before it changes the session.
Checkpoint load_session(const std::filesystem::path& path, Session& session);

} // namespace detail

/// Replaces the file atomically. Call it between training steps, with the state of the loader that feeds the model.
template <Architecture Arch>
void save_checkpoint(const std::filesystem::path& path, const Model<Arch>& model, const Checkpoint& rest) {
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
