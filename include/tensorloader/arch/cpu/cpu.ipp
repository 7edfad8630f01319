// Defines the entry points of cpu.hpp.
#pragma once

#include <tensorloader/arch/cpu/cpu.hpp>
#include <tensorloader/arch/cpu/filler.hpp>
#include <tensorloader/arch/host_buffers.hpp>
#include <tensorloader/core/attributes.hpp>

#include <memory>

namespace tensorloader::detail {

/// Keeps each slot in host memory, and has a Filler make the batches there.
class CpuBackend final : public Backend {
public:
    CpuBackend(const SharedPipeline& pipeline, Isa isa) : filler_(pipeline, isa) { takes_spare_slots = true; }

    std::unique_ptr<Buffers> allocate(Index rows) const override {
        return std::make_unique<HostBuffers>(filler_.layout(rows));
    }

    void fill(Buffers& buffers, const BatchJob& job) const override {
        filler_.fill(job, buffers, static_cast<HostBuffers&>(buffers).workspace);
    }

private:
    cpu::Filler filler_;
};

TENSORLOADER_ENTRY std::unique_ptr<Backend> make_cpu_backend(const SharedPipeline& pipeline, Isa isa) {
    return std::make_unique<CpuBackend>(pipeline, isa);
}

} // namespace tensorloader::detail
