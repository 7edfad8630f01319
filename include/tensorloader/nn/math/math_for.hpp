// How a Model finds its architecture's math.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/nn/common.hpp>

#include <memory>

namespace tensorloader::nn::detail {

class Math;

/// Specialised for each architecture, with a function `make(arch, threads)` that returns a std::shared_ptr<Math>.
template <class Arch> struct MathFor {};

} // namespace tensorloader::nn::detail
