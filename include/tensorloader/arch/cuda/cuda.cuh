// The architecture whose batches are in a GPU's memory.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/arch/cuda/buffers.hpp>
#include <tensorloader/arch/cuda/resident.hpp>
#include <tensorloader/arch/cuda/runtime.hpp>
#include <tensorloader/arch/cuda/streaming.hpp>
#include <tensorloader/arch/pipeline.hpp>
#include <tensorloader/arch/residency.hpp>
#include <tensorloader/core/device_view.hpp>
#include <tensorloader/core/error.hpp>

#include <cuda_runtime.h>
#include <thrust/device_ptr.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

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

/// Gives DeviceView its iterators, which core/ cannot do without including Thrust.
template <class T> struct DeviceIterator { using Type = thrust::device_ptr<T>; };

template <> struct ArchTraits<Cuda> {
    template <class T> using View = DeviceView<T>;
    static constexpr bool on_device = true;

    /// Keeps the data resident if that is allowed and possible, and streams it otherwise.
    static std::unique_ptr<Backend> make_backend(const Cuda& arch, const SharedPipeline& pipeline) {
        const cuda::Consumer consumer{.device = choose_device(arch), .stream = arch.stream};
        const cuda::DeviceScope scope(consumer.device);
        if (arch.residency != Residency::host) {
            std::size_t free_bytes = 0;
            std::size_t total_bytes = 0;
            cuda::check(cudaMemGetInfo(&free_bytes, &total_bytes), {"asking for the device's free memory"});
            const bool required = arch.residency == Residency::device;
            // Unless the user insists, half of the free memory is left for the model.
            const auto room = static_cast<Index>(required ? free_bytes : free_bytes / 2);
            const std::string obstacle = cuda::ResidentBackend::obstacle(*pipeline, room);
            if (obstacle.empty()) return std::make_unique<cuda::ResidentBackend>(pipeline, consumer);
            if (required) fail({"Residency::device: ", obstacle, ". Use Residency::host or Residency::automatic."});
        }
        return std::make_unique<cuda::StreamingBackend>(pipeline, consumer);
    }

    static std::unique_ptr<Buffers> to_host(const Buffers& buffers, const Schema& schema, Index rows) {
        return static_cast<const cuda::DeviceBuffers&>(buffers).to_host(schema, rows);
    }

    /// The device that `arch` names, or else the current one. Throws if there is no such device.
    static int choose_device(const Cuda& arch) {
        int count = 0;
        int device = arch.device.value_or(0);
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
