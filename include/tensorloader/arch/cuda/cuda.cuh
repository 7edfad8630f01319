// The architecture whose batches are in a GPU's memory.
#pragma once

#include <tensorloader/arch/cuda/resident.cuh>
#include <tensorloader/arch/cuda/streaming.cuh>
#include <tensorloader/core/device_view.hpp>

#include <thrust/device_ptr.h>

#include <optional>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct Cuda {
    /// The stream on which you use the batches. It must outlive them and the loader.
    cudaStream_t stream = nullptr;
    /// By default, the device that is current when the loader is made.
    std::optional<int> device{};
    Residency residency = Residency::automatic;
};

namespace detail {

template <class T> struct DeviceIterator { using Type = thrust::device_ptr<T>; };

template <> struct ArchTraits<Cuda> {
    template <class T> using View = DeviceView<T>;
    static constexpr bool on_device = true;

    static std::unique_ptr<Backend> make_backend(const Cuda& arch, const SharedPipeline& pipeline) {
        const cuda::Consumer consumer{choose_device(arch), arch.stream};
        const cuda::DeviceScope scope(consumer.device);
        if (arch.residency != Residency::host) {
            std::size_t free = 0, total = 0;
            cuda::check(cudaMemGetInfo(&free, &total), {"asking for the device's free memory"});
            const bool required = arch.residency == Residency::device;
            const std::string obstacle =
                cuda::ResidentBackend::obstacle(*pipeline, static_cast<Index>(required ? free : free / 2));
            if (obstacle.empty()) return std::make_unique<cuda::ResidentBackend>(pipeline, consumer);
            if (required) fail({"Residency::device: ", obstacle, ". Use Residency::host or Residency::automatic."});
        }
        return std::make_unique<cuda::StreamingBackend>(pipeline, consumer);
    }

    static std::unique_ptr<Buffers> to_host(const Buffers& buffers, const Schema& schema, Index rows) {
        return static_cast<const cuda::DeviceBuffers&>(buffers).to_host(schema, rows);
    }

    static int choose_device(const Cuda& arch) {
        int count = 0, device = arch.device.value_or(0);
        cuda::check(cudaGetDeviceCount(&count), {"looking for a GPU"});
        if (!arch.device) cuda::check(cudaGetDevice(&device), {"asking for the current device"});
        if (device < 0 || device >= count)
            fail({"Cuda{.device = ", device, "}: ", cudaGetErrorName(cudaErrorInvalidDevice), ". There are ", count,
                  " devices, numbered from 0: check CUDA_VISIBLE_DEVICES."});
        return device;
    }
};

} // namespace detail
} // namespace tensorloader
