// The loader under a training loop: how long a slower consumer waits, what an idle loader uses, and whether anything
// drifts over 1,000 epochs.
#include "timing.hpp"
#include "workloads.hpp"

#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <thread>
#include <utility>
#include <vector>

namespace {

using Loader = tl::DataLoader<tl::AnyDataset>;

template <class AnyLoader> double epoch_seconds(AnyLoader&& loader) {
    const double start = seconds_now();
    for (auto& batch : loader) asm volatile("" : : "r"(batch.template get<float>("x").data()) : "memory");
    return seconds_now() - start;
}

double batch_seconds(const Workload& workload) {
    tl::LoaderOptions options = workload.options;
    options.workers = 0;
    Loader loader(workload.data, options);
    return median({epoch_seconds(loader), epoch_seconds(loader), epoch_seconds(loader)}) /
           static_cast<double>(loader.size());
}

/// All the time outside the loop's body counts as waiting, so giving a batch back does too.
void waits(const char* name, const Workload& workload, double times_as_long) {
    const double work = times_as_long * batch_seconds(workload);
    Loader loader(workload.data, workload.options);
    std::vector<double> shares;
    std::vector<double> at_boundary;
    double left = seconds_now();
    for (const double start = left; shares.size() < 3 || left < start + 3;) {
        const double epoch_start = left;
        double waited = 0;
        for (auto& batch : loader) {
            const double got = seconds_now();
            if (waited == 0) at_boundary.push_back(got - left);
            waited += got - left;
            asm volatile("" : : "r"(batch.get<float>("x").data()) : "memory");
            while (left < got + work) left = seconds_now();
        }
        shares.push_back(waited / (left - epoch_start));
    }
    std::printf("%-8s a step of %6.0f us, %4.1f times a batch's: waits %.2f%% (worst epoch %.2f%%), and %.1f us for an "
                "epoch's first batch\n",
                name, work * 1e6, times_as_long, 100 * median(shares),
                100 * *std::max_element(shares.begin(), shares.end()), median(at_boundary) * 1e6);
}

void idles(const Workload& workload) {
    Loader loader(workload.data, workload.options);
    epoch_seconds(loader);
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(std::chrono::seconds(2));
    std::printf("idle for 2 s: %.2f ms of processor time\n",
                1e3 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC);
}

/// The machine drifts too, so each stretch is compared with a new loader's.
void endures(const char* name, const Workload& workload) {
    Loader loader(workload.data, workload.options);
    std::vector<double> ratios;
    ratios.reserve(1000);
    std::printf("%-8s speed over a new loader's, and KiB on the heap, at epoch", name);
    for (int epoch = 1; epoch <= 1000; ++epoch) {
        const double seconds = epoch_seconds(loader);
        if (epoch % 250 < 235 && epoch % 250 != 0 && epoch > 15) continue;
        ratios.push_back(epoch_seconds(Loader(workload.data, workload.options)) / seconds);
        if (epoch % 250 != 0 && epoch != 15) continue;
        const auto heap = mallinfo2();
        std::printf(" %d: %.2f, %zu;", epoch, median(ratios), (heap.uordblks + heap.hblkhd) >> 10);
        ratios.clear();
    }
    std::printf("\n");
}

} // namespace

int main() {
    const auto workloads = {std::pair{"mnist", &mnist}, {"tabular", &tabular}, {"cifar", &cifar}};
    for (const auto& [name, make] : workloads)
        for (const double times_as_long : {1.5, 3., 10.}) waits(name, make(), times_as_long);
    idles(mnist());
    std::fflush(stdout);
    for (const auto& [name, make] : workloads) endures(name, make());
}
