// ROOT's name for the architecture whose batches are in a GPU's memory.
#pragma once

#include <tensorloader/arch/cuda/cuda.cuh>
#include <tensorloader/tmva/architectures.hpp>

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

struct DeviceAccess {
    int device = 0;

    template <Scalar T> TCudaDeviceReference<T> operator()(T* address) const { return {address, device}; }
};

/// Pairs of a pinned and a device buffer, for a caller on the default stream of the current device.
class DeviceSlots {
public:
    using Access = DeviceAccess;

    Access access() const { return {device_}; }

    std::unique_ptr<Buffers> allocate(Index bytes) const {
        auto slot = std::make_unique<cuda::DeviceBuffers>(cuda::Consumer{device_, nullptr}, bytes, bytes, 0, nullptr);
        std::memset(slot->pinned(), 0, bytes);
        slot->outputs = {slot->device()};
        return slot;
    }

    template <std::invocable<std::byte*> Write> void fill(Buffers& buffers, Write write) const {
        auto& slot = static_cast<cuda::DeviceBuffers&>(buffers);
        const auto stage = [&] { write(slot.pinned()); };
        slot.fill(true, stage, [](cudaStream_t /*stream*/) {});
    }

private:
    int device_ = tensorloader::detail::ArchTraits<Cuda>::choose_device({});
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
