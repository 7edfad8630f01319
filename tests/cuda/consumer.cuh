// A caller that queues a kernel on each batch and never waits, so only the loader's events keep it right.
#pragma once

#include "support/loading.hpp"

#include <tensorloader/cuda.cuh>

#include <numeric>
#include <utility>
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

    /// Within each batch it is not ascending, so that a resident loader has to send its indices.
    static List mixed_order() {
        List order = iota(rows * batches);
        for (Index first = 0; first < rows * batches; first += rows) std::swap(order[first + 1], order[first + 2]);
        return order;
    }

    /// Three slots, and values that name their indices. When streaming, a kernel writes "x" and the copy writes "y".
    static DataLoader<tl::AnyDataset, tl::Cuda> make_loader(const tl::Cuda& arch, int workers, const List& order) {
        std::vector<int> stored(rows * batches);
        std::iota(stored.begin(), stored.end(), 0);
        return DataLoader(
            tl::zip(tl::array(std::move(stored), {rows * batches}, "x"), counting(rows * batches, 0, "y")),
            {.batch_size = rows,
             .sampler = tl::Indices{order},
             .transforms = {tl::on("x", tl::cast(DType::i64))},
             .workers = workers,
             .slots = 3},
            arch);
    }

    /// Takes an epoch in `order`, and returns what its kernels saw. They run on the loader's stream, or on `further`.
    List epoch(tl::Residency residency, int workers, const List& order, cudaStream_t further = nullptr) {
        cudaStream_t on = further != nullptr ? further : stream.get();
        auto loader = make_loader({.stream = stream.get(), .residency = residency}, workers, order);
        for (auto& batch : loader) {
            if (further != nullptr) batch.use_on(further);
            take(batch, on);
        }
        List result = seen(on);
#ifdef STAND_IN
        stand_in::finish_all_work(); // Under a planted fault, the loader would free memory that queued work uses.
#endif
        return result;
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

inline List ascending_order() { return iota(HastyCaller::rows * HastyCaller::batches); }
