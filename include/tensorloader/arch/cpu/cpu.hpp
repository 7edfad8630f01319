// The default architecture: worker threads, and vector kernels chosen at run time.
#pragma once

#include <tensorloader/arch/cpu/filler.hpp>
#include <tensorloader/core/tensor_view.hpp>

namespace tensorloader {

struct Cpu {};

namespace detail {

class CpuBackend final : public Backend {
public:
    CpuBackend(const SharedPipeline& pipeline, Isa isa) : filler_(pipeline, isa) {}

    std::unique_ptr<Buffers> allocate(Index rows) const override {
        return std::make_unique<HostBuffers>(filler_.layout(rows));
    }

    void fill(Buffers& buffers, const BatchJob& job) const override {
        filler_.fill(job, buffers.outputs, static_cast<HostBuffers&>(buffers).workspace);
    }

private:
    cpu::Filler filler_;
};

template <> struct ArchTraits<Cpu> {
    template <class T> using View = TensorView<T>;
    static std::unique_ptr<Backend> make_backend(const Cpu& /*arch*/, const SharedPipeline& pipeline) {
        return std::make_unique<CpuBackend>(pipeline, best_isa());
    }
};

} // namespace detail
} // namespace tensorloader
