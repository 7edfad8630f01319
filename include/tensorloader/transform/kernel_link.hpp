// Lets a program compile only the kernels that its steps can need, which shortens its build.
#pragma once

#include <tensorloader/core/isa.hpp>

namespace tensorloader::detail {

struct Plan;

namespace cpu {
class Kernel;
}

/// A family's kernels run every plan whose steps are of that family or an earlier one.
enum class Family { copy, arithmetic, cast, image, one_hot };

/// The Cpu architecture defines this, with `make(plan, isa)`. Each step is a template that takes the address of its
/// family's `make`, so no other family is compiled.
template <Family> struct CpuKernels;

struct KernelLink {
    Family family = Family::copy;
    cpu::Kernel* (*make)(const Plan&, Isa) = nullptr; ///< The caller owns the result.
};

template <Family F> constexpr KernelLink link_kernels() { return {F, &CpuKernels<F>::make}; }

} // namespace tensorloader::detail
