// The Cuda backend on the three workloads, beside bare copies, timed with events on rotating buffers.
// With --small it takes little data, which checks the program and measures nothing.
#include "workloads.hpp"

#include <tensorloader/cuda.cuh>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdio>
#include <exception>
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
          rotated_bytes_(small ? 0 : 256 << 20) {}

    void run(const char* name, const Workload& workload, tl::Index batch_size) {
        tl::LoaderOptions options = workload.options;
        options.batch_size = batch_size;
        const auto loader = [&](tl::Residency residency, int iterations) {
            tl::DataLoader batches(workload.data, options, tl::Cuda{.stream = stream_.get(), .residency = residency});
            return seconds_a_call([&](int) {
                const auto batch = batches.next();
                if (iterations > 0) consume(iterations);
            });
        };
        const tl::Index stored = batch_size * bytes_of(workload.data.schema());
        const tl::Index made = batch_size * bytes_of(tl::DataLoader(workload.data, options, tl::Reference{}).schema());
        const auto print = [&](const char* what, double seconds, tl::Index bytes, double bare) {
            std::printf("%-8s %5ld  %-12s %10.3f M samples/s %9.2f GB/s  %6.1f%% of the bare copy\n", name,
                        static_cast<long>(batch_size), what, static_cast<double>(batch_size) / seconds / 1e6,
                        static_cast<double>(bytes) / seconds / 1e9, 100 * bare / seconds);
        };

        const double pinned = bare_copy(stored, cudaMemcpyHostToDevice);
        const double streaming = loader(tl::Residency::host, 0);
        print("pinned copy", pinned, stored, pinned);
        print("streaming", streaming, stored, pinned);
        const double on_device = bare_copy(made, cudaMemcpyDeviceToDevice);
        print("device copy", on_device, made, on_device);
        print("resident", loader(tl::Residency::device, 0), made, on_device);

        constexpr int probe = 10000;
        const int iterations = 1 + static_cast<int>(probe * 2 * pinned / seconds_a_call([&](int) { consume(probe); }));
        const double alone = seconds_a_call([&](int) { consume(iterations); });
        const double fed = loader(tl::Residency::host, iterations);
        std::printf("%-8s %5ld  a kernel of %.1f times the pinned copy waits for streamed data %.1f%% of the time\n",
                    name, static_cast<long>(batch_size), alone / pinned, 100 * (1 - alone / fed));
    }

private:
    static tl::Index bytes_of(const tl::Schema& schema) {
        tl::Index bytes = 0;
        for (const tl::Field& field : schema) bytes += field.shape.elements() * tl::size_of(field.dtype);
        return bytes;
    }

    static gpu::Event timing_event() {
        cudaEvent_t event = nullptr;
        gpu::check(cudaEventCreateWithFlags(&event, cudaEventDefault), {"creating a timer"});
        return gpu::Event(event);
    }

    /// The first tenth is not timed, and uses up what was prefetched.
    template <std::invocable<int> Function> double seconds_a_call(Function function) const {
        const gpu::Event start = timing_event();
        const gpu::Event end = timing_event();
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
        const tl::Index buffers = std::max<tl::Index>(8, rotated_bytes_ / bytes);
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
};

int main(int argc, char** argv) try {
    const bool small = argc > 1 && std::string_view(argv[1]) == "--small";
    std::printf(
        "Targets: streaming at 85%% of the pinned copy, resident cifar 4096 at 70%% of the device copy, waits under "
        "2%%.\n"
        "Resident bytes are those written. A copy reads as many, and a kernel that widens u8 a quarter as many.\n"
        "The smaller batches mostly time the launches.\n");
    Bench bench(small);
    const auto run = [&](const char* name, Workload workload, tl::Index batch_size) {
        if (small) workload.data = tl::split(workload.data, 0.01).first;
        bench.run(name, workload, small ? batch_size / 64 : batch_size);
    };
    run("mnist", mnist(), 256);
    run("mnist", mnist(), 4096);
    run("tabular", tabular(), 1024);
    run("tabular", tabular(), 65536);
    run("cifar", cifar(), 256);
    run("cifar", cifar(), 4096);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
