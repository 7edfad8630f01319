// The architectures that the contract suite runs on.
#pragma once

#include "support/loading.hpp"

#include <memory>

/// Cpu with the kernels for processors that have no AVX2.
struct Portable {};

template <> struct tl::detail::ArchTraits<Portable> : ArchTraits<Cpu> {
    static std::unique_ptr<Backend> make_backend(const Portable& /*arch*/, const SharedPipeline& pipeline) {
        return make_cpu_backend(pipeline, Isa::portable);
    }
};

using tl::Cpu;
using tl::Reference;
TYPE_TO_STRING(Reference);
TYPE_TO_STRING(Cpu);
TYPE_TO_STRING(Portable);

#ifndef ARCHITECTURES // The CUDA tests have their own.
#define ARCHITECTURES Reference, Cpu, Portable
#define OPTIMISED_ARCHITECTURES Cpu, Portable
#define RANDOM_ROUNDS 4000
#endif

template <class Arch> using Loader = DataLoader<tl::AnyDataset, Arch>;
