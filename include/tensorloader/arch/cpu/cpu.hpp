// The default architecture: worker threads, and vector kernels chosen at run time.
#pragma once

#include <tensorloader/arch/cpu/filler.hpp>
#include <tensorloader/core/tensor_view.hpp>

namespace tensorloader {

struct Cpu {};

namespace detail {

class CpuBackend final : public Backend {
public:
    TENSORLOADER_SETUP CpuBackend(const SharedSource& source, Isa isa) : filler_(source, isa) {}

    TENSORLOADER_SETUP Owned<Buffers> allocate(Index rows) const override {
        return new HostBuffers(filler_.layout(rows));
    }

    void fill(Buffers& buffers, const Job& job) const override {
        filler_.fill(job, buffers.outputs, static_cast<HostBuffers&>(buffers).workspace);
    }

private:
    cpu::Filler filler_;
};

template <> struct ArchTraits<Cpu> {
    template <class T> using View = TensorView<T>;
    static Owned<Backend> make_backend(const Cpu& /*arch*/, const SharedSource& source) {
        return new CpuBackend(source, best_isa());
    }
};

} // namespace detail
} // namespace tensorloader
