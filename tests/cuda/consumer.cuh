// A caller that queues a kernel on each batch and never waits, so only the loader's events keep it right.
#pragma once

#include "support/loading.hpp"

#include <tensorloader/cuda.cuh>

#include <numeric>
#include <optional>
#include <vector>

namespace gpu = tl::detail::cuda;

/// It dawdles first, so that on a real GPU a refill that does not wait for it comes first.
template <class T> __global__ void keep(const T* from, const T* twin, T* to, int delay) {
    const volatile T* late = from + threadIdx.x;
    for (int i = 0; i < delay; ++i) to[threadIdx.x] = *late;
    to[threadIdx.x] = *late == twin[threadIdx.x] ? *late : -1;
}

class HastyCaller {
public:
    static constexpr Index rows = 8;
    static constexpr Index batches = 24;

    /// Three slots, and values that name their positions. When streaming, a kernel writes "x" and the copy writes "y".
    DataLoader<tl::AnyDataset, tl::Cuda> make_loader(tl::Residency residency, int workers,
                                                     std::optional<int> device = {}) const {
        std::vector<int> stored(rows * batches);
        std::iota(stored.begin(), stored.end(), 0);
        return DataLoader(
            tl::zip(tl::array(std::move(stored), {rows * batches}, "x"), counting(rows * batches, 0, "y")),
            {.batch_size = rows, .transforms = {tl::on("x", tl::cast(DType::i64))}, .workers = workers, .slots = 3},
            tl::Cuda{.stream = stream.get(), .device = device, .residency = residency});
    }

    void take(const tl::Batch<tl::Cuda>& batch, cudaStream_t on) {
#ifdef STAND_IN
        constexpr int delay = 0;
#else
        constexpr int delay = 2000;
#endif
        cudaLaunchConfig_t config{};
        config.gridDim = dim3(1);
        config.blockDim = dim3(rows);
        config.stream = on;
        const Index* from = batch.get<Index>("x").data();
        const Index* twin = batch.get<Index>("y").data();
        Index* to = reinterpret_cast<Index*>(kept_.get()) + batch.indices()[0];
        gpu::check(cudaLaunchKernelEx(&config, keep<Index>, from, twin, to, delay), {"launching the test's kernel"});
    }

    List seen(cudaStream_t on) const {
        List result(rows * batches);
        gpu::copy(result.data(), kept_.get(), bytes, cudaMemcpyDeviceToHost, on);
        gpu::check(cudaStreamSynchronize(on), {"reading the test's results"});
        return result;
    }

private:
    static constexpr Index bytes = rows * batches * Index{sizeof(Index)};
    gpu::DeviceMemory kept_ = gpu::allocate_device(bytes);

public:
    const gpu::Stream stream = gpu::make_stream();
};
