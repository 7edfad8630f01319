// ROOT's names for the host architectures, each a scalar type on one of the library's own.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/arch/cpu/cpu.hpp>
#include <tensorloader/arch/host_buffers.hpp>
#include <tensorloader/arch/reference/reference.hpp>
#include <tensorloader/tmva/batch_matrix.hpp>
#include <tensorloader/tmva/batch_tensor.hpp>
#include <tensorloader/tmva/buffer.hpp>
#include <tensorloader/tmva/common.hpp>

#include <concepts>
#include <cstddef>
#include <cstring>
#include <memory>

namespace tensorloader::tmva {

template <Scalar T> using TCpuBuffer = detail::Buffer<T, detail::HostAccess>;
template <Scalar T> using TCpuMatrix = detail::BatchMatrix<T, detail::HostAccess>;
template <Scalar T> using TCpuTensor = detail::BatchTensor<T, detail::HostAccess>;

namespace detail {

/// Allocates and fills the slots of a loader whose batches stay in host memory. A slot has a single field of bytes,
/// which holds a whole batch. TCuda's DeviceSlots has the same members.
struct HostSlots {
    using Access = HostAccess;

    /// How the caller reaches one element of a batch.
    Access access() const { return {}; }

    /// The slot starts as zeros, because a user's specialisation may leave elements unwritten.
    std::unique_ptr<Buffers> allocate(Index bytes) const {
        const Field whole{"batch", DType::u8, {bytes}};
        const std::vector<tensorloader::detail::Stages> one_field{{.plans = {{.source = whole, .output = whole}}}};
        auto slot = std::make_unique<HostBuffers>(HostLayout(one_field, {}, 1));
        std::memset(slot->outputs[0], 0, bytes);
        return slot;
    }

    /// Calls `write` with the host memory that it must write the batch to.
    template <std::invocable<std::byte*> Write> void fill(Buffers& slot, Write write) const { write(slot.outputs[0]); }
};

/// The types that ROOT expects an architecture to name.
template <Scalar T, Architecture Arch, class Slots> struct ArchitectureTypes {
    using Scalar_t = T;
    using HostBuffer_t = TCpuBuffer<T>;
    using DeviceBuffer_t = Buffer<T, typename Slots::Access>;
    using Matrix_t = BatchMatrix<T, typename Slots::Access>;
    using Tensor_t = BatchTensor<T, typename Slots::Access>;

    // The rest is for the library's own code.
    /// What allocates and fills the slots: host memory, or pinned memory with a copy on the device.
    using detail_slots = Slots;
    /// Whether the data is read by plain loops over its own accessors.
    static constexpr bool detail_reads_by_accessors = std::same_as<Arch, Reference>;
};

} // namespace detail

/// Reads the data with plain loops over its own accessors.
template <Scalar T = float> struct TReference : detail::ArchitectureTypes<T, Reference, detail::HostSlots> {};

/// Reads the data with blocked transposes, and with vector conversion where the processor has it.
template <Scalar T = float> struct TCpu : detail::ArchitectureTypes<T, Cpu, detail::HostSlots> {};

/// TReference, TCpu or TCuda.
template <class T>
concept TensorArchitecture = requires {
    typename T::detail_slots;
};

} // namespace tensorloader::tmva
