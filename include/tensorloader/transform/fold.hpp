// Turns a loader's transforms into each field's stages.
#pragma once

#include <tensorloader/transform/stages.hpp>
#include <tensorloader/transform/step.hpp>

namespace tensorloader::detail {

/// Returns `data` with a further field for each `on_copy`, after its own. That is what the transforms are folded for.
Body with_copied_fields(Body data, const std::vector<Transform>& transforms);

/// Each field's stages, in the schema's order. Several transforms of one field are joined in the order given.
std::vector<Stages> fold(const Schema& schema, const std::vector<Transform>& transforms);

} // namespace tensorloader::detail

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/transform/fold.ipp>
#endif
