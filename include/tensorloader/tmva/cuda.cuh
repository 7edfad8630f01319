// ROOT's name for the architecture whose batches are in a GPU's memory.
#pragma once

#include <tensorloader/arch/cuda/copied_buffers.hpp>
#include <tensorloader/arch/cuda/copy_streams.hpp>
#include <tensorloader/arch/cuda/cuda.cuh>
#include <tensorloader/arch/cuda/runtime.hpp>
#include <tensorloader/tmva/architectures.hpp>
#include <tensorloader/tmva/batch_matrix.hpp>
#include <tensorloader/tmva/batch_tensor.hpp>
#include <tensorloader/tmva/buffer.hpp>

#include <cuda_runtime.h>

#include <concepts>
#include <cstddef>
#include <cstring>
#include <memory>

namespace tensorloader::tmva {

/// One element in device memory. Each read or write is a copy that waits for the default stream, so it suits checks,
/// not loops.
template <Scalar T> class TCudaDeviceReference {
public:
    TCudaDeviceReference(T* address, int device) : address_(address), device_(device) {}
    TCudaDeviceReference(const TCudaDeviceReference&) = default;

    operator T() const {
        T value{};
        transfer(&value, address_, cudaMemcpyDeviceToHost);
        return value;
    }

    TCudaDeviceReference& operator=(T value) {
        transfer(address_, &value, cudaMemcpyHostToDevice);
        return *this;
    }
    /// Copies the value, as a reference does.
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
    TCudaDeviceReference& operator=(const TCudaDeviceReference& other) { return *this = T(other); }
    TCudaDeviceReference& operator+=(T value) { return *this = T(*this) + value; }
    TCudaDeviceReference& operator-=(T value) { return *this = T(*this) - value; }
    TCudaDeviceReference& operator*=(T value) { return *this = T(*this) * value; }
    TCudaDeviceReference& operator/=(T value) { return *this = T(*this) / value; }

private:
    void transfer(T* to, const T* from, cudaMemcpyKind kind) const {
        const detail::cuda::DeviceScope scope(device_);
        detail::cuda::copy(to, from, sizeof(T), kind, nullptr);
        detail::cuda::check(cudaStreamSynchronize(nullptr), {"copying an element of a batch"});
    }

    T* address_;
    int device_;
};

namespace detail {

/// How the host reaches an element in device memory.
struct DeviceAccess {
    int device = 0;

    template <Scalar T> TCudaDeviceReference<T> operator()(T* address) const { return {address, device}; }
};

/// TCuda's counterpart of HostSlots. A slot is a pinned buffer and a device buffer of the same size. They belong to the
/// device that is current when the loader is made, and the caller works on its default stream.
class DeviceSlots {
public:
    using Access = DeviceAccess;

    DeviceSlots() {
        const cuda::DeviceScope scope(device_);
        streams_ = std::make_shared<cuda::CopyStreams>();
    }

    Access access() const { return {device_}; }

    std::unique_ptr<Buffers> allocate(Index bytes) const {
        const cuda::DeviceScope scope(device_);
        const cuda::Consumer consumer{.device = device_, .stream = nullptr};
        const cuda::SlotBytes sizes{.pinned = bytes, .device = bytes};
        auto slot = std::make_unique<cuda::CopiedBuffers>(consumer, sizes, bytes, streams_);
        std::memset(slot->pinned(), 0, bytes);
        slot->outputs = {slot->device()};
        return slot;
    }

    /// Calls `write` with the pinned buffer, and queues the copy of that to the device.
    template <std::invocable<std::byte*> Write> void fill(Buffers& buffers, Write write) const {
        auto& slot = static_cast<cuda::CopiedBuffers&>(buffers);
        slot.fill([&] { write(slot.pinned()); });
    }

private:
    int device_ = tensorloader::detail::ArchTraits<Cuda>::choose_device({});
    std::shared_ptr<cuda::CopyStreams> streams_;
};

} // namespace detail

template <Scalar T> using TCudaHostBuffer = TCpuBuffer<T>;
template <Scalar T> using TCudaDeviceBuffer = detail::Buffer<T, detail::DeviceAccess>;
template <Scalar T> using TCudaMatrix = detail::BatchMatrix<T, detail::DeviceAccess>;
template <Scalar T> using TCudaTensor = detail::BatchTensor<T, detail::DeviceAccess>;

/// Makes each batch as TCpu does, in pinned memory, and copies it without waiting. Work on the default stream is
/// ordered after that copy.
template <Scalar T = float> struct TCuda : detail::ArchitectureTypes<T, Cuda, detail::DeviceSlots> {};

} // namespace tensorloader::tmva
