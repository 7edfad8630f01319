// ROOT's names for the host architectures, each a scalar type on one of the library's own.
#pragma once

#include <tensorloader/arch/cpu/cpu.hpp>
#include <tensorloader/arch/reference/reference.hpp>
#include <tensorloader/tmva/batch_tensor.hpp>

namespace tensorloader::tmva {

template <Scalar T> using TCpuBuffer = detail::Buffer<T, detail::HostAccess>;
template <Scalar T> using TCpuMatrix = detail::BatchMatrix<T, detail::HostAccess>;
template <Scalar T> using TCpuTensor = detail::BatchTensor<T, detail::HostAccess>;

namespace detail {

/// Makes and fills slots whose one output is a whole batch.
struct HostSlots {
    using Access = HostAccess;

    Access access() const { return {}; }

    std::unique_ptr<Buffers> allocate(Index bytes) const {
        auto slot = std::make_unique<HostBuffers>(HostLayout({{"batch", DType::u8, {bytes}}}, {}, 1));
        std::memset(slot->outputs[0], 0, bytes);
        return slot;
    }

    /// `write(memory)` makes the batch in host memory.
    template <std::invocable<std::byte*> Write> void fill(Buffers& slot, Write write) const { write(slot.outputs[0]); }
};

/// The types that an architecture names.
template <Scalar T, Architecture Arch, class Slots> struct ArchitectureTypes {
    using Scalar_t = T;
    using HostBuffer_t = TCpuBuffer<T>;
    using DeviceBuffer_t = Buffer<T, typename Slots::Access>;
    using Matrix_t = BatchMatrix<T, typename Slots::Access>;
    using Tensor_t = BatchTensor<T, typename Slots::Access>;

    /// For the library's own code.
    using detail_slots = Slots;
    static constexpr bool detail_plain = std::same_as<Arch, Reference>;
};

} // namespace detail

/// Plain loops over the source's own accessors.
template <Scalar T = float> struct TReference : detail::ArchitectureTypes<T, Reference, detail::HostSlots> {};

/// Blocked transposes, with vector conversion where the processor has it.
template <Scalar T = float> struct TCpu : detail::ArchitectureTypes<T, Cpu, detail::HostSlots> {};

/// TReference, TCpu or TCuda.
template <class T>
concept TensorArchitecture = requires {
    typename T::detail_slots;
};

} // namespace tensorloader::tmva
