// The default architecture: worker threads, and vector kernels chosen at run time.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/arch/pipeline.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/core/tensor_view.hpp>

#include <memory>

namespace tensorloader {

/// Makes batches in host memory, with the best kernels that the processor runs.
struct Cpu {};

namespace detail {

/// Makes a backend whose kernels use the instruction set `isa`, which the processor must have.
std::unique_ptr<Backend> make_cpu_backend(const SharedPipeline& pipeline, Isa isa);

template <> struct ArchTraits<Cpu> {
    template <class T> using View = TensorView<T>;
    static std::unique_ptr<Backend> make_backend(const Cpu& /*arch*/, const SharedPipeline& pipeline) {
        return make_cpu_backend(pipeline, best_isa());
    }
};

} // namespace detail
} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/arch/cpu/cpu.ipp>
#endif
