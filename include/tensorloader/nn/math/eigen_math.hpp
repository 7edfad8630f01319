// The Cpu architecture's math, on Eigen and all the cores. Eigen chooses its instructions when compiled: build with
// -march=native, which in compiled mode matters only for src/nn.cpp.
#pragma once

#include <tensorloader/arch/cpu/cpu.hpp>
#include <tensorloader/nn/math/math_for.hpp>

#include <memory>

namespace tensorloader::nn::detail {

template <> struct MathFor<Cpu> { static std::shared_ptr<Math> make(const Cpu& arch, int threads); };

} // namespace tensorloader::nn::detail

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/nn/math/eigen_math.ipp>
#endif
