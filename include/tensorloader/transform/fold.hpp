// Turns a loader's transforms into one plan a field.
#pragma once

#include <tensorloader/transform/plan.hpp>
#include <tensorloader/transform/steps.hpp>

namespace tensorloader::detail {

/// One plan a field, in the schema's order. Several transforms of one field are joined in the order given.
std::vector<Plan> fold(const Schema& schema, const std::vector<Transform>& transforms);

} // namespace tensorloader::detail

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/transform/fold.ipp>
#endif
