// Samples and bytes a second for each workload and backend, beside a naive loop and memcpy. An iteration is one batch,
// and the bytes are those of its field "x".
#include "workloads.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

using MakeWorkload = const Workload& (*)();

void report(benchmark::State& state, const Workload& workload) {
    const tl::Index samples = static_cast<tl::Index>(state.iterations()) * workload.options.batch_size;
    state.counters["samples_per_second"] =
        benchmark::Counter(static_cast<double>(samples), benchmark::Counter::kIsRate);
    state.SetBytesProcessed(samples * workload.elements() * tl::Index{sizeof(float)});
}

template <tl::Architecture Arch> void loader(benchmark::State& state, MakeWorkload make, std::optional<int> workers) {
    tl::LoaderOptions options = make().options;
    options.workers = workers;
    tl::DataLoader batches(make().data, options, Arch{});
    for ([[maybe_unused]] auto iteration : state) {
        const auto batch = batches.next();
        benchmark::DoNotOptimize(batch.template get<float>("x").data());
    }
    report(state, make());
}

/// One thread pushes the workload's 784-byte samples one by one, and this one takes the batches.
void pushed(benchmark::State& state, tl::Index shuffle_buffer) {
    const Workload& workload = mnist();
    const auto all =
        tl::DataLoader(workload.data, {.batch_size = workload.data.size(), .workers = 0, .slots = 1}).next();
    tl::PushLoader batches(workload.data.schema(), {.batch_size = workload.options.batch_size,
                                                    .shuffle_buffer = shuffle_buffer,
                                                    .transforms = workload.options.transforms});
    std::thread producer(
        [&, x = all.get<std::uint8_t>("x").data(), y = all.get<std::uint8_t>("y").data(), size = all.size()] {
            for (tl::Index i = 0; batches.push({std::span(x + i * 784, 784), y[i]});) i = i + 1 < size ? i + 1 : 0;
        });
    for ([[maybe_unused]] auto iteration : state) {
        const auto batch = batches.next();
        benchmark::DoNotOptimize(batch->get<float>("x").data());
    }
    batches.cancel();
    producer.join();
    report(state, workload);
}

/// The order is shuffled beforehand, outside the time.
void naive(benchmark::State& state, MakeWorkload make) {
    const Workload& workload = make();
    const tl::Index rows = workload.options.batch_size;
    std::vector<tl::Index> order(workload.data.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937_64());
    std::vector<float> x(rows * workload.elements());
    std::vector<std::int64_t> y(rows);
    tl::Index batch = 0;
    for ([[maybe_unused]] auto iteration : state) {
        workload.naive(std::span(order).subspan(batch++ % (std::ssize(order) / rows) * rows, rows), x.data(), y.data());
        benchmark::ClobberMemory();
    }
    report(state, workload);
}

/// Copies as many bytes as a batch has, in one piece, out of a source as large as the dataset.
void plain_copy(benchmark::State& state, MakeWorkload make) {
    const Workload& workload = make();
    const tl::Index stored = workload.data.size() * workload.elements() * tl::size_of(workload.data.schema()[0].dtype);
    const std::vector<char> from(stored, 1);
    std::vector<char> to(workload.options.batch_size * workload.elements() * sizeof(float));
    std::size_t batch = 0;
    for ([[maybe_unused]] auto iteration : state) {
        std::memcpy(to.data(), from.data() + batch++ % (from.size() / to.size()) * to.size(), to.size());
        benchmark::DoNotOptimize(to.data());
        benchmark::ClobberMemory();
    }
    report(state, workload);
}

} // namespace

int main(int argc, char** argv) {
    for (const auto& workload : {std::pair{"mnist", &mnist}, {"tabular", &tabular}, {"cifar", &cifar}}) {
        const auto add = [&](const char* name, auto function, auto... arguments) {
            const std::string title = std::string(workload.first) + "/" + name;
            benchmark::RegisterBenchmark(title.c_str(), function, workload.second, arguments...)
                ->UseRealTime()
                ->Unit(benchmark::kMicrosecond);
        };
        add("memcpy", plain_copy);
        add("naive", naive);
        add("reference", loader<tl::Reference>, 0);
        add("cpu_one_thread", loader<tl::Cpu>, 0);
        add("cpu", loader<tl::Cpu>, std::nullopt);
    }
    for (const tl::Index rows : {0, 10000})
        benchmark::RegisterBenchmark(rows == 0 ? "mnist/push" : "mnist/push_shuffled", pushed, rows)
            ->UseRealTime()
            ->Unit(benchmark::kMicrosecond);
    benchmark::Initialize(&argc, argv);
    if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
    benchmark::RunSpecifiedBenchmarks();
}
