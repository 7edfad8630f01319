// The architecture whose batches are in a GPU's memory. Any compiler can take this, because it has no kernel.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/arch/cpu/cpu.hpp>
#include <tensorloader/arch/cuda/buffers.hpp>
#include <tensorloader/arch/cuda/choose_residency.hpp>
#include <tensorloader/arch/cuda/driver.hpp>
#include <tensorloader/arch/cuda/host_stages.hpp>
#include <tensorloader/arch/cuda/resident.hpp>
#include <tensorloader/arch/cuda/runtime.hpp>
#include <tensorloader/arch/cuda/streaming.hpp>
#include <tensorloader/arch/pipeline.hpp>
#include <tensorloader/arch/residency.hpp>
#include <tensorloader/core/device_view.hpp>
#include <tensorloader/core/error.hpp>

#include <cuda_runtime.h>

#include <memory>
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

template <> struct ArchTraits<Cuda> {
    template <class T> using View = DeviceView<T>;
    using Stream = cudaStream_t;
    static constexpr bool on_device = true;

    static std::unique_ptr<Backend> make_backend(const Cuda& arch, const SharedPipeline& pipeline) {
        const cuda::Consumer consumer{.device = choose_device(arch), .stream = arch.stream};
        const cuda::DeviceScope scope(consumer.device);
        // The lookup is made here, on the right device, and not by whichever thread first needs it.
        cuda::Driver::get();
        std::unique_ptr<Backend> backend;
        if (cuda::choose_residency(arch.residency, *pipeline) == Residency::device)
            backend = std::make_unique<cuda::ResidentBackend>(pipeline, consumer);
        else
            backend = std::make_unique<cuda::StreamingBackend>(cuda::with_host_stages_done(pipeline), consumer);
        if (pipeline->mixer) backend->on_host = make_cpu_backend(pipeline, best_isa());
        return backend;
    }

    static std::unique_ptr<Buffers> to_host(const Buffers& buffers, const Schema& schema, Index rows) {
        return static_cast<const cuda::DeviceBuffers&>(buffers).to_host(schema, rows);
    }

    static void use_on(Buffers& buffers, cudaStream_t stream) {
        static_cast<cuda::DeviceBuffers&>(buffers).use_on(stream);
    }

    /// The device that `arch` names, or else the current one. Throws if there is no such device.
    static int choose_device(const Cuda& arch) {
        int count = 0;
        cuda::check(cudaGetDeviceCount(&count), {"looking for a GPU"});
        const int device = arch.device ? *arch.device : cuda::current_device();
        if (device < 0 || device >= count)
            fail({"Cuda{.device = ", device, "}: ", cudaGetErrorName(cudaErrorInvalidDevice), ". There are ", count,
                  " devices, numbered from 0: check CUDA_VISIBLE_DEVICES."});
        return device;
    }
};

} // namespace detail
} // namespace tensorloader
