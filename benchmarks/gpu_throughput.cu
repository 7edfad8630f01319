// The Cuda backend on the three workloads, beside bare copies, timed with events on rotating buffers.
// With --small it takes little data, which checks the program and measures nothing.
#include "workloads.hpp"

#include <tensorloader/cuda.cuh>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <string>
#include <string_view>

namespace gpu = tl::detail::cuda;

/// Keeps its stream busy for a time in proportion to `iterations`.
__global__ void spin(float* sink, int iterations) {
    float value = *sink;
    for (int i = 0; i < iterations; ++i) value = fmaf(value, 0.999f, 1.f);
    if (value == 0.5f) *sink = value; // Rare, but the compiler cannot drop the loop.
}

class Bench {
public:
    explicit Bench(bool small)
        : calls_(small ? 10 : 1000), blocks_(small ? 1 : 1024), threads_(small ? 1 : 256),
          rotated_bytes_(small ? 0 : 256 << 20) {
        const tl::Index large_copy = small ? 1024 : 256 << 20;
        memory_bandwidth_ = 2 * static_cast<double>(large_copy) / bare_copy(large_copy, cudaMemcpyDeviceToDevice);
    }

    /// Prints one workload's figures. With `each_worker_count`, it also streams with 1 to 15 workers.
    void run(const char* name, const Workload& workload, tl::Index batch_size, bool each_worker_count) const {
        tl::LoaderOptions options = workload.options;
        options.batch_size = batch_size;
        const tl::Index stored = batch_size * bytes_of(workload.data.schema());
        const tl::Index made = batch_size * bytes_of(tl::DataLoader(workload.data, options, tl::Reference{}).schema());
        const auto print = [&](const std::string& what, double seconds, tl::Index bytes, double bare_bytes_a_second) {
            const double bytes_a_second = static_cast<double>(bytes) / seconds;
            std::printf("%-8s %5ld  %-22s %10.3f M samples/s %9.2f GB/s %6.1f%%\n", name, static_cast<long>(batch_size),
                        what.c_str(), static_cast<double>(batch_size) / seconds / 1e6, bytes_a_second / 1e9,
                        100 * bytes_a_second / bare_bytes_a_second);
        };

        const double pinned = bare_copy(stored, cudaMemcpyHostToDevice);
        const double bus = static_cast<double>(stored) / pinned;
        print("bare pinned copy", pinned, stored, bus);
        print("streaming", seconds_a_batch(workload, options, tl::Residency::host), stored, bus);
        if (each_worker_count)
            for (const int workers : {1, 2, 4, 8, 12, 15}) {
                tl::LoaderOptions with_workers = options;
                with_workers.workers = workers;
                print("streaming, " + std::to_string(workers) + " workers",
                      seconds_a_batch(workload, with_workers, tl::Residency::host), stored, bus);
            }
        print("resident", seconds_a_batch(workload, options, tl::Residency::device), stored + made, memory_bandwidth_);

        constexpr int probe = 10000;
        const int iterations = 1 + static_cast<int>(probe * 2 * pinned / seconds_a_call([&](int) { consume(probe); }));
        const double alone = seconds_a_call([&](int) { consume(iterations); });
        const double fed = seconds_a_batch(workload, options, tl::Residency::host, iterations);
        std::printf("%-8s %5ld  a kernel of %.1f times the pinned copy loses %.1f%% of the time to streaming\n", name,
                    static_cast<long>(batch_size), alone / pinned, 100 * (1 - alone / fed));
    }

    /// In bytes read and written a second.
    double memory_bandwidth() const { return memory_bandwidth_; }

private:
    static tl::Index bytes_of(const tl::Schema& schema) {
        tl::Index bytes = 0;
        for (const tl::Field& field : schema) bytes += field.shape.elements() * tl::size_of(field.dtype);
        return bytes;
    }

    /// The caller runs a kernel of `iterations` on each batch, or none.
    double seconds_a_batch(const Workload& workload, const tl::LoaderOptions& options, tl::Residency residency,
                           int iterations = 0) const {
        tl::DataLoader batches(workload.data, options, tl::Cuda{.stream = stream_.get(), .residency = residency});
        return seconds_a_call([&](int) {
            const auto batch = batches.next();
            if (iterations > 0) consume(iterations);
        });
    }

    /// The first tenth is not timed, and uses up what was prefetched.
    template <std::invocable<int> Function> double seconds_a_call(Function function) const {
        const gpu::Event start = gpu::make_event(cudaEventDefault);
        const gpu::Event end = gpu::make_event(cudaEventDefault);
        for (int i = 0; i < calls_ / 10; ++i) function(i);
        gpu::check(cudaEventRecord(start.get(), stream_.get()), {"starting a timer"});
        for (int i = 0; i < calls_; ++i) function(i);
        gpu::check(cudaEventRecord(end.get(), stream_.get()), {"stopping a timer"});
        gpu::check(cudaEventSynchronize(end.get()), {"waiting for a timer"});
        float milliseconds = 0;
        gpu::check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), {"reading a timer"});
        return milliseconds / 1e3 / calls_;
    }

    double bare_copy(tl::Index bytes, cudaMemcpyKind kind) const {
        const tl::Index buffers = std::max<tl::Index>(2, rotated_bytes_ / bytes);
        const gpu::PinnedMemory host = gpu::allocate_pinned(kind == cudaMemcpyHostToDevice ? buffers * bytes : 0);
        const gpu::DeviceMemory device = gpu::allocate_device(2 * bytes * buffers);
        const std::byte* from = kind == cudaMemcpyHostToDevice ? host.get() : device.get() + buffers * bytes;
        return seconds_a_call([&](int i) {
            gpu::copy(device.get() + i % buffers * bytes, from + i % buffers * bytes, bytes, kind, stream_.get());
        });
    }

    void consume(int iterations) const {
        cudaLaunchConfig_t config{};
        config.gridDim = dim3(blocks_);
        config.blockDim = dim3(threads_);
        config.stream = stream_.get();
        gpu::check(cudaLaunchKernelEx(&config, spin, reinterpret_cast<float*>(sink_.get()), iterations),
                   {"launching the consumer"});
    }

    int calls_;
    unsigned blocks_; ///< With threads_, enough for the consumer to fill the GPU.
    unsigned threads_;
    tl::Index rotated_bytes_; ///< More than the GPU's cache holds.
    gpu::DeviceMemory sink_ = gpu::allocate_device(sizeof(float));
    gpu::Stream stream_ = gpu::make_stream();
    double memory_bandwidth_ = 0;
};

int main(int argc, char** argv) try {
    const bool small = argc > 1 && std::string_view(argv[1]) == "--small";
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ); // What is measured must reach a pipe even if the program is killed.
    const Bench bench(small);
    std::printf(
        "A large copy within the device reads and writes %.0f GB/s.\n"
        "Streaming is set beside a bare pinned copy of the stored bytes. Its target is 90%%.\n"
        "Resident bytes are those read and written, beside that large copy's. The target for cifar 4096 is 85%%.\n"
        "The smaller batches mostly time the launches.\n",
        bench.memory_bandwidth() / 1e9);
    const auto run = [&](const char* name, Workload workload, tl::Index small_batch, tl::Index large_batch) {
        const tl::Index divisor = small ? 64 : 1;
        if (small) workload.data = tl::split(workload.data, 0.01).first;
        bench.run(name, workload, large_batch / divisor, /*each_worker_count=*/true);
        bench.run(name, workload, small_batch / divisor, /*each_worker_count=*/false);
    };
    run("cifar", cifar(), 256, 4096);
    run("mnist", mnist(), 256, 4096);
    run("tabular", tabular(), 1024, 65536);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
