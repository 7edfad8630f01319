// Turns a loader's transforms into each field's stages.
#pragma once

#include <tensorloader/transform/stages.hpp>
#include <tensorloader/transform/step.hpp>

namespace tensorloader::detail {

/// Each field's stages, in the schema's order. Several transforms of one field are joined in the order given.
std::vector<Stages> fold(const Schema& schema, const std::vector<Transform>& transforms);

} // namespace tensorloader::detail

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/transform/fold.ipp>
#endif
