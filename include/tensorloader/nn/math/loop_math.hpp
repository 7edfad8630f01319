// The Reference architecture's math: plain loops.
#pragma once

#include <tensorloader/arch/reference/reference.hpp>
#include <tensorloader/nn/math/math_for.hpp>

#include <memory>

namespace tensorloader::nn::detail {

template <> struct MathFor<Reference> { static std::shared_ptr<Math> make(const Reference& arch, int threads); };

} // namespace tensorloader::nn::detail

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/nn/math/loop_math.ipp>
#endif
